"""Small networks as a scorer: their mean log posterior over the priors, for each voice set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import Field

from hmnet._util.arrays import Arrays, Doubles, Floats, within
from hmnet.acoustic.scorer import NO_SCORES, UNSCORED
from hmnet.classic.perceptron import logits, posteriors, sigmoid, time_delay
from hmnet.classic.perceptron_shape import Net
from hmnet.frontend.window import Window
from hmnet.model.card import RegisteredScorer

PHONE_PARTS, SEGMENT_SPAN = 3, 7
_LEAST_POSTERIOR = 1e-5
_SPREAD_PRIOR, _SPREAD_MEMORY = 50, 3000  # frames
_ENTROPY_DECAY, _HANDICAP = 0.9, 1  # for each block; nats in each frame for the less certain sex's nets


@dataclass(frozen=True)
class HybridScorer:
    nets: tuple[Net, ...]
    weights: tuple[tuple[Arrays, ...], ...]  # of each voice set's nets
    log_priors: Floats
    standard: Floats  # (2, features) mean and deviation
    reference: Floats  # (phones * PHONE_PARTS, features) standardised means, which segment mapping aims at
    spread: bool = False  # the nets also get each feature's variance so far
    mapping: tuple[Floats, Floats] | None = None  # a speaker's: hidden and output weights
    block, stride, memory = 24, 1, None

    def start(self, frame: int = 0) -> "HybridStream":
        return HybridStream(self)

    def to_arrays(self) -> Arrays:
        arrays: Arrays = {"log_priors": self.log_priors, "standard": self.standard, "reference": self.reference}
        for voice, nets in enumerate(self.weights):
            arrays |= {f"{voice}.{n}.{name}": array for n, net in enumerate(nets) for name, array in net.items()}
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
    running = sums + np.cumsum(np.stack([np.ones_like(features), features, features**2], 1), 0, np.float64)
    if len(features):
        sums[:] = running[-1] * min(1, _SPREAD_MEMORY / running[-1, 0, 0])
    counts = running[:, 0] + _SPREAD_PRIOR
    variances = (running[:, 2] + _SPREAD_PRIOR) / counts - (running[:, 1] / counts) ** 2
    return np.hstack([features, np.log(variances).astype(np.float32)])


class HybridStream:
    provisional_scores = NO_SCORES

    def __init__(self, scorer: HybridScorer) -> None:
        self._scorer, nets = scorer, scorer.nets
        self._before = max(net.context - net.look_ahead + net.neighbours for net in nets)
        self._before, self._after = max(self._before, 0), max(net.look_ahead + net.neighbours for net in nets)
        self._window, self._segments = Window(self._before, self._after), Window(*[SEGMENT_SPAN // 2] * 2)
        self._memories: list[list[dict[int, Any]]] = [[{} for _ in nets] for _ in scorer.weights]
        self._sums, self._entropies = np.zeros((3, scorer.standard.shape[1])), np.zeros(len(scorer.weights))

    def score(self, features: Floats, voices: Sequence[int], *, last: bool) -> Floats:
        scorer, phones = self._scorer, len(self._scorer.log_priors)
        features = self._mapped((features - scorer.standard[0]) / scorer.standard[1], last)
        features = self._window.push(with_spread(features, self._sums) if scorer.spread else features, last)
        count = max(len(features) - self._before - self._after, 0)
        scores = np.full((count, len(scorer.weights), phones), UNSCORED, np.float32)
        for voice in voices if count else ():
            runs = zip(scorer.nets, scorer.weights[voice], self._memories[voice], strict=True)
            scores[:, voice] = np.mean([self._log_posteriors(features, count, *run) for run in runs], axis=0)
        if count and {1, 2} <= set(voices):  # entropy chooses between the sexes; the search, between that and pooled
            self._entropies = _ENTROPY_DECAY * self._entropies - (np.exp(scores) * scores).sum(axis=(0, 2))
            scores[:, 1 + self._entropies[1:].argmax()] -= _HANDICAP
        return (scores - scorer.log_priors).reshape(count, len(scorer.weights) * phones)

    def _log_posteriors(
        self, features: Floats, count: int, net: Net, weights: Arrays, memory: dict[int, Any]
    ) -> Floats:
        stop = self._before + count + net.look_ahead + net.neighbours
        outputs = logits(net, weights, features[stop - count - net.context - 2 * net.neighbours : stop], memory)
        return np.log(np.maximum(posteriors(net, outputs, len(self._scorer.log_priors)), _LEAST_POSTERIOR))

    def _mapped(self, features: Floats, last: bool) -> Floats:
        if self._scorer.mapping is None:
            return features
        (hidden, output), frames = self._scorer.mapping, self._segments.push(features, last)
        if len(frames) < SEGMENT_SPAN:
            return frames[:0]
        shifts: Floats = time_delay(sigmoid(time_delay(frames, hidden, SEGMENT_SPAN)), output, 1)
        return frames[SEGMENT_SPAN // 2 :][: len(shifts)] + shifts
