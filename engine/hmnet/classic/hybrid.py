"""Small networks as a scorer: their mean log posterior over the priors, for each voice set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from hmnet._util.arrays import Arrays, Doubles, Floats, within
from hmnet.acoustic.scorer import NO_SCORES, UNSCORED
from hmnet.classic.perceptron import logits, posteriors, sigmoid, time_delay
from hmnet.classic.perceptron_shape import Net
from hmnet.frontend.window import Window
from hmnet.model.card import RegisteredScorer

PHONE_PARTS = 3  # into which segment mapping divides a phone
SEGMENT_SPAN = 7  # frames that a speaker's mapping sees
_LEAST_POSTERIOR = 1e-5
_SPREAD_PRIOR = 50  # frames of unit variance that the running variance starts from
_SPREAD_MEMORY = 3000  # frames
_ENTROPY_DECAY = 0.9  # for each block
_HANDICAP = 1  # nats in each frame, for the less certain sex's nets
_MALE, _FEMALE = 1, 2  # voice sets


class SpeakerMapping(NamedTuple):
    """The weights of a net that moves a speaker's frames. Each matrix has its biases as a last row."""

    hidden: Floats
    output: Floats


@dataclass(frozen=True)
class HybridScorer:
    """The nets of each voice set, and how their input is prepared."""

    nets: tuple[Net, ...]
    weights: tuple[tuple[Arrays, ...], ...]  # of each voice set's nets
    log_priors: Floats  # (phones,)
    standard: Floats  # (2, features) mean and deviation
    reference: Floats  # (phones * PHONE_PARTS, features) standardised means, which segment mapping aims at
    spread: bool = False  # the nets also get each feature's variance so far
    mapping: SpeakerMapping | None = None

    block = 24
    stride = 1
    memory = None

    def start(self, frame: int = 0) -> "HybridStream":
        return HybridStream(self)

    def to_arrays(self) -> Arrays:
        arrays: Arrays = {"log_priors": self.log_priors, "standard": self.standard, "reference": self.reference}
        for voice, nets in enumerate(self.weights):
            for number, net in enumerate(nets):
                arrays |= {f"{voice}.{number}.{name}": array for name, array in net.items()}
        return arrays


class Hybrid(RegisteredScorer):
    """The card of a hybrid scorer, which has one state for each phone."""

    kind: Literal["hybrid"] = "hybrid"
    nets: tuple[Net, ...] = Field(min_length=1, max_length=8)
    spread: bool = False

    def load(self, arrays: Arrays, voice_count: int, state_count: int, dimension: int) -> HybridScorer:
        input_size = 2 * dimension if self.spread else dimension
        weights = tuple(self._read_nets(arrays, voice, input_size, state_count) for voice in range(voice_count))
        standard = _read(arrays, "standard", (2, dimension))
        if standard[1].min() < 1e-6:
            raise ValueError("the features' deviations are not valid")
        reference = _read(arrays, "reference", (state_count * PHONE_PARTS, dimension))
        log_priors = _read(arrays, "log_priors", (state_count,))
        return HybridScorer(self.nets, weights, log_priors, standard, reference, self.spread)

    def _read_nets(self, arrays: Arrays, voice: int, input_size: int, phone_count: int) -> tuple[Arrays, ...]:
        weights: list[Arrays] = []
        for number, net in enumerate(self.nets):
            shapes = net.weight_shapes(input_size, phone_count)
            weights.append({name: _read(arrays, f"{voice}.{number}.{name}", shape) for name, shape in shapes.items()})
        return tuple(weights)


def _read(arrays: Arrays, name: str, shape: tuple[int, ...]) -> Floats:
    array = arrays[name].astype(np.float32).reshape(shape)
    if not within(array, -10_000, 10_000):
        raise ValueError(f"{name} is not valid")
    return array


