"""Counting errors as NIST's sclite does, and the fewest that any path through a lattice makes."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from hmnet._util.arrays import Bytes, Ints
from hmnet._util.jit import kernel
from hmnet.search.slf import read_links

_SUBSTITUTION, _GAP = 4, 3  # sclite's costs
_PAIRED, _INSERTED, _DELETED = range(3)

Pair = tuple[str, str]  # what was said and what was heard; either may be empty


class Errors(NamedTuple):
    units: int  # in the reference
    substitutions: int
    deletions: int
    insertions: int
    edits: int  # the fewest errors under equal penalties, as the ATR report and Kaldi count

    @property
    def total(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def percent(self) -> float:
        return 100 * self.total / max(self.units, 1)

    @property
    def edit_percent(self) -> float:
        return 100 * self.edits / max(self.units, 1)


def count_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> Errors:
    kinds = Counter((bool(said), bool(heard)) for said, heard in align(reference, hypothesis) if said != heard)
    edits = Levenshtein.distance(reference, hypothesis)
    return Errors(len(reference), kinds[True, True], kinds[True, False], kinds[False, True], edits)


def align(reference: Sequence[str], hypothesis: Sequence[str]) -> list[Pair]:
    numbers: dict[str, int] = {}
    first, second = (
        np.array([numbers.setdefault(u, len(numbers)) for u in side], np.int32) for side in (reference, hypothesis)
    )
    # No best path has more gaps than the fewest edits could pay for.
    reach = (
        Levenshtein.distance(first.tolist(), second.tolist()) * _SUBSTITUTION // _GAP + abs(len(first) - len(second))
    ) // 2
    said, heard = iter(reference), iter(hypothesis)
    return [
        ("" if move == _INSERTED else next(said), "" if move == _DELETED else next(heard))
        for move in _best_moves(first, second, reach + 1).tolist()
    ]


@kernel
def _best_moves(reference: Ints, hypothesis: Ints, reach: int) -> Bytes:
    """Search a band around the diagonal. Ties go as in sclite: to a pair, then to an insertion."""
    moves, never = np.empty((len(reference) + 1, 2 * reach + 1), np.uint8), 1 << 30
    costs = np.full(2 * reach + 2, never, np.int32)
    for row in range(len(reference) + 1):
        for column in range(max(row - reach, 0), min(row + reach, len(hypothesis)) + 1):
            place = column - row + reach
            best, move = never if row or column else 0, _PAIRED
            if row and column:
                best = costs[place] + _SUBSTITUTION * (reference[row - 1] != hypothesis[column - 1])
            if column and place and costs[place - 1] + _GAP < best:
                best, move = costs[place - 1] + _GAP, _INSERTED
            if row and costs[place + 1] + _GAP < best:
                best, move = costs[place + 1] + _GAP, _DELETED
            costs[place], moves[row, place] = best, move
    row, column = len(reference), len(hypothesis)
    path, start = np.empty(row + column, np.uint8), row + column
    while row or column:
        start -= 1
        path[start] = move = moves[row, column - row + reach]
        row, column = row - (move != _INSERTED), column - (move != _DELETED)
    return path[start:]


def least_lattice_errors(
    reference: Sequence[str], lattices: Sequence[str], units_of: Callable[[str], list[str]]
) -> int:
    """Return the fewest errors of any path through SLF lattices, one after another: the report's network accuracy."""
    places, wanted = np.arange(len(reference) + 1), np.array(reference, str)
    errors = places  # for each length of the reference's beginning
    for lattice in lattices:
        at_node = {"0": errors}
        for source, target, word, _ in read_links(lattice):
            errors = at_node[source]
            for unit in units_of(word) if word else ():
                matched = np.minimum(errors + 1, np.append(errors[0] + 1, errors[:-1] + (wanted != unit)))
                errors = np.minimum.accumulate(matched - places) + places
            errors = at_node[target] = np.minimum(at_node.get(target, errors), errors)
    return int(errors[-1])
