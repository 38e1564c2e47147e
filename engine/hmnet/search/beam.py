"""Frame-synchronous Viterbi beam search. Costs are negative log-probabilities, so less is better.

Hash tables need no clearing: a slot is in use only while the live record that it names points back at it.
"""

import math
from typing import Any

import numpy as np

from hmnet._util.arrays import Floats, Ints, Records
from hmnet._util.jit import bare_kernel
from hmnet.lm.lexical_trees import UNEXPANDED, LexicalTrees
from hmnet.search.graph import NO_PATH
from hmnet.search.tokens import BACKOFF, EXIT, JOIN, PAUSE, PHONE, WORD, Workspace

Cost = np.float32
NEVER = np.float32(np.inf)


@bare_kernel
def begin(work: Workspace, shared: LexicalTrees, own: LexicalTrees, state: int, contexts: Ints) -> None:
    """Start a segment in a state of the language, once in each context."""
    head = work.head[0]
    head.frame = head.instances = head.boundaries = head.marks = 0
    head.narrowed_beam = head.beam
    for context in contexts:
        _arrive(work, shared, own, state, context, Cost(0), -1, PAUSE, 0, Cost(0))
    _join(work, shared, own, 0, NEVER)


@bare_kernel
def advance(
    work: Workspace, shared: LexicalTrees, own: LexicalTrees, paths: Records, moves: Ints, scores: Floats, peaks: Floats
) -> int:
    """Search frames of scores; return how many. It stops early for room on the trail, or for states to be expanded."""
    head = work.head[0]
    for frame in range(len(scores)):
        if head.unexpanded or len(work.marks) - head.marks < 2 * len(work.instances):
            return frame
        row, peak = scores[frame], peaks[frame]
        best = _step(work, paths, row, peak)
        best = _enter_phones(work, shared, own, paths, moves, row, peak, best)
        head.frame += 1
        _prune(work, paths, best)
        _end_words(work, shared, own, best + min(head.word_beam, head.narrowed_beam))
    return len(scores)


@bare_kernel
def state_of(shared: LexicalTrees, own: LexicalTrees, number: int) -> Any:
    return shared.states[number] if number < len(shared.states) else own.states[number - len(shared.states)]


@bare_kernel
def _node(shared: LexicalTrees, own: LexicalTrees, number: int) -> Any:
    return shared.nodes[number] if number < len(shared.nodes) else own.nodes[number - len(shared.nodes)]


@bare_kernel
def _step(work: Workspace, paths: Records, row: Floats, peak: Cost) -> Cost:
    """Move the tokens within each instance on by one frame; return the least cost."""
    best, scale = NEVER, work.head[0].scale
    for number in range(work.head[0].instances):
        instance = work.instances[number]
        path, costs, trails = paths[instance.path], instance.cost, instance.trail
        for place in range(EXIT - 1, -1, -1):
            if place < path.length:
                cost, trail = costs[place] + path.stay[place], trails[place]
                if place >= 1:
                    stepped = costs[place - 1] + path.step[place]
                    trail = trails[place - 1] if stepped < cost else trail
                    cost = min(cost, stepped)
                if place >= 2:
                    skipped = costs[place - 2] + path.skip[place]
                    trail = trails[place - 2] if skipped < cost else trail
                    cost = min(cost, skipped)
                costs[place], trails[place] = cost + scale * (peak - row[path.column[place]]), trail
                best = min(best, costs[place])
    return best


@bare_kernel
def _enter_phones(
    work: Workspace,
    shared: LexicalTrees,
    own: LexicalTrees,
    paths: Records,
    moves: Ints,
    row: Floats,
    peak: Cost,
    best: Cost,
) -> Cost:
    """Pass the tokens that left a phone or reached a boundary in the last frame on to the phones that may follow."""
    head = work.head[0]
    leaving = head.instances
    for source in range(leaving + head.boundaries):
        pause = 0  # the node of an optional pause; never 0 where there is one
        if source < leaving:
            instance = work.instances[source]
            if instance.cost[EXIT] == NEVER or instance.node < 0:
                continue
            cost, trail = instance.cost[EXIT] - instance.ahead, instance.trail[EXIT]
            context, depth, node = instance.context, instance.depth, _node(shared, own, instance.node)
            inside = depth < node.depth
            first, children = (instance.node, 1) if inside else (node.target, np.int64(node.children))
        else:
            boundary = work.boundaries[source - leaving]
            state = state_of(shared, own, boundary.state)
            cost, trail, context, depth, inside = boundary.cost, boundary.trail, boundary.context, 0, False
            first, children = state.first, state.children
            pause = ~boundary.state if boundary.may_pause else 0

        for choice in range(-1 if pause else 0, children):
            if choice < 0:
                number, phone, ahead = pause, 0, head.pause_cost
            else:
                number = first + choice
                child = _node(shared, own, number)
                phone, ahead = child.phone, child.cost + head.word_cost
                if cost + ahead > best + head.narrowed_beam:
                    break
                if child.depth == depth:  # a word that has ended here
                    continue
                if inside:
                    place = child.spelling + depth
                    phone = (
                        shared.phones[place] if place < len(shared.phones) else own.phones[place - len(shared.phones)]
                    )
            path = moves[context, phone, 0]
            if path != NO_PATH:
                total = cost + ahead + head.scale * (peak - row[paths[path].column[0]])
                if total < best + head.narrowed_beam:
                    found = _instance(work, number, depth + 1, path, moves[context, phone, 1], ahead)
                    if found >= 0 and total < work.instances[found].cost[0]:
                        work.instances[found].cost[0], work.instances[found].trail[0] = total, trail
                        best = min(best, total)
    return best


