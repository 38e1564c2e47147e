"""A word lattice: its best path, posteriors and N best sentences."""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Floats, Ints, Records
from hmnet._util.jit import kernel
from hmnet.search.memory import BACKOFF, FIRST_ARRIVAL_KIND, JOIN, NONE, PHONE, WORD
from hmnet.search.traceback import trace_back

NO_WORD = -1
ARC = np.dtype(
    [
        ("source", "i4"),
        ("target", "i4"),
        ("label", "i4"),  # NO_WORD for a pause, a back-off or the end of the sentence
        ("backpointer", "i4"),  # the arrival that it was made from
        ("start", "i4"),  # the frame at which the word, or the pause, begins
        ("cost", "f4"),  # acoustic and language-model costs together
        ("lm_cost", "f4"),
    ],
    align=True,
)
_MAX_EXPANSIONS = 20_000  # of the N-best search
_LATER_END = 50  # frames; an arc that ends this much later than twice a word's length is another occurrence


class Step(NamedTuple):
    """A word or a pause of the best path."""

    label: int  # NO_WORD for a pause
    backpointer: int
    lm_cost: float
    frames: list[int]  # where each phone starts, and where the last one ends
    costs: list[float]  # each phone's acoustic cost, above that of the best state in each frame


@dataclass(frozen=True)
class Lattice:
    """The paths of a segment that came within the lattice beam of the best, as the search's back-pointers."""

    backpointers: Records
    ends: Ints  # joins at which a sentence may end, the best first
    final_costs: Floats  # of ending at each of those
    frames: int
    delay: int  # how many phones the back-pointers of phones lag behind those of words
    complete: bool  # false if the best path stops short of a sentence's end
    pause_discounts: Sequence[float]  # what the search did not charge a pause in each frame, if it spared any
    pause_costs: Sequence[float] = ()  # in an alignment, the acoustic cost of a pause in each frame
    unfloored_cost: float | None = None  # acoustic, of the best sentence with nothing spared, if that was measured

    @cached_property
    def arcs(self) -> Records:
        """Arcs, sorted so that none leaves a node before all have reached it. Node 0 starts; the last node ends."""
        return _arcs(self.backpointers, self.ends, self.final_costs, self.frames, self.delay)

    @property
    def node_count(self) -> int:
        return int(self.arcs["target"][-1]) + 1

    @cached_property
    def node_frames(self) -> Ints:
        """The frame at which the search reached each node."""
        joins = self.backpointers["kind"] == JOIN
        return np.concatenate([[0], self.backpointers["frame"][joins], [self.frames]]).astype(np.int32)

    @cached_property
    def best_backpointers(self) -> Ints:
        return trace_back(self.backpointers, self.ends[0])

    def best_path(self) -> list[Step]:
        best = self.backpointers[self.best_backpointers]
        frames, costs = self._phones(best)
        steps = []
        start = stop = 0  # the phones since the last step
        backoff_cost = 0.0
        rows = best[["kind", "label", "lm_cost"]].tolist()
        for number, (kind, label, lm_cost) in zip(self.best_backpointers.tolist(), rows, strict=True):
            if kind == PHONE:
                stop += 1
            elif kind == BACKOFF:
                backoff_cost += lm_cost
            elif kind != JOIN and stop > 0:
                if kind != WORD:
                    label = NO_WORD
                    costs[stop - 1] += sum(self.pause_discounts[frames[stop - 1] : frames[stop]])
                steps.append(Step(label, number, lm_cost + backoff_cost, frames[start : stop + 1], costs[start:stop]))
                start = stop
                backoff_cost = 0.0
        return steps

    def leading_pause(self) -> list[Step]:
        """Return the pause before `best_path`, if there is one. With a delay, a path plays it without reading it."""
        best = self.backpointers[self.best_backpointers]
        pauses = best[best["kind"] == PHONE][: self.delay]
        return [Step(NO_WORD, NONE, 0, [0, frame], [cost]) for frame, cost in pauses[["frame", "cost"]].tolist()]

    def _phones(self, path: Records) -> tuple[list[int], list[float]]:
        """Return the frames that bound the phones that a path has read, and each phone's acoustic cost."""
        is_phone = path["kind"] == PHONE
        frames = [0, *path["frame"][is_phone].tolist()]
        costs = np.diff(path["cost"].astype(np.float64), prepend=0)[is_phone].tolist()
        # With a delay, the first phone played is the one before the segment, and the last one read is never played.
        frames += [self.frames] * self.delay
        costs += [0.0] * self.delay
        return frames[self.delay :], costs[self.delay :]

    def posteriors(self) -> Doubles:
        """Return the probability of each arc."""
        return _forward_backward(self.arcs, self.node_count)

    def word_posteriors(self, steps: Sequence[Step]) -> list[float]:
        """For each word, the greatest probability that it has in any of its frames, summed over its arcs."""
        words = np.array([step.backpointer for step in steps], np.int32)
        posteriors: list[float] = _word_posteriors(self.arcs, self.posteriors(), self.node_frames, words).tolist()
        return posteriors

    def sentences(self, write: Callable[[tuple[int, ...]], str]) -> Iterator[tuple[str, float]]:
        """Yield the distinct texts that `write` makes of the paths, each with its cost, the best first (A* search)."""
        leaving: list[list[tuple[int, int, float]]] = [[] for _ in range(self.node_count)]
        cost_to_end = [math.inf] * (self.node_count - 1) + [0.0]
        for source, target, label, cost in reversed(self.arcs[["source", "target", "label", "cost"]].tolist()):
            leaving[source].append((target, label, cost))
            cost_to_end[source] = min(cost_to_end[source], cost + cost_to_end[target])

        # The cost of the whole sentence at best, the node reached, the cost so far, and the words so far.
        queue: list[tuple[float, int, float, tuple[int, ...]]] = [(cost_to_end[0], 0, 0.0, ())]
        expanded: set[tuple[int, tuple[int, ...]]] = set()
        texts: set[str] = set()
        while queue and len(expanded) < _MAX_EXPANSIONS:
            _, node, cost, labels = heapq.heappop(queue)
            if (node, labels) in expanded:
                continue
            expanded.add((node, labels))
            if not leaving[node] and (text := write(labels)) not in texts:
                texts.add(text)
                yield text, cost
            for target, label, arc_cost in leaving[node]:
                longer = labels if label == NO_WORD else (*labels, label)
                so_far = cost + arc_cost
                heapq.heappush(queue, (so_far + cost_to_end[target], target, so_far, longer))


