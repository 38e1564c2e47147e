"""Frame-synchronous Viterbi beam search, by token passing over lexical trees.

`advance` shows the four steps of a frame. The first three are here, and the last is in word_boundaries.py.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hmnet._util.arrays import Floats, Ints
from hmnet._util.jit import bare_kernel, inline_kernel
from hmnet.lm.lexical_trees import JointTrees, node_at, phone_at, state_at
from hmnet.search.graph import NEXT_CONTEXT, NEXT_PATH, NO_PATH, PAUSE_PHONE, Graph
from hmnet.search.memory import EXIT, NEVER, NONE, PHONE, Cost, SearchMemory, Token
from hmnet.search.tables import add_backpointer, find_or_add_instance, move_instance
from hmnet.search.word_boundaries import end_words, start_sentence

_BEAM_DELTA = Cost(0.5)  # how far a narrowed beam may widen again in one frame


class Frame(NamedTuple):
    """The acoustic scores of one frame."""

    scores: Floats  # (states,) log-likelihoods
    peak: Cost  # the greatest of them
    acoustic_scale: Cost


class Entrance(NamedTuple):
    """A place in a lexical tree that a token may move to."""

    node: int  # or ~state, for a pause between words
    depth: int
    phone: int
    lookahead: Cost


@bare_kernel
def begin(memory: SearchMemory, trees: JointTrees, state: int, contexts: Ints) -> None:
    """Start a segment in a state of the language model, once in each phonetic context."""
    header = memory.header[0]
    header.frame = 0
    header.instance_count = 0
    header.backpointer_count = 0
    header.adaptive_beam = header.beam
    start_sentence(memory, trees, state, contexts)


@bare_kernel
def advance(memory: SearchMemory, trees: JointTrees, graph: Graph, scores: Floats, peaks: Floats) -> int:
    """Search log-likelihoods (frames, states), whose greatest in each frame is `peaks` (frames,).

    Return how many frames were searched. It stops early if states need expanding or back-pointers need room.
    """
    header = memory.header[0]
    for number in range(len(scores)):
        room = len(memory.backpointers) - header.backpointer_count
        if header.needs_expansion or room < 2 * len(memory.instances):
            return number
        frame = Frame(scores[number], peaks[number], header.acoustic_scale)
        best = _pass_within_phones(memory, graph, frame)
        best = _pass_between_phones(memory, trees, graph, frame, best)
        header.frame += 1
        _prune_and_exit(memory, graph, best)
        end_words(memory, trees, best + min(header.word_beam, header.adaptive_beam))
    return len(scores)


@inline_kernel
def _acoustic_cost(frame: Frame, column: int) -> Cost:
    """Costs count from the frame's best state, so that they stay small."""
    cost: Cost = frame.acoustic_scale * (frame.peak - frame.scores[column])
    return cost


@inline_kernel
def _pass_within_phones(memory: SearchMemory, graph: Graph, frame: Frame) -> Cost:
    """Give each state the best of the tokens that stay, step or skip into it. Return the least cost."""
    best = NEVER
    for number in range(memory.header[0].instance_count):
        instance = memory.instances[number]
        path = graph.paths[instance.path]
        costs = instance.cost
        backpointers = instance.backpointer
        for position in range(EXIT - 1, -1, -1):  # backwards, so that the last frame's tokens are still there
            if position >= path.length:  # a loop of fixed length is unrolled
                continue
            cost = costs[position] + path.stay[position]
            backpointer = backpointers[position]
            if position >= 1:
                stepped = costs[position - 1] + path.step[position]
                backpointer = backpointers[position - 1] if stepped < cost else backpointer
                cost = min(cost, stepped)
            if position >= 2:
                skipped = costs[position - 2] + path.skip[position]
                backpointer = backpointers[position - 2] if skipped < cost else backpointer
                cost = min(cost, skipped)
            costs[position] = cost + _acoustic_cost(frame, path.column[position])
            backpointers[position] = backpointer
            best = min(best, costs[position])
    return best


@inline_kernel
def _pass_between_phones(memory: SearchMemory, trees: JointTrees, graph: Graph, frame: Frame, best: Cost) -> Cost:
    """Pass on the tokens that left a phone or reached a word boundary in the last frame. Return the least cost."""
    header = memory.header[0]
    for number in range(header.instance_count):
        instance = memory.instances[number]
        if instance.cost[EXIT] == NEVER or instance.node < 0:  # a pause leads only to a boundary
            continue
        token = Token(instance.cost[EXIT] - instance.lookahead, instance.backpointer[EXIT], instance.context)
        node = node_at(trees, instance.node)
        if instance.depth < node.depth:  # the node has more phones before it branches
            phone = phone_at(trees, node.spelling + instance.depth)
            entrance = Entrance(instance.node, instance.depth + 1, phone, node.cost + header.word_cost)
            best = _enter(memory, graph, frame, token, entrance, best)
        else:
            best = _enter_children(memory, trees, graph, frame, token, node.target, node.children, node.depth, best)

    for number in range(header.boundary_count):
        boundary = memory.boundaries[number]
        token = Token(boundary.cost, boundary.backpointer, boundary.context)
        if boundary.may_pause:
            pause = Entrance(~boundary.state, 1, PAUSE_PHONE, header.pause_cost)
            best = _enter(memory, graph, frame, token, pause, best)
        root = state_at(trees, boundary.state)
        best = _enter_children(memory, trees, graph, frame, token, root.first, root.children, 0, best)
    return best


