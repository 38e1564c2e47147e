"""A language as the search sees it: for every state, a lexical tree of just the words that may follow.

Each tree node carries the least cost of the words below it, which is exact look-ahead. A state may back off to
another, as n-grams do, so the one large tree of unigrams is searched once for all histories.
"""

from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Bytes, Floats, Ints, Records, offsets_of
from hmnet._util.jit import kernel
from hmnet.lm.lexicon import Lexicon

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
    states: Records
    nodes: Records
    phones: Bytes


NO_TREES = LexicalTrees(np.zeros(0, STATE), np.zeros(0, NODE), np.zeros(0, np.uint8))


class Arcs(NamedTuple):
    """The words that may follow each of several states."""

    starts: Ints  # state s has the arcs starts[s]:starts[s + 1]
    terms: Ints
    costs: Floats
    targets: Ints


def build_trees(lexicon: Lexicon, arcs: Arcs, first_node: int = 0, first_phone: int = 0) -> tuple[Records, Records]:
    """Return the states and nodes of the trees, numbered from `first_node`. No state backs off or is final yet."""
    term_entries = np.argsort(lexicon.entry_terms, kind="stable").astype(np.int32)
    entry_starts = offsets_of(np.bincount(lexicon.entry_terms, minlength=lexicon.term_count))
    states = np.zeros(len(arcs.starts) - 1, STATE)
    states["backoff"], states["final_cost"] = NO_STATE, np.inf
    leaves = np.diff(entry_starts)[arcs.terms].sum()
    nodes = np.empty(2 * leaves, NODE)  # pages that stay untouched take no memory
    spellings = (entry_starts, term_entries, lexicon.phone_starts, lexicon.phones)
    count = _build_trees(arcs, *spellings, first_node, first_phone, states, nodes)
    return states, nodes[:count]


@kernel
def _build_trees(
    arcs: Arcs,
    entry_starts: Ints,
    term_entries: Ints,
    phone_starts: Ints,
    phones: Bytes,
    first_node: int,
    first_phone: int,
    states: Records,
    nodes: Records,
) -> int:
    size = len(term_entries) + 1
    for state in range(len(states)):
        size = max(size, _count_leaves(arcs.terms[arcs.starts[state] : arcs.starts[state + 1]], entry_starts))
    keys = np.empty(size, np.int64)
    spellings, lengths, leaf_arcs = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
    spans = np.empty((2 * size + 1, 2), np.int32)  # the leaves below each node of this tree, the root first
    count = 0
    for state in range(len(states)):
        leaves, in_order = 0, True
        for arc in range(arcs.starts[state], arcs.starts[state + 1]):
            for n in range(entry_starts[arcs.terms[arc]], entry_starts[arcs.terms[arc] + 1]):
                keys[leaves] = (np.int64(term_entries[n]) << 32) | arc
                in_order &= leaves == 0 or keys[leaves - 1] < keys[leaves]
                leaves += 1
        if not in_order:
            keys[:leaves].sort()
        for leaf in range(leaves):
            entry, leaf_arcs[leaf] = keys[leaf] >> 32, keys[leaf] & 0xFFFFFFFF
            spellings[leaf], lengths[leaf] = phone_starts[entry], phone_starts[entry + 1] - phone_starts[entry]

        root = count - 1  # it takes no node: the state holds its children
        spans[0, 0], spans[0, 1] = 0, leaves
        parent = root
        while parent < count:
            low, high = spans[parent - root, 0], spans[parent - root, 1]
            if parent != root and high - low == 1:
                parent += 1
                continue
            depth, first_child = 0 if parent == root else np.int64(nodes[parent].depth), count
            while low < high:
                stop, cost = low + 1, arcs.costs[leaf_arcs[low]]
                phone = phones[spellings[low] + depth] if lengths[low] > depth else 0
                while phone and stop < high and lengths[stop] > depth and phones[spellings[stop] + depth] == phone:
                    cost = min(cost, arcs.costs[leaf_arcs[stop]])
                    stop += 1
                shared, shortest = depth, min(lengths[low], lengths[stop - 1])
                while shared < shortest and phones[spellings[low] + shared] == phones[spellings[stop - 1] + shared]:
                    shared += 1
                place = count  # an insertion sort by cost
                while place > first_child and nodes[place - 1].cost > cost:
                    nodes[place] = nodes[place - 1]
                    spans[place - root, 0], spans[place - root, 1] = (
                        spans[place - root - 1, 0],
                        spans[place - root - 1, 1],
                    )
                    place -= 1
                child = nodes[place]
                child.cost, child.target, child.children = cost, arcs.targets[leaf_arcs[low]], 0
                child.spelling, child.depth, child.phone = first_phone + spellings[low], shared, phone
                spans[place - root, 0], spans[place - root, 1] = low, stop
                count, low = count + 1, stop
            if parent == root:
                states[state].first, states[state].children = first_node + first_child, count - first_child
            else:
                nodes[parent].target, nodes[parent].children = first_node + first_child, min(count - first_child, 65535)
            parent += 1
    return count


@kernel
def _count_leaves(terms: Ints, entry_starts: Ints) -> int:
    count = 0
    for term in terms:
        count += entry_starts[term + 1] - entry_starts[term]
    return count