@kernel
def _arcs(backpointers: Records, ends: Ints, final_costs: Floats, frames: int, delay: int) -> Records:
    """Make a node of each join, an arc of each arrival, and an arc from each end to one last node."""
    node_of = np.zeros(len(backpointers), np.int32)
    last_node = 1
    for number in range(len(backpointers)):
        if backpointers[number].kind == JOIN:
            node_of[number] = last_node
            last_node += 1

    # An arrival comes after its source's join and before its target's, so the table's order is topological.
    arcs = np.zeros(len(backpointers) + len(ends), ARC)
    count = 0
    for number in range(len(backpointers)):
        arrival = backpointers[number]
        if arrival.kind < FIRST_ARRIVAL_KIND:
            continue
        first = number  # the arc's earliest back-pointer
        source = arrival.previous
        while source != NONE and backpointers[source].kind != JOIN:
            first = source
            source = backpointers[source].previous
        arc = arcs[count]
        count += 1
        arc.target = node_of[arrival.join]
        arc.label = arrival.label if arrival.kind == WORD else NO_WORD
        arc.backpointer = number
        arc.lm_cost = arrival.lm_cost
        if source != NONE:  # otherwise it leaves node 0 in frame 0, at no cost
            arc.source = node_of[source]
            arc.cost = arrival.cost - backpointers[source].cost
            arc.start = backpointers[first if delay else source].frame

    for end in range(len(ends)):
        arc = arcs[count]
        count += 1
        arc.source = node_of[ends[end]]
        arc.target = last_node
        arc.label = NO_WORD
        arc.backpointer = NONE
        arc.start = frames
        arc.cost = final_costs[end]
        arc.lm_cost = final_costs[end]
    return arcs[:count]


@kernel
def _forward_backward(arcs: Records, node_count: int) -> Doubles:
    """Return each arc's posterior probability."""
    forward = np.full(node_count, -np.inf)  # log-probabilities
    forward[0] = 0
    for number in range(len(arcs)):
        arc = arcs[number]
        forward[arc.target] = np.logaddexp(forward[arc.target], forward[arc.source] - arc.cost)

    backward = np.full(node_count, -np.inf)
    backward[-1] = 0
    posteriors = np.empty(len(arcs))
    for number in range(len(arcs) - 1, -1, -1):
        arc = arcs[number]
        backward[arc.source] = np.logaddexp(backward[arc.source], backward[arc.target] - arc.cost)
        posteriors[number] = math.exp(forward[arc.source] - arc.cost + backward[arc.target] - forward[-1])
    return posteriors


@kernel
def _word_posteriors(arcs: Records, posteriors: Doubles, node_frames: Ints, words: Ints) -> Doubles:
    """`words` are back-pointers along one path. `posteriors` is (arcs,), and `node_frames` (nodes,)."""
    found = np.zeros(len(words))
    own_arc = 0
    for word in range(len(words)):
        while arcs[own_arc].backpointer != words[word]:
            own_arc += 1
        for posterior in _frame_posteriors(arcs, posteriors, node_frames, own_arc):
            found[word] = max(found[word], min(posterior, 1.0))
    return found


@kernel
def _frame_posteriors(arcs: Records, posteriors: Doubles, node_frames: Ints, own_arc: int) -> Doubles:
    """For each frame of an arc, sum the posteriors of the arcs that have its word there."""
    start = node_frames[arcs[own_arc].source]
    stop = node_frames[arcs[own_arc].target]
    first = own_arc
    while first > 0 and node_frames[arcs[first - 1].target] > start:
        first -= 1

    sums = np.zeros(stop - start)
    for number in range(first, len(arcs)):
        arc = arcs[number]
        if node_frames[arc.target] > stop + (stop - start) + _LATER_END:
            break
        if arc.label == arcs[own_arc].label:
            for frame in range(max(node_frames[arc.source], start), min(node_frames[arc.target], stop)):
                sums[frame - start] += posteriors[number]
    return sums
