"""The last step of each frame of the search: words end, paths recombine, and the language model backs off."""

from typing import Any, NamedTuple

import numpy as np

from hmnet._util.arrays import Ints
from hmnet._util.jit import inline_kernel
from hmnet.lm.lexical_trees import UNEXPANDED, JointTrees, has_state, node_at, state_at
from hmnet.search.memory import (
    BACKOFF,
    EXIT,
    FIRST_ARRIVAL_KIND,
    JOIN,
    NEVER,
    NONE,
    PAUSE,
    WORD,
    Cost,
    SearchMemory,
    Token,
)
from hmnet.search.tables import add_backpointer, find_or_add_boundary

_NO_LABEL = 0  # of a pause or a back-off
_NARROWING = Cost(0.99)  # of the beam, for each arrival that finds no room
_MOST_NARROWING = Cost(4)


class Arrival(NamedTuple):
    """An arc of the language model, by which a token reaches a boundary."""

    kind: int  # WORD, PAUSE or BACKOFF
    label: int
    lm_cost: Cost  # already part of the token's cost
    state: int  # that it leads to


@inline_kernel
def start_sentence(memory: SearchMemory, trees: JointTrees, state: int, contexts: Ints) -> None:
    """Make the first boundaries of a segment, as if a pause had just ended."""
    memory.header[0].boundary_count = 0
    memory.header[0].start_state = state
    for context in contexts:
        _arrive(memory, trees, Token(Cost(0), NONE, context), Arrival(PAUSE, _NO_LABEL, Cost(0), state))
    _join_and_back_off(memory, trees, NEVER)
    _link_arrivals(memory, 0)


@inline_kernel
def end_words(memory: SearchMemory, trees: JointTrees, cutoff: Cost) -> None:
    """Make this frame's boundaries from the tokens that leave a word or a pause at a cost of at most `cutoff`."""
    header = memory.header[0]
    header.boundary_count = 0
    first_arrival = header.backpointer_count
    for number in range(header.instance_count):
        instance = memory.instances[number]
        if instance.cost[EXIT] > cutoff:
            continue
        token = Token(instance.cost[EXIT], instance.backpointer[EXIT], instance.context)
        if instance.node < 0:
            _end_pause(memory, trees, instance, token, cutoff)
        else:
            _end_words_at_node(memory, trees, instance, token, cutoff)
    _join_and_back_off(memory, trees, cutoff)
    _link_arrivals(memory, first_arrival)


@inline_kernel
def _end_pause(memory: SearchMemory, trees: JointTrees, instance: Any, token: Token, cutoff: Cost) -> None:
    """After a pause the sentence goes on, or a new one starts."""
    header = memory.header[0]
    state = ~instance.node
    _arrive(memory, trees, token, Arrival(PAUSE, _NO_LABEL, instance.lookahead, state))

    restart_cost = state_at(trees, state).final_cost + header.restart_cost
    cost = token.cost + restart_cost
    if state != header.start_state and cost < cutoff:
        arrival = Arrival(PAUSE, _NO_LABEL, instance.lookahead + restart_cost, header.start_state)
        _arrive(memory, trees, Token(cost, token.backpointer, token.context), arrival)


@inline_kernel
def _end_words_at_node(memory: SearchMemory, trees: JointTrees, instance: Any, token: Token, cutoff: Cost) -> None:
    """The words that end at a node are the node itself if it is a leaf, or else its children with no more phones."""
    node = node_at(trees, instance.node)
    if instance.depth < node.depth:
        return
    first = node.target if node.children else instance.node
    count = max(np.int64(node.children), 1)
    for number in range(first, first + count):
        word = node_at(trees, number)
        cost = token.cost + (word.cost - node.cost)  # the word's own cost takes the place of the look-ahead
        if cost > cutoff:
            break  # children are sorted by cost
        if word.depth == node.depth:
            arrival = Arrival(WORD, word.spelling, word.cost + memory.header[0].word_cost, word.target)
            _arrive(memory, trees, Token(cost, token.backpointer, token.context), arrival)


@inline_kernel
def _arrive(memory: SearchMemory, trees: JointTrees, token: Token, arrival: Arrival) -> None:
    """Record an arrival for the lattice. The best one at each boundary is the one that goes on."""
    header = memory.header[0]
    if len(memory.backpointers) - header.backpointer_count <= len(memory.boundaries):
        return  # the rest of the table is kept for joins
    known_boundaries = header.boundary_count
    number = find_or_add_boundary(memory, arrival.state, token.context)
    if number == NONE:
        header.adaptive_beam = max(header.adaptive_beam * _NARROWING, header.beam / _MOST_NARROWING)
        return

    boundary = memory.boundaries[number]
    if number == known_boundaries:
        state = state_at(trees, arrival.state)
        boundary.level = state.level
        if state.children == UNEXPANDED:
            header.needs_expansion = True
    if arrival.kind != BACKOFF:  # pausing first and backing off later costs the same
        boundary.may_pause = True

    backpointer = add_backpointer(memory, arrival.kind, token.backpointer, arrival.label, token.cost)
    memory.backpointers[backpointer].lm_cost = arrival.lm_cost
    memory.backpointers[backpointer].join = number  # the boundary, until it has a join
    if token.cost < boundary.cost:
        boundary.cost = token.cost
        boundary.backpointer = backpointer


@inline_kernel
def _join_and_back_off(memory: SearchMemory, trees: JointTrees, cutoff: Cost) -> None:
    """Give each boundary its join, and back off from it. Longer histories go first, so that no arrival comes late."""
    header = memory.header[0]
    top_level = 0
    for number in range(header.boundary_count):
        top_level = max(top_level, memory.boundaries[number].level)

    for level in range(top_level, -1, -1):
        for number in range(header.boundary_count):
            boundary = memory.boundaries[number]
            if boundary.level != level:
                continue
            boundary.backpointer = add_backpointer(memory, JOIN, boundary.backpointer, boundary.state, boundary.cost)
            state = state_at(trees, boundary.state)
            token = Token(boundary.cost + state.backoff_cost, boundary.backpointer, boundary.context)
            if has_state(trees, state.backoff) and token.cost <= cutoff:
                _arrive(memory, trees, token, Arrival(BACKOFF, _NO_LABEL, state.backoff_cost, state.backoff))


@inline_kernel
def _link_arrivals(memory: SearchMemory, first_arrival: int) -> None:
    """Point this frame's arrivals at the joins of their boundaries."""
    for number in range(first_arrival, memory.header[0].backpointer_count):
        backpointer = memory.backpointers[number]
        if backpointer.kind >= FIRST_ARRIVAL_KIND:
            backpointer.join = memory.boundaries[backpointer.join].backpointer
