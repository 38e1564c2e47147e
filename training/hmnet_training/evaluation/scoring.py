"""Counting errors with equal penalties, for the first best and for the best path of a lattice."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

_LINK = re.compile(r'^J=\d+ S=(\d+) E=(\d+) W=("(?:[^"\\]|\\.)*"|\S+)', re.MULTILINE)


class Errors(NamedTuple):
    units: int  # in the reference
    substitutions: int
    deletions: int
    insertions: int

    @property
    def percent(self) -> float:
        return 100 * (self.substitutions + self.deletions + self.insertions) / max(self.units, 1)


def count_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> Errors:
    edits = Counter(edit.tag for edit in Levenshtein.editops(reference, hypothesis))
    return Errors(len(reference), edits["replace"], edits["delete"], edits["insert"])


def least_lattice_errors(
    reference: Sequence[str], lattices: Sequence[str], units_of: Callable[[str], list[str]]
) -> int:
    """Return the fewest errors of any path through SLF lattices, one after another: the report's network accuracy."""
    places, wanted = np.arange(len(reference) + 1), np.array(reference, str)
    errors = places  # for each length of the reference's beginning
    for lattice in lattices:
        at_node = {"0": errors}
        for source, target, word in _LINK.findall(lattice):  # links are in topological order, the last node's last
            errors = at_node[source]
            for unit in [] if word == "!NULL" else units_of(word):
                matched = np.minimum(errors + 1, np.append(errors[0] + 1, errors[:-1] + (wanted != unit)))
                errors = np.minimum.accumulate(matched - places) + places
            errors = at_node[target] = np.minimum(at_node.get(target, errors), errors)
    return int(errors[-1])
