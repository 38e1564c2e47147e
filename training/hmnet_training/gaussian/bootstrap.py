"""A first hold on long recordings, with no model: forward-backward over ever more of their openings.

The start of a text is known to lie at the start of its recording, and pauses to lie between words. That is enough to
learn rough sounds from the first seconds, and those sounds carry the alignment further.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Flags, Floats, Ints, Records, offsets_of
from hmnet._util.jit import kernel
from hmnet.acoustic.gmm.gaussian import expand
from hmnet.frontend.features import FrontEnd
from hmnet.frontend.spectra import FeatureConfig
from hmnet_training.gaussian.estimation import fit_mixtures
from hmnet_training.gaussian.features import delta_transform

_ANALYSIS = FeatureConfig(shift=320, window=480)
_FRAME_RATE = 50
_LEAST_PAUSE, _OPENING = 10, 6000  # frames
_PASSES = 40
_WITHIN_WORD = 1e-3  # the odds of a pause there


class Opening(NamedTuple):
    expanded: Floats  # the frames that are not in pauses
    seconds: Doubles  # of each
    after_pause: Flags
    states: Ints  # two for each phone of the text
    word_starts: Ints  # into the states
    pace: float  # states for each frame, over the whole recording


def opening_of(samples: Floats, words: Sequence[Sequence[int]]) -> Opening:
    features = FrontEnd(_ANALYSIS, transform=delta_transform(_ANALYSIS.size, 2)[: 2 * _ANALYSIS.size]).features(samples)
    quiet = features[:, 0] < np.percentile(features[:, 0], [5, 90]) @ [0.7, 0.3]
    runs = np.cumsum(np.diff(quiet, prepend=quiet[:1]))
    spoken = np.flatnonzero(~quiet | (np.bincount(runs)[runs] < _LEAST_PAUSE))
    states = np.array([2 * phone + half for word in words for phone in word for half in (0, 1)], np.int32)
    pace, features = min(len(states) / len(spoken), 0.9), features[spoken]
    features = ((features - features.mean(axis=0)) / (features.std(axis=0) + 1e-6))[:_OPENING]
    spoken, word_starts = spoken[:_OPENING], 2 * offsets_of([len(word) for word in words])
    return Opening(expand(features), spoken / _FRAME_RATE, np.diff(spoken, prepend=0) > 1, states, word_starts, pace)


def find_pauses(openings: Sequence[Opening], phones: int) -> list[list[tuple[int, float]]]:
    """Return, for each opening, pauses that surely lie between words: the word that follows, and the time."""
    terms = np.zeros((2 * phones, openings[0].expanded.shape[1]), np.float32)
    found: list[list[tuple[int, float]]] = []
    for progress in np.linspace(0, 1, _PASSES):
        moments, found = np.zeros(terms.shape), []
        for opening in openings:
            frames = opening.expanded[: round(_OPENING * 0.15 ** max(1 - 1.3 * progress, 0))]
            scores = (0.1 + 0.15 * progress) * frames @ terms.T
            odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -12), dtype=np.float64)
            states = opening.states[: round(1.5 * opening.pace * len(frames))]
            pause_odds = np.where(np.isin(range(len(states)), opening.word_starts), 1, _WITHIN_WORD)
            posteriors, places = _forward_backward(odds, opening.after_pause, states, pause_odds, opening.pace)
            moments += posteriors.T @ frames
            found.append(_pauses(opening, places))
        terms = fit_mixtures(
            moments + 5 * moments.sum(axis=0) / moments[:, -1].sum(), offsets_of(np.ones(len(terms))), 50
        ).terms
    return found


def _pauses(opening: Opening, places: Records) -> list[tuple[int, float]]:
    frames = np.flatnonzero(opening.after_pause[: round(0.95 * len(places))])
    frames = frames[np.isin(places[frames], opening.word_starts) & (frames > 0)]
    times = (opening.seconds[frames - 1] + opening.seconds[frames]) / 2
    return list(zip(np.searchsorted(opening.word_starts, places[frames]).tolist(), times.tolist(), strict=True))


@kernel
def _forward_backward(
    odds: Doubles, after_pause: Flags, states: Ints, pause_odds: Doubles, pace: float
) -> tuple[Doubles, Ints]:
    """Return the posteriors of the states, and each frame's likeliest place in the text. The end is free."""
    frames, size = len(odds), len(states)
    forward, flow = np.zeros((frames, size), np.float32), np.zeros(size + 1)
    bounds, low, high = np.empty((frames, 2), np.int32), 0, 1
    flow[0] = 1
    for frame in range(frames):
        high, peak = min(high + 1, size), 0.0
        for place in range(high - 1, low - 1, -1):
            flow[place] = (1 - pace) * flow[place] + (pace * flow[place - 1] if place > low else 0)
            flow[place] *= odds[frame, states[place]] * (pause_odds[place] if after_pause[frame] else 1)
            peak = max(peak, flow[place])
        flow[low:high] /= peak
        while flow[low] < 1e-30:
            low += 1
        while flow[high - 1] < 1e-30:
            high -= 1
            flow[high] = 0
        forward[frame, low:high], bounds[frame, 0], bounds[frame, 1] = flow[low:high], low, high
    posteriors, places = np.zeros(odds.shape), np.empty(frames, np.int32)
    flow[:] = 1
    for frame in range(frames - 1, -1, -1):
        low, high = bounds[frame]
        joint = forward[frame, low:high] * flow[low:high]
        total, places[frame] = joint.sum(), low + joint.argmax()
        flow[:low], flow[high:] = 0, 0
        for place in range(low, high):
            posteriors[frame, states[place]] += joint[place - low] / total
            flow[place] *= odds[frame, states[place]] * (pause_odds[place] if after_pause[frame] else 1) / total
        for place in range(max(low - 1, 0), high):
            flow[place] = (1 - pace) * flow[place] + pace * flow[place + 1]
    return posteriors, places