def with_spread(features: Floats, sums: Doubles) -> Floats:
    """Append each feature's log variance so far. `sums` has the count, sum and sum of squares, and is updated."""
    moments = np.stack([np.ones_like(features), features, features**2], axis=1)
    running = sums + np.cumsum(moments, axis=0, dtype=np.float64)
    if len(features):
        sums[:] = running[-1] * min(1, _SPREAD_MEMORY / running[-1, 0, 0])
    counts = running[:, 0] + _SPREAD_PRIOR
    variances = (running[:, 2] + _SPREAD_PRIOR) / counts - (running[:, 1] / counts) ** 2
    return np.hstack([features, np.log(variances).astype(np.float32)])


class HybridStream:
    """The context windows, recurrent states and running statistics of one run of audio."""

    provisional_scores = NO_SCORES

    def __init__(self, scorer: HybridScorer) -> None:
        self._scorer = scorer
        self._before = max(0, *(net.context - net.look_ahead + net.neighbours for net in scorer.nets))
        self._after = max(net.look_ahead + net.neighbours for net in scorer.nets)
        self._window = Window(self._before, self._after)
        self._segments = Window(SEGMENT_SPAN // 2, SEGMENT_SPAN // 2)
        # By voice set, net and layer.
        self._recurrent_states: list[list[dict[int, Any]]] = [[{} for _ in scorer.nets] for _ in scorer.weights]
        self._spread_sums = np.zeros((3, scorer.standard.shape[1]))
        self._entropies = np.zeros(len(scorer.weights))

    def score(self, features: Floats, voices: Sequence[int], *, last: bool) -> Floats:
        scorer = self._scorer
        inputs = self._window.push(self._prepared(features, last), last)
        frame_count = max(len(inputs) - self._before - self._after, 0)
        voice_count = len(scorer.weights)
        phone_count = len(scorer.log_priors)
        scores = np.full((frame_count, voice_count, phone_count), UNSCORED, np.float32)
        if frame_count:
            for voice in voices:
                by_net = [self._log_posteriors(inputs, frame_count, voice, net) for net in range(len(scorer.nets))]
                scores[:, voice] = np.mean(by_net, axis=0)
            if _MALE in voices and _FEMALE in voices:
                self._handicap_less_certain_sex(scores)
        return (scores - scorer.log_priors).reshape(frame_count, voice_count * phone_count)

    def _handicap_less_certain_sex(self, scores: Floats) -> None:
        """Entropy chooses between the sexes; the search, between that choice and the pooled nets."""
        self._entropies = _ENTROPY_DECAY * self._entropies - (np.exp(scores) * scores).sum(axis=(0, 2))
        less_certain = _FEMALE if self._entropies[_FEMALE] > self._entropies[_MALE] else _MALE
        scores[:, less_certain] -= _HANDICAP

    def _log_posteriors(self, inputs: Floats, frame_count: int, voice: int, number: int) -> Floats:
        scorer = self._scorer
        net = scorer.nets[number]
        stop = self._before + frame_count + net.look_ahead + net.neighbours
        start = stop - frame_count - net.context - 2 * net.neighbours
        outputs = logits(net, scorer.weights[voice][number], inputs[start:stop], self._recurrent_states[voice][number])
        return np.log(np.maximum(posteriors(net, outputs, len(scorer.log_priors)), _LEAST_POSTERIOR))

    def _prepared(self, features: Floats, last: bool) -> Floats:
        scorer = self._scorer
        mean, deviation = scorer.standard
        features = (features - mean) / deviation
        if scorer.mapping is not None:
            features = _mapped(self._segments.push(features, last), scorer.mapping)
        return with_spread(features, self._spread_sums) if scorer.spread else features


def _mapped(frames: Floats, mapping: SpeakerMapping) -> Floats:
    """Move each frame that has its whole span of neighbours."""
    if len(frames) < SEGMENT_SPAN:
        return frames[:0]
    hidden = sigmoid(time_delay(frames, mapping.hidden, SEGMENT_SPAN))
    shifts: Floats = time_delay(hidden, mapping.output, 1)
    return frames[SEGMENT_SPAN // 2 :][: len(shifts)] + shifts
