"""Growing an HMnet by successive state splitting.

Each round runs Baum-Welch over the labels once, then makes the best splits on those statistics until the net is a
third larger. The table of every triphone's path is split along with the states, so unseen contexts are always filled.
"""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Flags, Floats, Ints, Records
from hmnet.acoustic.topology import MAX_PATH, HMnet
from hmnet.lm.word_ends import plain
from hmnet_training.gaussian import estimation
from hmnet_training.gaussian.criteria import Contexts, Criterion
from hmnet_training.gaussian.features import PAUSE_PHONE, Shard
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.gaussian.settings import Topology
from hmnet_training.gaussian.split_statistics import SplitStatistics, gather_split_statistics
from hmnet_training.gaussian.splits import COUNT, STAYS, temporal_gain
from hmnet_training.jobs import dealt, each, log, total
from hmnet_training.registry import SPLIT_CRITERIA

_GROWTH = 4 / 3
_LEFT, _CENTRE, _RIGHT, _TIME = range(4)  # the domains in which a state can be split
_SHARDS_PER_JOB = 6  # a job's tallies are large to send
_FIRST_MOVES = (70.0, 25.0, 2.0)  # stays, steps and skips


def initial_hmnet(phones: Sequence[str], topology: Topology) -> HMnet:
    """Three states for each phone; the first and last may be shared by all, as in the ATR report's 27.

    A word-final phone starts with the plain one's states, and gets its own where a split pays.
    """
    plain_phones = [plain(phone) for phone in phones[1:]]
    distinct = list(dict.fromkeys(plain_phones))
    paths = np.full((len(phones), MAX_PATH), -1, np.int32)
    paths[PAUSE_PHONE, : topology.pause_states] = range(topology.pause_states)
    for path, phone in zip(paths[1:], plain_phones, strict=True):
        number = distinct.index(phone)
        if topology.start == "shared":
            path[:3] = 0, 2 + number, 1
        else:
            path[:3] = range(3 * number, 3 * number + 3)
        path[:3] += topology.pause_states
    moves = np.tile(_FIRST_MOVES, (paths.max() + 1, 1))
    return HMnet.without_context(paths, estimation.fit_transitions(moves, _may_skip(len(moves), topology)))


def grow_hmnet(shards: Sequence[Shard], transform: Floats, phones: Sequence[str], topology: Topology) -> GaussianModel:
    model = estimation.flat_model(transform, initial_hmnet(phones, topology))
    model = estimation.reestimate(shards[:_SHARDS_PER_JOB], model, smoothing=0)
    seen = np.flatnonzero(estimation.seen_triphones(shards, len(phones))).astype(np.int32)

    if topology.method == "tree":  # decision trees are grown in one round, on the alignment of single phones
        model = estimation.baum_welch(shards, model, passes=2, smoothing=0)
        if model.hmnet.state_count >= topology.states:
            return model
        return _split_round(shards, model, seen, topology.model_copy(update={"max_path": 3}), topology.states)

    while (states := model.hmnet.state_count) < topology.states:
        wanted = min(topology.states, math.ceil(_GROWTH * states))
        model = _split_round(shards, model, seen, topology, wanted)
        if model.hmnet.state_count == states:
            break
    return model


def _split_round(
    shards: Sequence[Shard], model: GaussianModel, seen: Ints, topology: Topology, states: int
) -> GaussianModel:
    jobs = dealt(shards, _SHARDS_PER_JOB, least=2)
    statistics = total(each(gather_split_statistics, jobs, model, seen, topology.max_path))
    net = _GrowingNet(model.hmnet, seen, statistics, topology)
    criterion = Criterion()
    if topology.method != "ml-sss":
        criterion = SPLIT_CRITERIA.find(topology.method)(shards, model, net.phone_distances)
    net.grow(states, criterion)
    log.info("%d states; %d phones too short for their paths", net.state_count, statistics.too_short)
    return net.model(model.transform)


def _may_skip(states: int, topology: Topology) -> Flags:
    return (np.arange(states) >= topology.pause_states) & topology.skips


class _Split(NamedTuple):
    """A split that could be made. The best sorts first."""

    cost: float  # minus its gain, or minus its urgency once it is queued
    state: int
    domain: int
    second: list[bool]  # for a contextual split, whether each phone goes to the new state


