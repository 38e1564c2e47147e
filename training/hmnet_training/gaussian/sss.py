"""Growing an HMnet by successive state splitting: by maximum likelihood, as first published, or with decision trees.

Each round runs Baum-Welch over the labels once, then makes the best splits on those statistics until the net is a
third larger. The table of every triphone's path is split along with the states, so unseen contexts are always filled.
"""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Flags, Floats, Ints, Records, offsets_of
from hmnet.acoustic.gmm.occupancy import add_rows, label_states, occupancy
from hmnet.acoustic.topology import MAX_PATH, HMnet
from hmnet.lm.word_ends import plain
from hmnet_training.gaussian import estimation
from hmnet_training.gaussian.criteria import Contexts, Criterion
from hmnet_training.gaussian.features import Shard
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.gaussian.settings import Topology
from hmnet_training.gaussian.splits import TALLY_TAIL, temporal_gain, temporal_pass
from hmnet_training.jobs import dealt, each, log, total
from hmnet_training.registry import SPLIT_CRITERIA

_GROWTH = 4 / 3
_TEMPORAL = 3  # beside the three contextual factors
_TEMPORAL_PASSES = 3
_SHARDS_PER_JOB = 6  # a job's tallies are large to send


class _Survey(NamedTuple):
    tallies: Doubles  # (seen triphones * the longest path allowed, width)
    pairs: Doubles  # (states, 2, width), were each state split in time
    entropies: Doubles
    too_short: int


def initial_hmnet(phones: Sequence[str], topology: Topology) -> HMnet:
    """Three states for each phone; the first and last may be shared by all, as in the report's 27.

    A word-final phone starts with the plain one's states, and gets its own where a split pays.
    """
    distinct = list(dict.fromkeys(map(plain, phones[1:])))
    pause, own = topology.pause_states, np.array([distinct.index(plain(phone)) for phone in phones[1:]])
    paths = np.full((len(phones), MAX_PATH), -1, np.int32)
    paths[0, :pause] = range(pause)
    shared = topology.start == "shared"
    paths[1:, :3] = pause + (np.stack([0 * own, own + 2, 0 * own + 1], 1) if shared else 3 * own[:, None] + range(3))
    moves = np.tile([70.0, 25.0, 2.0], (paths.max() + 1, 1))
    return HMnet.without_context(paths, estimation.fit_transitions(moves, _may_skip(len(moves), topology)))


def grow_hmnet(shards: Sequence[Shard], transform: Floats, phones: Sequence[str], topology: Topology) -> GaussianModel:
    model = estimation.flat_model(transform, initial_hmnet(phones, topology))
    model = estimation.reestimate(shards[:_SHARDS_PER_JOB], model, smoothing=0)
    if topology.method == "tree":  # the trees are grown at once, on the alignment of single phones
        model, topology = estimation.baum_welch(shards, model, 2, 0), topology.model_copy(update={"max_path": 3})
    seen = np.flatnonzero(estimation.heard_triphones(shards, len(phones))).astype(np.int32)
    while model.hmnet.state_count < topology.states:
        before, model = model.hmnet.state_count, _grown(shards, model, seen, topology)
        if model.hmnet.state_count == before or topology.method == "tree":
            break
    return model


def _grown(shards: Sequence[Shard], model: GaussianModel, seen: Ints, topology: Topology) -> GaussianModel:
    survey = total(each(_survey, dealt(shards, _SHARDS_PER_JOB, least=2), model, seen, topology.max_path))
    net = _GrowingNet(model, seen, survey, topology, shards)
    growth = topology.states if topology.method == "tree" else _GROWTH
    net.split(min(topology.states, math.ceil(growth * model.hmnet.state_count)))
    log.info("%d states; %d phones too short for their paths", len(net.tallies), survey.too_short)
    return net.model(model.transform)


def _triphone_numbers(labels: Records, phones: int) -> Ints:
    return np.asarray(
        np.ravel_multi_index((labels["left"], labels["centre"], labels["right"]), (phones,) * 3), np.int32
    )