@bare_kernel
def _hash(a: int, b: int, slots: Ints) -> int:
    return (((a * 0x2545F491 + b) * 0x61C8864680B583EB) >> 40) & (len(slots) - 1)


@bare_kernel
def _instance_slot(work: Workspace, count: int, node: int, depth: int, path: int, context: int) -> tuple[int, int]:
    """Look among the first `count` instances; return a slot, and the instance in it or -1 if it is free."""
    slot = _hash(node, (path * 1021 + context) * 257 + depth, work.instance_slots)
    while work.instance_slots[slot] < count and work.instances[work.instance_slots[slot]].slot == slot:
        other = work.instances[work.instance_slots[slot]]
        if other.node == node and other.path == path and other.context == context and other.depth == depth:
            return slot, work.instance_slots[slot]
        slot = (slot + 1) & (len(work.instance_slots) - 1)
    return slot, -1


@bare_kernel
def _instance(work: Workspace, node: int, depth: int, path: int, context: int, ahead: Cost) -> int:
    """Find or make an instance; return -1 if there is no room, in which case pruning narrows the beam."""
    head = work.head[0]
    slot, number = _instance_slot(work, head.instances, node, depth, path, context)
    if number < 0 and head.instances < len(work.instances):
        number = work.instance_slots[slot] = head.instances
        head.instances += 1
        instance = work.instances[number]
        instance.node, instance.depth, instance.path, instance.context = node, depth, path, context
        instance.ahead, instance.slot = ahead, slot
        for place in range(EXIT + 1):
            instance.cost[place], instance.trail[place] = NEVER, -1
    return number


@bare_kernel
def least_cost(instance: Any) -> Cost:
    best: Cost = min(min(instance.cost[0], instance.cost[1]), min(instance.cost[2], instance.cost[3]))
    return best


@bare_kernel
def _width(work: Workspace, best: Cost) -> Cost:
    """Return the widest beam that keeps about `max_active` instances."""
    head, histogram = work.head[0], work.histogram
    width: Cost = head.narrowed_beam
    if head.instances > head.max_active:
        histogram[:] = 0
        step = width / Cost(len(histogram))
        for number in range(head.instances):
            place = (least_cost(work.instances[number]) - best) / step
            if place < len(histogram):
                histogram[int(place)] += 1
        kept = 0
        for bins in range(len(histogram)):
            kept += histogram[bins]
            if kept > head.max_active:
                return step * Cost(bins if bins else 1)
    return width


@bare_kernel
def _prune(work: Workspace, paths: Records, best: Cost) -> None:
    """Drop the instances outside the beam, and let tokens leave the others."""
    head = work.head[0]
    width = _width(work, best)
    head.narrowed_beam = min(head.beam, width + Cost(0.5))
    kept = 0
    for number in range(head.instances):
        if least_cost(work.instances[number]) > best + width:
            continue
        work.instances[kept] = work.instances[number]
        instance = work.instances[kept]
        instance.slot, _ = _instance_slot(work, kept, instance.node, instance.depth, instance.path, instance.context)
        work.instance_slots[instance.slot] = kept
        kept += 1
        path, cost, trail = paths[instance.path], NEVER, -1
        for place in range(EXIT):
            left = instance.cost[place] + path.leave[place]
            trail = instance.trail[place] if left < cost else trail
            cost = min(cost, left)
        instance.cost[EXIT] = NEVER
        if cost <= best + width:
            if head.duration_weight:
                stretch = Cost(math.log(head.frame - work.marks[trail].frame)) - path.log_frames
                cost += head.duration_weight * path.strictness * stretch * stretch
            instance.cost[EXIT] = cost
            instance.trail[EXIT] = _mark(work, PHONE, trail, instance.path, cost - instance.ahead)
    head.instances = kept


