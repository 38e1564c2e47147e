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
from hmnet.search.tokens import BACKOFF, JOIN, PHONE, WORD
from hmnet.search.traceback import trace

NO_WORD = -1
ARC = np.dtype(
    [
        *((name, "i4") for name in ("source", "target", "label", "mark")),
        ("start", "i4"),  # the frame at which the word, or the pause, is first heard
        ("cost", "f4"),
        ("language_cost", "f4"),
    ],
    align=True,
)
_MAX_EXPANSIONS = 20_000


class Step(NamedTuple):
    """A word or a pause of the best path."""

    label: int  # NO_WORD for a pause
    mark: int
    language_cost: float
    frames: list[int]  # where each phone starts, and where the last one ends
    costs: list[float]  # each phone's acoustic cost, above that of the best state in each frame


@dataclass(frozen=True)
class Lattice:
    marks: Records
    ends: Ints  # joins at which a sentence may end, the best first
    final_costs: Floats
    frames: int
    delay: int
    complete: bool  # false if the best path stops short of a sentence's end
    pause_discounts: Sequence[float]  # what the search did not charge a pause in each frame, if it spared any

    @cached_property
    def arcs(self) -> Records:
        """Arcs, sorted so that none leaves a node before all have reached it. Node 0 starts; the last node ends."""
        return _arcs(self.marks, self.ends, self.final_costs, self.frames, self.delay)

    @property
    def node_count(self) -> int:
        return int(self.arcs["target"][-1]) + 1

    @cached_property
    def best_marks(self) -> Ints:
        return trace(self.marks, self.ends[0], False)

    def best_path(self) -> list[Step]:
        steps: list[tuple[int, int, float, int]] = []
        frames, costs = [0], []
        before, backed_off = 0.0, 0.0
        for mark, (kind, _, frame, label, _, cost, language_cost) in zip(
            self.best_marks.tolist(), self.marks[self.best_marks].tolist(), strict=True
        ):
            if kind == PHONE:
                frames.append(frame)
                costs.append(cost - before)
            elif kind == BACKOFF:
                backed_off += language_cost
            elif kind != JOIN and costs:
                steps.append((label if kind == WORD else NO_WORD, mark, language_cost + backed_off, len(costs)))
                backed_off = 0.0
            before = cost
        # With a delay, the last phone that was read has not been played.
        frames, costs = (frames + [self.frames] * self.delay)[self.delay :], (costs + [0.0] * self.delay)[self.delay :]
        for label, *_, stop in steps:
            if label == NO_WORD:
                costs[stop - 1] += sum(self.pause_discounts[frames[stop - 1] : frames[stop]])
        starts = [0, *(stop for *_, stop in steps)]
        return [
            Step(label, mark, language_cost, frames[start : stop + 1], costs[start:stop])
            for (label, mark, language_cost, stop), start in zip(steps, starts, strict=False)
        ]

    def posteriors(self) -> Doubles:
        """Return the probability of each arc."""
        return _posteriors(self.arcs, self.node_count)

    def word_posteriors(self, steps: Sequence[Step]) -> list[float]:
        """For each word, the greatest probability that it has in any of its frames, summed over its arcs."""
        marks = np.array([step.mark for step in steps], np.int32)
        posteriors: list[float] = _word_posteriors(self.arcs, self.posteriors(), self.node_frames, marks).tolist()
        return posteriors

    @cached_property
    def node_frames(self) -> Ints:
        """The frame at which the search reached each node."""
        return np.concatenate([[0], self.marks["frame"][self.marks["kind"] == JOIN], [self.frames]]).astype(np.int32)

    def sentences(self, write: Callable[[tuple[int, ...]], str]) -> Iterator[tuple[str, float]]:
        """Yield the distinct texts that `write` makes of the paths, each with its cost, the best first (A* search)."""
        leaving: list[list[tuple[int, int, float]]] = [[] for _ in range(self.node_count)]
        remaining = [math.inf] * (self.node_count - 1) + [0.0]
        for source, target, label, _, _, cost, _ in reversed(self.arcs.tolist()):
            leaving[source].append((target, label, cost))
            remaining[source] = min(remaining[source], cost + remaining[target])
        queue: list[tuple[float, int, float, tuple[int, ...]]] = [(remaining[0], 0, 0.0, ())]
        seen, texts = set[tuple[int, tuple[int, ...]]](), set[str]()
        while queue and len(seen) < _MAX_EXPANSIONS:
            _, node, cost, labels = heapq.heappop(queue)
            if (node, labels) in seen:
                continue
            seen.add((node, labels))
            if not leaving[node] and (text := write(labels)) not in texts:
                texts.add(text)
                yield text, cost
            for target, label, step in leaving[node]:
                longer = labels if label == NO_WORD else (*labels, label)
                heapq.heappush(queue, (cost + step + remaining[target], target, cost + step, longer))


