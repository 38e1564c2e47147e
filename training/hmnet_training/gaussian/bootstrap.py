"""A first alignment of long recordings, with no model: forward-backward over ever more of their openings.

The start of a text is known to lie at the start of its recording, and pauses to lie between words. That is enough to
learn rough phone models from the first seconds, and those carry the alignment further.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Flags, Floats, Ints, offsets_of
from hmnet._util.jit import kernel
from hmnet.acoustic.gmm.gaussian import expand
from hmnet.frontend.features import FrontEnd
from hmnet.frontend.spectra import FeatureConfig
from hmnet_training.gaussian.estimation import fit_mixtures, one_gaussian_each
from hmnet_training.gaussian.features import delta_transform

_FEATURES = FeatureConfig(shift=320, window=480)
_FRAME_RATE = 50
_STATES_PER_PHONE = 2
_LEAST_PAUSE_FRAMES = 10
_OPENING_FRAMES = 6000
_PASSES = 40
_FIRST_SHARE = 0.15  # of an opening, that the first pass sees
_HIGHEST_PACE = 0.9
_PAUSE_WITHIN_WORD = 1e-3  # its odds against a pause between words
_LOWEST_SCORE = -12  # nats below a frame's best
_PRIOR_FRAMES = 5  # of all the speech, added to each state's
_SMOOTHING = 50
_TRUSTED_SHARE = 0.95  # of the frames aligned; the end is free, so it is less sure
_PRUNED = 1e-30  # of a frame's best forward probability


class Opening(NamedTuple):
    """The first minutes of a recording without their pauses, and the states of its whole text."""

    expanded: Floats  # (frames, 2 * dimension + 1)
    seconds: Doubles  # (frames,): each one's time in the recording
    after_pause: Flags  # (frames,)
    states: Ints  # (places,): the text as a chain of states
    word_starts: Ints  # into `states`
    pace: float  # places for each frame, over the whole recording


class Pause(NamedTuple):
    """A pause that surely lies between two words."""

    next_word: int
    seconds: float


def opening_of(samples: Floats, words: Sequence[Sequence[int]]) -> Opening:
    statics_and_deltas = delta_transform(_FEATURES.size, 2)[: 2 * _FEATURES.size]
    features = FrontEnd(_FEATURES, transform=statics_and_deltas).features(samples)
    spoken = _spoken_frames(features[:, 0])
    features = features[spoken]
    standardised = (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-6)

    phones = np.array([phone for word in words for phone in word])
    states = (_STATES_PER_PHONE * phones[:, None] + np.arange(_STATES_PER_PHONE)).ravel()
    opening_frames = spoken[:_OPENING_FRAMES]
    return Opening(
        expanded=expand(standardised[:_OPENING_FRAMES]),
        seconds=opening_frames / _FRAME_RATE,
        after_pause=np.diff(opening_frames, prepend=0) > 1,
        states=states.astype(np.int32),
        word_starts=_STATES_PER_PHONE * offsets_of([len(word) for word in words]),
        pace=min(len(states) / len(spoken), _HIGHEST_PACE),
    )


def _spoken_frames(power: Floats) -> np.ndarray:
    """Return the frames that are not in a long run of quiet ones."""
    threshold = np.percentile(power, [5, 90]) @ [0.7, 0.3]
    quiet = power < threshold
    runs = np.cumsum(np.diff(quiet, prepend=quiet[:1]))
    run_lengths = np.bincount(runs)[runs]
    return np.flatnonzero(~quiet | (run_lengths < _LEAST_PAUSE_FRAMES))


def find_pauses(openings: Sequence[Opening], phones: int) -> list[list[Pause]]:
    """Return each opening's pauses, from the last pass of a flat-start training on them all."""
    state_count = _STATES_PER_PHONE * phones
    terms = np.zeros((state_count, openings[0].expanded.shape[1]), np.float32)
    pauses: list[list[Pause]] = []
    for progress in np.linspace(0, 1, _PASSES):
        # The stretch that is aligned grows, and the acoustic scale rises, as the models get better.
        frame_count = round(_OPENING_FRAMES * _FIRST_SHARE ** max(1 - 1.3 * progress, 0))
        acoustic_scale = 0.1 + 0.15 * progress
        moments = np.zeros(terms.shape)
        pauses = []
        for opening in openings:
            frames = opening.expanded[:frame_count]
            posteriors, places = _align(opening, acoustic_scale * frames @ terms.T)
            moments += posteriors.T @ frames
            pauses.append(_pauses_between_words(opening, places))
        prior = _PRIOR_FRAMES * moments.sum(axis=0) / moments[:, -1].sum()
        terms = fit_mixtures(moments + prior, one_gaussian_each(state_count), _SMOOTHING).terms
    return pauses


