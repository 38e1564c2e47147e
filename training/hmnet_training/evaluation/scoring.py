"""Counting errors as NIST's sclite does, and the fewest that any path through a lattice makes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from hmnet._util.arrays import Bytes, Ints
from hmnet._util.jit import kernel
from hmnet.search.slf import read_links

# sclite's costs
_SUBSTITUTION = 4
_GAP = 3
_NEVER = 1 << 30

_PAIRED, _INSERTED, _DELETED = range(3)

Pair = tuple[str, str]  # a unit of the reference and one of the hypothesis; either may be empty


class Errors(NamedTuple):
    """The counts of one alignment, or the sums of several."""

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
    wrong = [(wanted, given) for wanted, given in align(reference, hypothesis) if wanted != given]
    deletions = sum(1 for _, given in wrong if not given)
    insertions = sum(1 for wanted, _ in wrong if not wanted)
    substitutions = len(wrong) - deletions - insertions
    return Errors(len(reference), substitutions, deletions, insertions, Levenshtein.distance(reference, hypothesis))


def align(reference: Sequence[str], hypothesis: Sequence[str]) -> list[Pair]:
    numbers = {unit: number for number, unit in enumerate({*reference, *hypothesis})}
    first = [numbers[unit] for unit in reference]
    second = [numbers[unit] for unit in hypothesis]
    # No best path has more gaps than the fewest edits could pay for.
    most_gaps = Levenshtein.distance(first, second) * _SUBSTITUTION // _GAP
    reach = (most_gaps + abs(len(first) - len(second))) // 2 + 1
    moves = _best_moves(np.array(first, np.int32), np.array(second, np.int32), reach)

    wanted = iter(reference)
    given = iter(hypothesis)
    pairs = []
    for move in _traceback(moves, len(hypothesis)).tolist():
        reference_unit = "" if move == _INSERTED else next(wanted)
        hypothesis_unit = "" if move == _DELETED else next(given)
        pairs.append((reference_unit, hypothesis_unit))
    return pairs


@kernel
def _best_moves(reference: Ints, hypothesis: Ints, reach: int) -> Bytes:
    """Return the last move to each cell of a band around the diagonal, (len(reference) + 1, 2 * reach + 1).

    Ties go as in sclite: to a pair, then to an insertion.
    """
    moves = np.empty((len(reference) + 1, 2 * reach + 1), np.uint8)
    costs = np.full(2 * reach + 2, _NEVER, np.int32)  # this row's before `place`, and the last row's from it on
    for row in range(len(reference) + 1):
        for column in range(max(row - reach, 0), min(row + reach, len(hypothesis)) + 1):
            place = column - row + reach
            best = _NEVER if row or column else 0
            move = _PAIRED
            if row and column:
                best = costs[place]
                if reference[row - 1] != hypothesis[column - 1]:
                    best += _SUBSTITUTION
            if column and place and costs[place - 1] + _GAP < best:
                best = costs[place - 1] + _GAP
                move = _INSERTED
            if row and costs[place + 1] + _GAP < best:
                best = costs[place + 1] + _GAP
                move = _DELETED
            costs[place] = best
            moves[row, place] = move
    return moves


@kernel
def _traceback(moves: Bytes, hypothesis_length: int) -> Bytes:
    """Return the moves of the best path through the band, first to last."""
    reach = moves.shape[1] // 2
    row = len(moves) - 1
    column = hypothesis_length
    path = np.empty(row + column, np.uint8)
    start = len(path)
    while row or column:
        move = moves[row, column - row + reach]
        start -= 1
        path[start] = move
        if move != _INSERTED:
            row -= 1
        if move != _DELETED:
            column -= 1
    return path[start:]


def least_lattice_errors(
    reference: Sequence[str], lattices: Sequence[str], units_of: Callable[[str], list[str]]
) -> int:
    """Return the fewest errors of any path through SLF lattices, one after another: the report's network accuracy."""
    wanted = np.array(reference, str)
    lengths = np.arange(len(reference) + 1)
    errors = lengths  # the fewest for each length of the reference's beginning
    for lattice in lattices:
        at_node = {"0": errors}
        for source, target, word, _ in read_links(lattice):
            errors = at_node[source]
            for unit in units_of(word) if word else ():
                inserted = errors + 1
                paired = np.where(wanted == unit, errors[:-1], inserted[:-1])
                errors = np.minimum(inserted, np.append(inserted[0], paired))
                errors = np.minimum.accumulate(errors - lengths) + lengths  # with deletions
            errors = np.minimum(at_node.get(target, errors), errors)
            at_node[target] = errors
    return int(errors[-1])
