"""The multiple-codebook fuzzy-VQ HMM (Hanazawa and others, 1990)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from hmnet._util.arrays import Arrays, Floats, Ints, squared_distances, within
from hmnet._util.jit import kernel
from hmnet.acoustic.scorer import NO_SCORES
from hmnet.model.card import RegisteredScorer

LEAST_PROBABILITY = 1e-5
_NEAREST = 6  # codes that share a frame
_FUZZINESS = 1.6


class Codebook(NamedTuple):
    """The codes for some of the features, and each state's distribution over them."""

    columns: Ints  # of the features
    codes: Floats  # (codes, columns)
    tables: Floats  # (states, codes) probabilities

    def memberships(self, features: Floats) -> Floats:
        """Share each frame among its nearest codes; shaped (frames, codes)."""
        return _share(squared_distances(features[:, self.columns], self.codes))


@kernel
def _share(distances: Floats) -> Floats:
    """Take squared distances, shaped (frames, codes), to memberships."""
    memberships = np.zeros_like(distances)
    count = min(_NEAREST, distances.shape[1])
    codes = np.zeros(count, np.int32)
    nearest = np.empty(count)  # their distances, kept in order by insertion
    for frame in range(len(distances)):
        nearest[:] = np.inf
        for code in range(distances.shape[1]):
            if distances[frame, code] < nearest[-1]:
                place = count - 1
                while place and distances[frame, code] < nearest[place - 1]:
                    codes[place] = codes[place - 1]
                    nearest[place] = nearest[place - 1]
                    place -= 1
                codes[place] = code
                nearest[place] = distances[frame, code]
        shares = np.maximum(nearest, 1e-9) ** (1 / (1 - _FUZZINESS))
        memberships[frame][codes] = shares / shares.sum()
    return memberships


def as_probabilities(counts: Floats) -> Floats:
    totals = np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
    floored = np.maximum(counts / totals, LEAST_PROBABILITY)
    return np.asarray(floored / floored.sum(axis=1, keepdims=True), np.float32)


@dataclass(frozen=True)
class FuzzyVqScorer:
    """Multiplies the likelihoods that its codebooks give."""

    codebooks: tuple[Codebook, ...]

    block = 24
    stride = 1
    memory = 0
    provisional_scores = NO_SCORES

    def start(self, frame: int = 0) -> Self:
        return self

    def score(self, features: Floats, voices: Sequence[int] = (0,), *, last: bool = False) -> Floats:
        return np.asarray(sum(np.log(book.memberships(features) @ book.tables.T) for book in self.codebooks))

    def to_arrays(self) -> Arrays:
        arrays: Arrays = {}
        for number, book in enumerate(self.codebooks):
            arrays |= {f"{number}.{name}": array for name, array in book._asdict().items()}
        return arrays


class FuzzyVq(RegisteredScorer):
    """The card of a fuzzy-VQ scorer."""

    kind: Literal["fuzzy-vq"] = "fuzzy-vq"
    codebooks: int = Field(3, ge=1, le=16)

    def load(self, arrays: Arrays, voice_count: int, state_count: int, dimension: int) -> FuzzyVqScorer:
        table_rows = voice_count * state_count
        books = [_read_codebook(arrays, number, table_rows, dimension) for number in range(self.codebooks)]
        return FuzzyVqScorer(tuple(books))


def _read_codebook(arrays: Arrays, number: int, state_count: int, dimension: int) -> Codebook:
    columns = arrays[f"{number}.columns"].astype(np.int32).ravel()
    codes = arrays[f"{number}.codes"].astype(np.float32).reshape(-1, len(columns))
    tables = arrays[f"{number}.tables"].astype(np.float32).reshape(state_count, len(codes))
    codes_valid = len(codes) > 0 and within(codes, -10_000, 10_000) and within(columns, 0, dimension)
    if not (codes_valid and within(tables, 0, 2) and tables.min() > 0):
        raise ValueError("the codebooks are not valid")
    return Codebook(columns, codes, tables)
