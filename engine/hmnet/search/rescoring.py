"""The ATR report's second pass: the best path of a lattice, found again under another language weight."""

from dataclasses import replace

import numpy as np

from hmnet._util.arrays import Records
from hmnet._util.jit import kernel
from hmnet.search.lattice import Lattice
from hmnet.search.settings import SearchSettings
from hmnet.search.tokens import JOIN


def rescore(lattice: Lattice, settings: SearchSettings) -> Lattice:
    """Return the lattice under the settings' `second_weight`; without one, the same lattice."""
    if settings.second_weight is None:
        return lattice
    marks = _reweighed(lattice.marks, settings.lm_weight / settings.second_weight)
    order = np.argsort(marks["cost"][lattice.ends] + lattice.final_costs, kind="stable")
    return replace(lattice, marks=marks, ends=lattice.ends[order], final_costs=lattice.final_costs[order])


@kernel
def _reweighed(old: Records, acoustic_factor: float) -> Records:
    marks = old.copy()
    for mark in marks:
        mark.cost = np.inf if mark.kind == JOIN and mark.previous >= 0 else mark.cost
    for number in range(len(marks)):
        mark = marks[number]
        if mark.kind != JOIN and mark.previous >= 0:
            acoustic = old[number].cost - old[mark.previous].cost - mark.language_cost
            mark.cost = marks[mark.previous].cost + mark.language_cost + acoustic_factor * acoustic
        if mark.kind > JOIN and mark.cost < marks[mark.join].cost:
            marks[mark.join].cost, marks[mark.join].previous = mark.cost, number
    return marks