@inline_kernel
def _enter_children(
    memory: SearchMemory,
    trees: JointTrees,
    graph: Graph,
    frame: Frame,
    token: Token,
    first_child: int,
    child_count: int,
    depth: int,
    best: Cost,
) -> Cost:
    """Pass a token to the children of a tree node that ends at `depth`. Return the least cost."""
    header = memory.header[0]
    for number in range(first_child, first_child + np.int64(child_count)):
        child = node_at(trees, number)
        lookahead = child.cost + header.word_cost
        if token.cost + lookahead > best + header.adaptive_beam:
            break  # children are sorted by cost
        if child.depth != depth:  # otherwise it is a word that has ended here
            best = _enter(memory, graph, frame, token, Entrance(number, depth + 1, child.phone, lookahead), best)
    return best


@inline_kernel
def _enter(memory: SearchMemory, graph: Graph, frame: Frame, token: Token, entrance: Entrance, best: Cost) -> Cost:
    """Put a token in the first state of a phone model, if it is within the beam. Return the least cost."""
    path = graph.moves[token.context, entrance.phone, NEXT_PATH]
    if path == NO_PATH:
        return best
    cost = token.cost + entrance.lookahead + _acoustic_cost(frame, graph.paths[path].column[0])
    if cost < best + memory.header[0].adaptive_beam:
        context = graph.moves[token.context, entrance.phone, NEXT_CONTEXT]
        number = find_or_add_instance(memory, entrance.node, entrance.depth, path, context, entrance.lookahead)
        if number != NONE and cost < memory.instances[number].cost[0]:
            memory.instances[number].cost[0] = cost
            memory.instances[number].backpointer[0] = token.backpointer
            return min(best, cost)
    return best


@inline_kernel
def _prune_and_exit(memory: SearchMemory, graph: Graph, best: Cost) -> None:
    """Drop the instances outside the beam, and let tokens leave the others."""
    header = memory.header[0]
    beam = _histogram_beam(memory, best)
    header.adaptive_beam = min(header.beam, beam + _BEAM_DELTA)
    cutoff = best + beam
    kept = 0
    for number in range(header.instance_count):
        if _least_cost(memory.instances[number]) > cutoff:
            continue
        move_instance(memory, number, kept)
        instance = memory.instances[kept]
        _exit(memory, instance, graph.paths[instance.path], cutoff)
        kept += 1
    header.instance_count = kept


@inline_kernel
def _histogram_beam(memory: SearchMemory, best: Cost) -> Cost:
    """Return the widest beam that keeps about `max_active` instances."""
    header = memory.header[0]
    beam: Cost = header.adaptive_beam
    if header.instance_count <= header.max_active:
        return beam

    histogram = memory.histogram
    histogram[:] = 0
    bin_width = beam / Cost(len(histogram))
    for number in range(header.instance_count):
        place = (_least_cost(memory.instances[number]) - best) / bin_width
        if place < len(histogram):
            histogram[int(place)] += 1
    kept = 0
    for bins in range(len(histogram)):
        kept += histogram[bins]
        if kept > header.max_active:
            return bin_width * Cost(max(bins, 1))
    return beam


@inline_kernel
def _least_cost(instance: Any) -> Cost:
    costs = instance.cost
    least: Cost = min(min(costs[0], costs[1]), min(costs[2], costs[3]))
    return least


@inline_kernel
def _exit(memory: SearchMemory, instance: Any, path: Any, cutoff: Cost) -> None:
    """Put the best token that can leave a phone model at its exit, with a back-pointer to record the phone."""
    cost = NEVER
    backpointer = NONE
    for position in range(EXIT):
        leaving = instance.cost[position] + path.leave[position]
        backpointer = instance.backpointer[position] if leaving < cost else backpointer
        cost = min(cost, leaving)
    instance.cost[EXIT] = NEVER
    if cost <= cutoff:
        header = memory.header[0]
        if header.duration_weight:
            frames = header.frame - memory.backpointers[backpointer].frame
            deviation = Cost(math.log(frames)) - path.log_frames
            cost += header.duration_weight * path.half_precision * deviation * deviation
        instance.cost[EXIT] = cost
        instance.backpointer[EXIT] = add_backpointer(
            memory, PHONE, backpointer, instance.path, cost - instance.lookahead
        )
