"""Mixtures of diagonal Gaussians, scored as one matrix product for each voice set."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from hmnet._util.arrays import Arrays, Floats, Ints, offsets_of, within
from hmnet._util.jit import vector_kernel
from hmnet.acoustic.gmm.factors import add_half_squares, factor, residuals
from hmnet.acoustic.scorer import NO_SCORES, UNSCORED

_SCORES_PER_BLOCK = 24  # fewer would waste the matrix product; more would delay results
_NORMALISED = "normalised_"  # starts the saved names of the normalised Gaussians' arrays
_LOADINGS = "normalised_loadings"
_MAX_MIXTURE_SIZE = 1 << 16
# The coefficients of a polynomial that is close to log(1 + exp(x - 6)), for x from 0 to 6.
_C1, _C2, _C3, _C4 = 0.00075394, 0.00929153, -0.00446155, 0.00101718


@dataclass(frozen=True)
class Mixtures:
    """A Gaussian mixture for every state of an HMnet."""

    offsets: Ints  # (states + 1,); state s owns the Gaussians offsets[s]:offsets[s + 1]
    weights: Floats  # (Gaussians,)
    means: Floats  # (Gaussians, dimension)
    variances: Floats  # (Gaussians, dimension)
    loadings: Floats | None = None  # (Gaussians, factors, dimension); they count in `densities` alone

    @cached_property
    def terms(self) -> Floats:
        """One row per Gaussian; its product with [x, x**2, 1] is the log of its weighted density."""
        means = self.means.astype(np.float64)
        precisions = 1 / self.variances.astype(np.float64)
        constants = np.log(self.weights) + 0.5 * (np.log(precisions / (2 * np.pi)) - means**2 * precisions).sum(1)
        return np.hstack([means * precisions, -0.5 * precisions, constants[:, None]]).astype(np.float32)

    def densities(self, columns: Floats) -> Floats:
        """Return the logs of the weighted densities, shaped (Gaussians, frames), for columns of [x, x**2, 1]."""
        if self.loadings is None:
            return self.terms @ columns
        terms, projections = self._factored
        densities = terms @ columns
        dimension = self.means.shape[1]
        without_squares = np.vstack([columns[:dimension], columns[-1:]])
        add_half_squares(densities, projections @ without_squares)
        return densities

    @cached_property
    def _factored(self) -> tuple[Floats, Floats]:
        assert self.loadings is not None
        variances, scales, projections = factor(self.means, self.variances, self.loadings)
        return Mixtures(self.offsets, self.weights * scales, self.means, variances).terms, projections

    @property
    def states(self) -> Ints:
        """The state of each Gaussian."""
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))


def expand(features: Floats) -> Floats:
    """Return [x, x**2, 1] for every frame."""
    return np.concatenate([features, features * features, np.ones((len(features), 1), np.float32)], axis=1)


def map_features(features: Floats, transform: Floats | None) -> Floats:
    """Apply a speaker's transform, which is shaped (dimension + 1, dimension) and multiplies [x, 1]."""
    return features if transform is None else features @ transform[:-1] + transform[-1]


