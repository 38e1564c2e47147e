"""A language model as the search sees it: for every state, a lexical tree of just the words that may follow.

Each tree node carries the least cost of the words below it, which is exact look-ahead. A state may back off to
another, as n-grams do, so the one large tree of unigrams is searched once for all histories.
"""

from typing import Any, NamedTuple

import numpy as np

from hmnet._util.arrays import Bytes, Records
from hmnet._util.jit import inline_kernel

NO_STATE = -1
UNEXPANDED = -1

# A node covers the phones of a word up to `depth`; runs without branches take one node. A node with no children is a
# word, and its target is the state that follows.
NODE = np.dtype(
    [
        ("cost", "f4"),
        ("target", "i4"),  # the first child; children are sorted by cost
        ("spelling", "i4"),  # where the phones of one word below start
        ("children", "u2"),
        ("depth", "u1"),
        ("phone", "u1"),  # the first after the parent's depth
    ],
    align=True,
)
STATE = np.dtype(
    [
        ("first", "i4"),  # the top nodes of its tree
        ("children", "i4"),  # or UNEXPANDED
        ("backoff", "i4"),
        ("level", "i4"),  # higher than that of the state it backs off to
        ("backoff_cost", "f4"),
        ("final_cost", "f4"),  # infinite where the sentence may not end
    ],
    align=True,
)


class LexicalTrees(NamedTuple):
    """The trees of some states of a language model."""

    states: Records  # (states,) STATE
    nodes: Records  # (nodes,) NODE
    phones: Bytes  # the pronunciations of the lexicon, end to end


NO_TREES = LexicalTrees(np.zeros(0, STATE), np.zeros(0, NODE), np.zeros(0, np.uint8))


class JointTrees(NamedTuple):
    """Two sets of trees whose states, nodes and phones are numbered as one, the shared ones first."""

    shared: LexicalTrees  # the model's, which all requests use
    own: LexicalTrees  # this request's: added words, a grammar or a transcript


@inline_kernel
def has_state(trees: JointTrees, number: int) -> bool:
    return 0 <= number < len(trees.shared.states) + len(trees.own.states)


@inline_kernel
def state_at(trees: JointTrees, number: int) -> Any:
    shared = trees.shared.states
    return shared[number] if number < len(shared) else trees.own.states[number - len(shared)]


@inline_kernel
def node_at(trees: JointTrees, number: int) -> Any:
    shared = trees.shared.nodes
    return shared[number] if number < len(shared) else trees.own.nodes[number - len(shared)]


@inline_kernel
def phone_at(trees: JointTrees, place: int) -> Any:
    shared = trees.shared.phones
    return shared[place] if place < len(shared) else trees.own.phones[place - len(shared)]