@kernel
def _arcs(marks: Records, ends: Ints, final_costs: Floats, frames: int, delay: int) -> Records:
    nodes, node_count = np.zeros(len(marks), np.int32), 1
    for number in range(len(marks)):
        if marks[number].kind == JOIN:
            nodes[number], node_count = node_count, node_count + 1
    # An arrival follows its source's join on the trail, and precedes its target's: trail order is a valid order.
    arcs, count = np.empty(len(marks) + len(ends), ARC), 0
    for number in range(len(marks)):
        mark = marks[number]
        if mark.kind > JOIN:
            source, first = mark.previous, number
            while source >= 0 and marks[source].kind != JOIN:
                source, first = marks[source].previous, source
            arc, count = arcs[count], count + 1
            arc.source, arc.target, arc.mark = nodes[source] if source >= 0 else 0, nodes[mark.join], number
            arc.label, arc.language_cost = mark.label if mark.kind == WORD else NO_WORD, mark.language_cost
            arc.cost = mark.cost - marks[source].cost if source >= 0 else 0
            arc.start = marks[first if delay or source < 0 else source].frame
    for end in range(len(ends)):
        arc, count = arcs[count], count + 1
        arc.source, arc.target, arc.label, arc.mark, arc.start = (
            nodes[ends[end]],
            node_count,
            NO_WORD,
            len(marks),
            frames,
        )
        arc.cost = arc.language_cost = final_costs[end]
    return arcs[:count]


@kernel
def _posteriors(arcs: Records, node_count: int) -> Doubles:
    forward, backward = np.full(node_count, -np.inf), np.full(node_count, -np.inf)
    forward[0] = backward[-1] = 0
    for number in range(len(arcs)):
        arc = arcs[number]
        forward[arc.target] = np.logaddexp(forward[arc.target], forward[arc.source] - arc.cost)
    posteriors = np.empty(len(arcs))
    for number in range(len(arcs) - 1, -1, -1):
        arc = arcs[number]
        backward[arc.source] = np.logaddexp(backward[arc.source], backward[arc.target] - arc.cost)
        posteriors[number] = math.exp(forward[arc.source] - arc.cost + backward[arc.target] - forward[-1])
    return posteriors


@kernel
def _word_posteriors(arcs: Records, posteriors: Doubles, node_frames: Ints, marks: Ints) -> Doubles:
    found, place = np.zeros(len(marks)), 0
    for word in range(len(marks)):
        while arcs[place].mark != marks[word]:
            place += 1
        start, stop = node_frames[arcs[place].source], node_frames[arcs[place].target]
        sums, first = np.zeros(stop - start), place
        while first > 0 and node_frames[arcs[first - 1].target] > start:
            first -= 1
        for number in range(first, len(arcs)):
            arc = arcs[number]
            if node_frames[arc.target] > 2 * stop - start + 50:  # too much longer to be the same occurrence
                break
            if arc.label == arcs[place].label:
                for frame in range(max(node_frames[arc.source], start), min(node_frames[arc.target], stop)):
                    sums[frame - start] += posteriors[number]
        for total in sums:
            found[word] = max(found[word], min(total, 1.0))
    return found