@dataclass(frozen=True)
class GaussianScorer:
    """Mixtures for one or more voice sets. Frames are scored independently, so it is its own stream."""

    voice_sets: tuple[Mixtures, ...]
    speaker_transform: Floats | None = None
    frames_per_score: int = 1  # neighbouring frames are alike, so several can share the scores of one
    normalised: Mixtures | None = None  # of speech that speakers' transforms have mapped; profiles are fitted to it

    stride = 1
    memory = 0
    provisional_scores = NO_SCORES

    @property
    def block(self) -> int:
        return _SCORES_PER_BLOCK * self.frames_per_score

    def start(self, frame: int = 0) -> Self:
        return self

    def score(self, features: Floats, voices: Sequence[int], *, last: bool = False) -> Floats:
        step = self.frames_per_score
        if step == 1:
            return self._score(features, voices)
        middles = np.minimum(np.arange(0, len(features), step) + step // 2, len(features) - 1)
        return np.repeat(self._score(features[middles], voices), step, axis=0)[: len(features)]

    def _score(self, features: Floats, voices: Sequence[int]) -> Floats:
        columns = np.ascontiguousarray(expand(map_features(features, self.speaker_transform)).T)
        states = len(self.voice_sets[0].offsets) - 1
        scores = np.full((len(features), len(self.voice_sets) * states), UNSCORED, np.float32)
        for voice in voices:
            mixtures = self.voice_sets[voice]
            score_columns = np.arange(voice * states, (voice + 1) * states, dtype=np.int32)
            sum_mixtures(mixtures.densities(columns), mixtures.offsets, score_columns, scores)
        return scores

    def to_arrays(self) -> Arrays:
        arrays = _pack(self.voice_sets, "")
        if self.normalised and self.normalised.loadings is not None:
            arrays |= _pack([self.normalised], _NORMALISED)
            arrays[_LOADINGS] = self.normalised.loadings.astype(np.float16)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, voice_count: int, state_count: int, dimension: int) -> Self:
        scorer = cls(_unpack(arrays, "", voice_count, state_count, dimension))
        if _LOADINGS not in arrays:
            return scorer
        [normalised] = _unpack(arrays, _NORMALISED, 1, state_count, dimension)
        loadings = arrays[_LOADINGS].astype(np.float32).reshape(len(normalised.weights), -1, dimension)
        if not (0 < loadings.shape[1] < dimension and (residuals(loadings) > 0).all()):
            raise ValueError("the Gaussians' factors are not valid")
        return replace(scorer, normalised=replace(normalised, loadings=loadings))


def _pack(sets: Sequence[Mixtures], prefix: str) -> Arrays:
    return {
        prefix + "sizes": np.diff(sets[0].offsets),
        prefix + "weights": np.stack([mixtures.weights for mixtures in sets]),
        prefix + "means": np.stack([mixtures.means for mixtures in sets]).astype(np.float16),
        prefix + "variances": np.stack([mixtures.variances for mixtures in sets]).astype(np.float16),
    }


def _unpack(arrays: Arrays, prefix: str, count: int, state_count: int, dimension: int) -> tuple[Mixtures, ...]:
    sizes = arrays[prefix + "sizes"].reshape(state_count)
    weights = arrays[prefix + "weights"].astype(np.float32).reshape(count, sizes.sum())
    means = arrays[prefix + "means"].astype(np.float32).reshape(*weights.shape, dimension)
    variances = arrays[prefix + "variances"].astype(np.float32).reshape(*weights.shape, dimension)
    finite = all(np.isfinite(array).all() for array in (weights, means, variances))
    if not (finite and within(sizes, 1, _MAX_MIXTURE_SIZE) and (weights > 0).all() and (variances > 0).all()):
        raise ValueError("the Gaussians are not valid")
    return tuple(Mixtures(offsets_of(sizes), *voice_set) for voice_set in zip(weights, means, variances, strict=True))


@vector_kernel
def sum_mixtures(terms: Floats, offsets: Ints, columns: Ints, scores: Floats) -> None:
    """Add up each state's rows of `terms`, shaped (Gaussians, frames), into its column of `scores`.

    The inner loops run over frames and use a polynomial instead of exp and log, so that they become SIMD code.
    """
    frames = terms.shape[1]
    sums = np.empty(frames, np.float32)
    for state in range(len(columns)):
        for frame in range(frames):
            sums[frame] = terms[offsets[state], frame]
        for gaussian in range(offsets[state] + 1, offsets[state + 1]):
            for frame in range(frames):
                sums[frame] = _log_add(sums[frame], terms[gaussian, frame])
        for frame in range(frames):
            scores[frame, columns[state]] = sums[frame]


@vector_kernel
def _log_add(a: np.float32, b: np.float32) -> np.float32:
    """Return log(exp(a) + exp(b)). The correction to the larger term is a least-squares fit, good to 0.003."""
    near = np.float32(6) - np.float32(math.fabs(a - b))
    near = near if near > 0 else np.float32(0)
    correction = near * (np.float32(_C1) + near * (np.float32(_C2) + near * (np.float32(_C3) + near * np.float32(_C4))))
    return (a if a > b else b) + correction
