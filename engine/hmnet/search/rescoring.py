"""The ATR report's second pass: the best path of a lattice, found again under another language-model weight."""

from dataclasses import replace

import numpy as np

from hmnet._util.arrays import Records
from hmnet._util.jit import kernel
from hmnet.search.lattice import Lattice
from hmnet.search.memory import FIRST_ARRIVAL_KIND, JOIN, NONE
from hmnet.search.settings import SearchSettings


def rescore(lattice: Lattice, settings: SearchSettings) -> Lattice:
    """Return the lattice under the settings' `second_weight`; without one, the same lattice."""
    if settings.second_weight is None:
        return lattice
    backpointers = _rescaled(lattice.backpointers, settings.lm_weight / settings.second_weight)
    order = np.argsort(backpointers["cost"][lattice.ends] + lattice.final_costs, kind="stable")
    return replace(lattice, backpointers=backpointers, ends=lattice.ends[order], final_costs=lattice.final_costs[order])


@kernel
def _rescaled(old: Records, acoustic_factor: float) -> Records:
    """Return back-pointers with their acoustic costs multiplied, and each join pointing at its new best arrival."""
    new = old.copy()
    for backpointer in new:
        if backpointer.kind == JOIN:
            backpointer.cost = np.inf
    for number in range(len(new)):
        backpointer = new[number]
        if backpointer.kind != JOIN and backpointer.previous != NONE:
            acoustic_cost = old[number].cost - old[backpointer.previous].cost - backpointer.lm_cost
            backpointer.cost = new[backpointer.previous].cost + backpointer.lm_cost + acoustic_factor * acoustic_cost
        if backpointer.kind >= FIRST_ARRIVAL_KIND and backpointer.cost < new[backpointer.join].cost:
            new[backpointer.join].cost = backpointer.cost
            new[backpointer.join].previous = number
    return new