class _GrowingNet:
    """An HMnet during one round of splitting. A row is one of `SplitStatistics.tallies`."""

    def __init__(self, hmnet: HMnet, seen: Ints, statistics: SplitStatistics, topology: Topology) -> None:
        self._topology = topology
        self._statistics = statistics
        self._table = hmnet.paths[hmnet.triphones]  # (left, centre, right, MAX_PATH) states
        triphones = np.unravel_index(seen, hmnet.triphones.shape)
        self._row_phones = np.repeat(triphones, topology.max_path, axis=1)  # (3, rows)

        rows = statistics.tallies
        row_states = self._table.reshape(-1, MAX_PATH)[seen, : topology.max_path].ravel()
        occupied = rows[:, COUNT] > 0
        self._state_rows = [np.flatnonzero(occupied & (row_states == state)) for state in range(hmnet.state_count)]
        self._state_tallies = [rows[members].sum(axis=0) for members in self._state_rows]

        overall = rows.sum(axis=0)
        _, variance = estimation.mean_and_variance(overall[:STAYS])
        self._floor = estimation.VARIANCE_FLOOR * variance
        self._least_gain = topology.mdl * len(variance) * math.log(overall[COUNT])

        by_phone = self._pool_by_phone(np.arange(len(rows)), _CENTRE)
        means, _ = estimation.mean_and_variance(by_phone[:, :STAYS])
        centres = means / np.sqrt(variance)
        self.phone_distances = ((centres[:, None] - centres) ** 2).sum(axis=2)  # (phones, phones)

    @property
    def state_count(self) -> int:
        return len(self._state_tallies)

    def grow(self, states: int, criterion: Criterion) -> None:
        """Make the most urgent splits until there are this many states, or none is worth making."""
        queue: list[_Split] = []

        def consider(state: int, *, in_time: bool = False) -> None:
            if split := self._best_split(state, criterion, in_time):
                heapq.heappush(queue, split)

        for state in range(self._topology.pause_states, self.state_count):
            shorter_half = self._statistics.pairs[state, :, COUNT].min()
            consider(state, in_time=shorter_half >= self._topology.least_frames)
        while queue and self.state_count < states:
            split = heapq.heappop(queue)
            if split.domain != _TIME:
                new_state = self._split_by_context(split)
                consider(split.state)
                consider(new_state)
            elif not self._split_in_time(split.state):
                consider(split.state)

    def model(self, transform: Floats) -> GaussianModel:
        tallies = np.array(self._state_tallies)
        transitions = estimation.fit_transitions(tallies[:, STAYS:], _may_skip(len(tallies), self._topology))
        mixtures = estimation.fit_mixtures(tallies[:, :STAYS], estimation.one_gaussian_each(len(tallies)), smoothing=0)
        return GaussianModel(transform, HMnet.from_table(self._table, transitions), mixtures)

    def _pool_by_phone(self, rows: Records, domain: int) -> Doubles:
        """Add up rows by their phone in one place of the triphone: (phones, tally width)."""
        has_phone = self._row_phones[domain, rows] == np.arange(len(self._table))[:, None]
        return np.asarray(has_phone @ self._statistics.tallies[rows])

    def _best_split(self, state: int, criterion: Criterion, in_time: bool) -> _Split | None:
        candidates = []
        for domain in (_LEFT, _CENTRE, _RIGHT):
            if contexts := self._contexts(state, domain):
                gain, second = criterion.divide(state, contexts)
                candidates.append(_Split(-gain, state, domain, second.tolist()))
        if in_time:
            gain = temporal_gain(self._statistics.pairs[state], self._statistics.entropies[state], self._floor)
            candidates.append(_Split(-gain, state, _TIME, []))

        best = min(candidates, default=None)
        if best and -best.cost > self._least_gain:
            return best._replace(cost=-criterion.urgency(self._state_tallies[state], -best.cost, self._floor))
        return None

    def _contexts(self, state: int, domain: int) -> Contexts | None:
        """Return the phones that a state has met in one place, if there are enough to divide."""
        by_phone = self._pool_by_phone(self._state_rows[state], domain)
        seen = np.flatnonzero(by_phone[:, COUNT] > 0)
        if len(seen) < 2:
            return None
        nearest = self.phone_distances[:, seen].argmin(axis=1)  # an unseen phone follows the one it sounds like
        nearest[seen] = range(len(seen))
        return Contexts(by_phone[seen], seen, nearest, self._floor, float(self._topology.least_frames))

    def _split_by_context(self, split: _Split) -> int:
        """Return the new state."""
        new_state = self.state_count
        second = np.array(split.second)
        cells = np.flatnonzero(self._table == split.state)
        cell_phones = np.unravel_index(cells, self._table.shape)[split.domain]
        self._table.flat[cells[second[cell_phones]]] = new_state

        rows = self._state_rows[split.state]
        moved = second[self._row_phones[split.domain, rows]]
        self._state_rows[split.state] = rows[~moved]
        self._state_tallies[split.state] = self._statistics.tallies[rows[~moved]].sum(axis=0)
        self._state_rows.append(rows[moved])
        self._state_tallies.append(self._statistics.tallies[rows[moved]].sum(axis=0))
        return new_state

    def _split_in_time(self, state: int) -> bool:
        """Put a new state after this one, unless a path has become too long. Neither splits again in this round."""
        through = (self._table == state).any(axis=3)
        paths = self._table[through]
        if (paths[:, self._topology.max_path - 1] >= 0).any():
            return False
        new_state = self.state_count
        places_after = np.arange(MAX_PATH) - (paths == state).argmax(axis=1)[:, None]
        shifted = np.roll(paths, 1, axis=1)
        self._table[through] = np.select([places_after < 1, places_after == 1], [paths, new_state], shifted)

        first, second = self._statistics.pairs[state]
        self._state_tallies[state] = first
        self._state_tallies.append(second)
        self._state_rows.append(np.empty(0, np.intp))
        return True