def _align(opening: Opening, scores: Floats) -> tuple[Doubles, Ints]:
    """Return the states' posteriors, (frames, states), and each frame's likeliest place in the text."""
    relative = scores - scores.max(axis=1, keepdims=True)
    odds = np.exp(np.maximum(relative, _LOWEST_SCORE), dtype=np.float64)
    states = opening.states[: round(1.5 * opening.pace * len(scores))]  # as far as a fast speaker could get
    starts_word = np.isin(range(len(states)), opening.word_starts)
    pause_odds = np.where(starts_word, 1, _PAUSE_WITHIN_WORD)
    forward, bounds = _forward(odds, opening.after_pause, states, pause_odds, opening.pace)
    return _backward(forward, bounds, odds, opening.after_pause, states, pause_odds, opening.pace)


def _pauses_between_words(opening: Opening, places: Ints) -> list[Pause]:
    frames = np.flatnonzero(opening.after_pause[: round(_TRUSTED_SHARE * len(places))])
    frames = frames[np.isin(places[frames], opening.word_starts) & (frames > 0)]
    next_words = np.searchsorted(opening.word_starts, places[frames])
    times = (opening.seconds[frames - 1] + opening.seconds[frames]) / 2
    return list(map(Pause, next_words.tolist(), times.tolist()))


@kernel
def _forward(
    odds: Doubles,  # (frames, states): likelihoods, each frame at any scale
    after_pause: Flags,  # (frames,)
    states: Ints,  # (places,)
    pause_odds: Doubles,  # (places,): of a pause before each
    pace: float,  # the probability of moving on one place
) -> tuple[Floats, Ints]:
    """Return the scaled forward probabilities, (frames, places), and the range of places within each frame's beam."""
    forward = np.zeros((len(odds), len(states)), np.float32)
    bounds = np.empty((len(odds), 2), np.int32)
    alpha = np.zeros(len(states))
    alpha[0] = 1
    low, high = 0, 1
    for frame in range(len(odds)):
        high = min(high + 1, len(states))
        peak = 0.0
        for place in range(high - 1, low - 1, -1):
            entering = pace * alpha[place - 1] if place > low else 0
            pause = pause_odds[place] if after_pause[frame] else 1
            alpha[place] = (1 - pace) * alpha[place] + entering
            alpha[place] *= odds[frame, states[place]] * pause
            peak = max(peak, alpha[place])
        alpha[low:high] /= peak
        while alpha[low] < _PRUNED:
            low += 1
        while alpha[high - 1] < _PRUNED:
            high -= 1
            alpha[high] = 0
        forward[frame, low:high] = alpha[low:high]
        bounds[frame, 0] = low
        bounds[frame, 1] = high
    return forward, bounds


@kernel
def _backward(
    forward: Floats, bounds: Ints, odds: Doubles, after_pause: Flags, states: Ints, pause_odds: Doubles, pace: float
) -> tuple[Doubles, Ints]:
    """Finish `_align`, from the results and arguments of `_forward`. The last frame may be at any place."""
    posteriors = np.zeros(odds.shape)
    places = np.empty(len(odds), np.int32)
    beta = np.ones(len(states) + 1)
    for frame in range(len(odds) - 1, -1, -1):
        low, high = bounds[frame]
        joint = forward[frame, low:high] * beta[low:high]
        total = joint.sum()
        places[frame] = low + joint.argmax()
        beta[:low] = 0
        beta[high:] = 0
        for place in range(low, high):
            posteriors[frame, states[place]] += joint[place - low] / total
            pause = pause_odds[place] if after_pause[frame] else 1
            beta[place] *= odds[frame, states[place]] * pause / total
        for place in range(max(low - 1, 0), high):
            beta[place] = (1 - pace) * beta[place] + pace * beta[place + 1]
    return posteriors, places