@bare_kernel
def _mark(work: Workspace, kind: int, previous: int, label: int, cost: Cost) -> int:
    head = work.head[0]
    mark = work.marks[head.marks]
    mark.kind, mark.previous, mark.frame, mark.label, mark.cost = kind, previous, head.frame, label, cost
    mark.join, mark.language_cost = -1, 0
    head.marks += 1
    return int(head.marks - 1)


@bare_kernel
def _end_words(work: Workspace, shared: LexicalTrees, own: LexicalTrees, limit: Cost) -> None:
    head = work.head[0]
    head.boundaries, first_arrival = 0, head.marks
    for number in range(head.instances):
        instance = work.instances[number]
        cost, trail, context = instance.cost[EXIT], instance.trail[EXIT], instance.context
        if cost > limit:
            continue
        if instance.node < 0:
            _arrive(work, shared, own, ~instance.node, context, cost, trail, PAUSE, 0, instance.ahead)
            continue
        node = _node(shared, own, instance.node)
        if instance.depth < node.depth:
            continue
        first, count = (node.target, np.int64(node.children)) if node.children else (instance.node, 1)
        for leaf in range(first, first + count):
            word = _node(shared, own, leaf)
            total = cost + (word.cost - node.cost)
            if total > limit:
                break
            if word.depth == node.depth:
                _arrive(
                    work,
                    shared,
                    own,
                    word.target,
                    context,
                    total,
                    trail,
                    WORD,
                    word.spelling,
                    word.cost + head.word_cost,
                )
    _join(work, shared, own, first_arrival, limit)


@bare_kernel
def _arrive(
    work: Workspace,
    shared: LexicalTrees,
    own: LexicalTrees,
    state: int,
    context: int,
    cost: Cost,
    trail: int,
    kind: int,
    label: int,
    language_cost: Cost,
) -> None:
    head, slots = work.head[0], work.boundary_slots
    if len(work.marks) - head.marks <= len(work.boundaries):  # the rest is kept for joins
        return
    slot = _hash(state, context, slots)
    while slots[slot] < head.boundaries and work.boundaries[slots[slot]].slot == slot:
        boundary = work.boundaries[slots[slot]]
        if boundary.state == state and boundary.context == context:
            break
        slot = (slot + 1) & (len(slots) - 1)
    else:
        if head.boundaries == len(work.boundaries):
            head.narrowed_beam = max(head.narrowed_beam * Cost(0.99), head.beam / Cost(4))
            return
        slots[slot] = head.boundaries
        head.boundaries += 1
        boundary = work.boundaries[slots[slot]]
        boundary.state, boundary.context, boundary.slot, boundary.cost, boundary.may_pause = (
            state,
            context,
            slot,
            NEVER,
            0,
        )
        boundary.level = state_of(shared, own, state).level
        head.unexpanded |= state_of(shared, own, state).children == UNEXPANDED
    arrival = _mark(work, kind, trail, label, cost)
    work.marks[arrival].join, work.marks[arrival].language_cost = slots[slot], language_cost
    boundary.may_pause |= kind != BACKOFF  # pausing first and backing off later costs the same
    if cost < boundary.cost:
        boundary.cost, boundary.trail = cost, arrival


@bare_kernel
def _join(work: Workspace, shared: LexicalTrees, own: LexicalTrees, first_arrival: int, limit: Cost) -> None:
    """Close each boundary and back off from it, longest histories first so that no arrival comes late."""
    head, top = work.head[0], 0
    for number in range(head.boundaries):
        top = max(top, work.boundaries[number].level)
    for level in range(top, -1, -1):
        for number in range(head.boundaries):
            boundary = work.boundaries[number]
            if boundary.level == level:
                boundary.trail = _mark(work, JOIN, boundary.trail, boundary.state, boundary.cost)
                state = state_of(shared, own, boundary.state)
                cost = boundary.cost + state.backoff_cost
                if 0 <= state.backoff < len(shared.states) + len(own.states) and cost <= limit:
                    _arrive(
                        work,
                        shared,
                        own,
                        state.backoff,
                        boundary.context,
                        cost,
                        boundary.trail,
                        BACKOFF,
                        0,
                        state.backoff_cost,
                    )
    for arrival in range(first_arrival, head.marks):
        if work.marks[arrival].kind >= WORD:
            work.marks[arrival].join = work.boundaries[work.marks[arrival].join].trail