def _may_skip(states: int, topology: Topology) -> Flags:
    return (np.arange(states) >= topology.pause_states) & topology.skips


def _survey(shards: Sequence[Shard], model: GaussianModel, seen: Ints, max_path: int) -> _Survey:
    hmnet, width = model.hmnet, 2 * len(model.transform) + TALLY_TAIL
    tallies, pairs = np.zeros((len(seen) * max_path, width)), np.zeros((hmnet.state_count, 2, width))
    entropies, too_short = np.zeros(hmnet.state_count), 0
    floor = estimation.VARIANCE_FLOOR * model.mixtures.variances.mean(axis=0, dtype=np.float64)
    can_lengthen = np.ones(hmnet.state_count + 1, bool)
    can_lengthen[hmnet.paths[hmnet.paths[:, max_path - 1] >= 0]] = can_lengthen[hmnet.pause_states] = False
    for expanded, labels in (batch for shard in shards for batch in shard.batches(model.transform)):
        found = occupancy(expanded, labels, hmnet, model.mixtures)
        rows = np.searchsorted(seen, _triphone_numbers(labels, len(hmnet.triphones))) * max_path
        shares = found.shares
        add_rows(tallies, rows[shares["label"]] + shares["place"], expanded, shares["frame"], shares["weight"])
        np.add.at(tallies[:, -3:], rows[:, None] + range(max_path), found.moves[:, :max_path])
        too_short += int((found.likelihoods == 0).sum())

        if can_lengthen.any():
            visits, weights = _visits(found.places, labels, label_states(hmnet, labels), can_lengthen)
            # The pairs so far guide this batch. The first batch finds its own, starting from the visits' halves.
            guide = pairs.copy()
            for _ in range(0 if guide.any() else _TEMPORAL_PASSES):
                better = np.zeros_like(guide)
                temporal_pass(expanded, visits, weights, guide, floor, better, np.zeros_like(entropies))
                guide = better
            temporal_pass(expanded, visits, weights, guide, floor, pairs, entropies)
    return _Survey(tallies, pairs, entropies, too_short)


def _visits(places: Ints, labels: Records, states: Ints, wanted: Flags) -> tuple[Ints, Floats]:
    """Return (start, stop, state) for each run of two frames or more in a wanted state, and the runs' weights."""
    starts = np.union1d(np.flatnonzero(np.diff(places)) + 1, labels["start"])
    owners = np.searchsorted(labels["start"], starts, "right") - 1
    visits = np.stack([starts, np.append(starts[1:], len(places)), states[owners, places[starts]]], 1).astype(np.int32)
    kept = (places[starts] >= 0) & (visits[:, 1] - visits[:, 0] > 1) & wanted[visits[:, 2]]
    return visits[kept], labels["weight"][owners[kept]]


