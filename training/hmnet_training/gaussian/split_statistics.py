"""The pass of Baum-Welch that gathers what a round of state splitting needs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Flags, Floats, Ints, Records
from hmnet.acoustic.gmm.occupancy import add_rows, label_states, occupancy
from hmnet.acoustic.topology import HMnet
from hmnet_training.gaussian.estimation import VARIANCE_FLOOR
from hmnet_training.gaussian.features import Shard, all_batches
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.gaussian.splits import STAYS, TALLY_TAIL, temporal_pass

_TEMPORAL_PASSES = 3


class SplitStatistics(NamedTuple):
    """Tallies for every split that could be made."""

    tallies: Doubles  # (seen triphones * the longest path allowed, tally width): each place of each one's path
    pairs: Doubles  # (states, 2, tally width), were each state split in time
    entropies: Doubles  # (states,): of the change points in those splits
    too_short: int  # phones with fewer frames than their paths need


def gather_split_statistics(
    shards: Sequence[Shard], model: GaussianModel, seen: Ints, max_path: int
) -> SplitStatistics:
    """`seen` lists the triphones of all the speech, as sorted flat indices into `HMnet.triphones`."""
    hmnet = model.hmnet
    width = 2 * len(model.transform) + TALLY_TAIL
    tallies = np.zeros((len(seen) * max_path, width))
    pairs = np.zeros((hmnet.state_count, 2, width))
    entropies = np.zeros(hmnet.state_count)
    too_short = 0
    floor = VARIANCE_FLOOR * model.mixtures.variances.mean(axis=0, dtype=np.float64)
    can_lengthen = _can_lengthen(hmnet, max_path)

    for expanded, labels in all_batches(shards, model.transform):
        found = occupancy(expanded, labels, hmnet, model.mixtures)
        triphones = np.ravel_multi_index((labels["left"], labels["centre"], labels["right"]), hmnet.triphones.shape)
        first_rows = np.searchsorted(seen, triphones.astype(np.int32)) * max_path
        shares = found.shares
        add_rows(tallies, first_rows[shares["label"]] + shares["place"], expanded, shares["frame"], shares["weight"])
        np.add.at(tallies[:, STAYS:], first_rows[:, None] + range(max_path), found.moves[:, :max_path])
        too_short += int(np.count_nonzero(found.likelihoods == 0))

        if can_lengthen.any():
            visits, weights = _visits(found.places, labels, label_states(hmnet, labels), can_lengthen)
            # The pairs so far guide this batch. The first batch finds its own, starting from the visits' halves.
            guide = pairs.copy()
            if not guide.any():
                for _ in range(_TEMPORAL_PASSES):
                    better = np.zeros_like(guide)
                    temporal_pass(expanded, visits, weights, guide, floor, better, np.zeros_like(entropies))
                    guide = better
            temporal_pass(expanded, visits, weights, guide, floor, pairs, entropies)
    return SplitStatistics(tallies, pairs, entropies, too_short)


def _can_lengthen(hmnet: HMnet, max_path: int) -> Flags:
    """Return whether each state may be split in time. The spare last flag is for the paths' padding, -1."""
    flags = np.ones(hmnet.state_count + 1, bool)
    full_paths = hmnet.paths[hmnet.paths[:, max_path - 1] >= 0]
    flags[full_paths] = False
    flags[hmnet.pause_states] = False
    return flags


def _visits(places: Ints, labels: Records, states: Ints, wanted: Flags) -> tuple[Ints, Floats]:
    """Return (start, stop, state) for each run of two frames or more in a wanted state, and the runs' weights.

    `places` has each frame's place in its label's path, and `states` each label's path.
    """
    starts = np.union1d(np.flatnonzero(np.diff(places)) + 1, labels["start"])
    stops = np.append(starts[1:], len(places))
    run_labels = np.searchsorted(labels["start"], starts, "right") - 1
    run_states = states[run_labels, places[starts]]
    kept = (places[starts] >= 0) & (stops - starts > 1) & wanted[run_states]
    visits = np.stack([starts, stops, run_states], axis=1).astype(np.int32)
    return visits[kept], labels["weight"][run_labels[kept]]