class _GrowingNet:
    def __init__(
        self, model: GaussianModel, seen: Ints, survey: _Survey, topology: Topology, shards: Sequence[Shard]
    ) -> None:
        hmnet = model.hmnet
        self._topology, self._survey, self._phones = topology, survey, len(hmnet.triphones)
        self._table, places = hmnet.paths[hmnet.triphones], topology.max_path
        self._contexts = np.repeat(np.unravel_index(seen, hmnet.triphones.shape), places, axis=1)  # of each tally
        owners = np.where(
            survey.tallies[:, -TALLY_TAIL] > 0, self._table.reshape(-1, MAX_PATH)[seen, :places].ravel(), -1
        )
        self._members = [np.flatnonzero(owners == state) for state in range(hmnet.state_count)]
        self.tallies = [survey.tallies[rows].sum(axis=0) for rows in self._members]

        overall = survey.tallies.sum(axis=0)[:-3]
        variance = estimation.mean_and_variance(overall)[1]
        self._floor = estimation.VARIANCE_FLOOR * variance
        self._least_gain = topology.mdl * len(variance) * math.log(overall[-1])
        centres = estimation.mean_and_variance(self._pool(np.arange(len(owners)), 1)[:, :-3])[0] / np.sqrt(variance)
        self._distances = ((centres[:, None] - centres) ** 2).sum(axis=2)
        self._criterion = Criterion()
        if topology.method != "ml-sss":
            self._criterion = SPLIT_CRITERIA.find(topology.method)(shards, model, self._distances)

        self._queue: list[tuple[float, int, int, list[bool]]] = []
        for state in range(topology.pause_states, hmnet.state_count):
            self._consider(state, in_time=survey.pairs[state, :, -TALLY_TAIL].min() >= topology.least_frames)

    def split(self, states: int) -> None:
        while self._queue and len(self.tallies) < states:
            _, state, domain, second = heapq.heappop(self._queue)
            if domain != _TEMPORAL:
                self._split_by_context(state, domain, np.array(second))
            elif not self._split_in_time(state):
                self._consider(state, in_time=False)

    def model(self, transform: Floats) -> GaussianModel:
        tallies = np.array(self.tallies)
        transitions = estimation.fit_transitions(tallies[:, -3:], _may_skip(len(tallies), self._topology))
        mixtures = estimation.fit_mixtures(tallies[:, :-3], offsets_of(np.ones(len(tallies))), smoothing=0)
        return GaussianModel(transform, HMnet.from_table(self._table, transitions), mixtures)

    def _pool(self, rows: Records, factor: int) -> Doubles:
        """Add up tallies by their phone in one place of the triphone."""
        return np.asarray(
            (self._contexts[factor, rows] == np.arange(self._phones)[:, None]) @ self._survey.tallies[rows]
        )

    def _consider(self, state: int, *, in_time: bool) -> None:
        candidates: list[tuple[float, int, int, list[bool]]] = []
        for factor in range(3):
            pooled = self._pool(self._members[state], factor)
            heard = np.flatnonzero(pooled[:, -TALLY_TAIL] > 0)
            if len(heard) > 1:
                nearest = self._distances[:, heard].argmin(axis=1)  # an unheard phone follows the one it sounds like
                nearest[heard] = range(len(heard))
                contexts = Contexts(pooled[heard], heard, nearest, self._floor, float(self._topology.least_frames))
                gain, second = self._criterion.divide(state, contexts)
                candidates.append((-gain, state, factor, second.tolist()))
        if in_time:
            gain = temporal_gain(self._survey.pairs[state], self._survey.entropies[state], self._floor)
            candidates.append((-gain, state, _TEMPORAL, []))
        if candidates and -min(candidates)[0] > self._least_gain:
            best = min(candidates)
            heapq.heappush(
                self._queue, (-self._criterion.urgency(self.tallies[state], -best[0], self._floor), *best[1:])
            )

    def _split_by_context(self, state: int, factor: int, second: Flags) -> None:
        new, rows = len(self.tallies), self._members[state]
        cells = np.flatnonzero(self._table == state)
        self._table.flat[cells[second[np.unravel_index(cells, self._table.shape)[factor]]]] = new
        moved = second[self._contexts[factor, rows]]
        self._members[state] = rows[~moved]
        self._members.append(rows[moved])
        self.tallies.append(self._survey.tallies[rows[moved]].sum(axis=0))
        self.tallies[state] = self._survey.tallies[rows[~moved]].sum(axis=0)
        self._consider(state, in_time=False)
        self._consider(new, in_time=False)

    def _split_in_time(self, state: int) -> bool:
        """Put a new state after this one, unless a path has become too long. Both then rest until the next round."""
        through = (self._table == state).any(axis=3)
        paths = self._table[through]
        if (paths[:, self._topology.max_path - 1] >= 0).any():
            return False
        after = np.arange(MAX_PATH) - (paths == state).argmax(axis=1)[:, None]
        self._table[through] = np.select([after < 1, after == 1], [paths, len(self.tallies)], np.roll(paths, 1, axis=1))
        self.tallies[state] = self._survey.pairs[state, 0]
        self.tallies.append(self._survey.pairs[state, 1])
        self._members.append(np.empty(0, np.intp))
        return True
