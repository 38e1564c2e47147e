"""Building the lexical trees of a language model's states from their arcs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmnet._util.arrays import Bytes, Floats, Ints, Records, offsets_of
from hmnet._util.jit import inline_kernel, kernel
from hmnet.lm.lexical_trees import NO_STATE, NODE, STATE
from hmnet.lm.lexicon import Lexicon

_MAX_CHILDREN = np.iinfo(NODE["children"]).max
_NO_PHONE = 0  # past a word's end; the number is the pause's, which no word has
_ARC_BITS = 32  # of a sort key, below the entry

# One pronunciation of one arc's word.
_LEAF = np.dtype([("arc", "i4"), ("spelling", "i4"), ("length", "i4")])
# The leaves below a node. They are sorted by their phones, so those with a common prefix lie together.
_SPAN = np.dtype([("start", "i4"), ("stop", "i4")])


class Arc(NamedTuple):
    """A word that may follow a state."""

    term: int
    cost: float
    target: int


class Arcs(NamedTuple):
    """The words that may follow each of several states."""

    starts: Ints  # (states + 1,) state s has the arcs starts[s]:starts[s + 1]
    terms: Ints  # (arcs,)
    costs: Floats  # (arcs,)
    targets: Ints  # (arcs,)


class _Pronunciations(NamedTuple):
    """A lexicon's entries, found by term."""

    starts: Ints  # (terms + 1,) term t has the entries entries[starts[t]:starts[t + 1]]
    entries: Ints
    phone_starts: Ints  # (entries + 1,)
    phones: Bytes


def pack_arcs(following: Sequence[Sequence[Arc]]) -> Arcs:
    """Return the arcs that leave each of several states as flat arrays."""
    table = np.array([arc for arcs in following for arc in arcs], np.float64).reshape(-1, len(Arc._fields))
    terms, costs, targets = table.T
    starts = offsets_of([len(arcs) for arcs in following])
    return Arcs(starts, terms.astype(np.int32), costs.astype(np.float32), targets.astype(np.int32))


def build_trees(lexicon: Lexicon, arcs: Arcs, first_node: int = 0, first_phone: int = 0) -> tuple[Records, Records]:
    """Return the states and nodes of the trees, numbered from `first_node`. No state backs off or is final yet."""
    entry_counts = np.bincount(lexicon.entry_terms, minlength=lexicon.term_count).astype(np.int32)
    by_term = np.argsort(lexicon.entry_terms, kind="stable").astype(np.int32)
    pronunciations = _Pronunciations(offsets_of(entry_counts), by_term, lexicon.phone_starts, lexicon.phones)
    leaf_starts = offsets_of(entry_counts[arcs.terms])[arcs.starts]
    most_leaves = int(np.diff(leaf_starts).max(initial=0))

    states = np.zeros(len(arcs.starts) - 1, STATE)
    states["backoff"] = NO_STATE
    states["final_cost"] = np.inf
    nodes = np.empty(2 * int(leaf_starts[-1]), NODE)  # pages that stay untouched take no memory
    count = _build_trees(arcs, pronunciations, most_leaves, first_node, states, nodes)
    nodes = nodes[:count]
    if first_phone:
        nodes["spelling"] += first_phone
    return states, nodes


@kernel
def _build_trees(
    arcs: Arcs, pronunciations: _Pronunciations, most_leaves: int, first_node: int, states: Records, nodes: Records
) -> int:
    """Fill in each state's tree breadth first, so that a node's children lie together. Return the number of nodes."""
    keys = np.empty(most_leaves, np.int64)
    leaves = np.empty(most_leaves, _LEAF)
    spans = np.empty(2 * most_leaves, _SPAN)  # of each node of the present tree
    phones = pronunciations.phones
    count = 0
    for state in range(len(states)):
        leaf_count = _sorted_leaves(arcs, state, pronunciations, keys, leaves)
        tree = nodes[count:]
        size = _add_children(arcs, phones, leaves, 0, leaf_count, 0, tree, spans)  # the root is the state itself
        states[state].first = first_node + count
        states[state].children = size

        parent = 0
        while parent < size:
            span = spans[parent]
            if span.stop - span.start > 1:
                node = tree[parent]
                added = _add_children(
                    arcs, phones, leaves, span.start, span.stop, node.depth, tree[size:], spans[size:]
                )
                node.target = first_node + count + size
                node.children = min(added, _MAX_CHILDREN)
                size += added
            parent += 1
        count += size
    return count


@kernel
def _sorted_leaves(
    arcs: Arcs, state: int, pronunciations: _Pronunciations, keys: NDArray[np.int64], leaves: Records
) -> int:
    """Fill `leaves` with a state's pronunciations in the lexicon's order, which is by phones. Return how many."""
    count = 0
    in_order = True
    for arc in range(arcs.starts[state], arcs.starts[state + 1]):
        term = arcs.terms[arc]
        for place in range(pronunciations.starts[term], pronunciations.starts[term + 1]):
            keys[count] = (np.int64(pronunciations.entries[place]) << _ARC_BITS) | arc
            if count and keys[count] < keys[count - 1]:
                in_order = False
            count += 1
    if not in_order:
        keys[:count].sort()

    for number in range(count):
        entry = keys[number] >> _ARC_BITS
        leaf = leaves[number]
        leaf.arc = keys[number] - (entry << _ARC_BITS)
        leaf.spelling = pronunciations.phone_starts[entry]
        leaf.length = pronunciations.phone_starts[entry + 1] - leaf.spelling
    return count


@inline_kernel
def _add_children(
    arcs: Arcs, phones: Bytes, leaves: Records, start: int, stop: int, depth: int, children: Records, spans: Records
) -> int:
    """Group the leaves start:stop by their phone at `depth`. Write a child for each group, and return how many."""
    count = 0
    while start < stop:
        first = leaves[start]
        phone = _phone(phones, first, depth)
        cost = arcs.costs[first.arc]
        end = start + 1
        while phone != _NO_PHONE and end < stop and _phone(phones, leaves[end], depth) == phone:
            cost = min(cost, arcs.costs[leaves[end].arc])
            end += 1

        place = count  # an insertion sort by cost
        while place > 0 and children[place - 1].cost > cost:
            children[place] = children[place - 1]
            spans[place] = spans[place - 1]
            place -= 1
        child = children[place]
        child.cost = cost
        child.target = arcs.targets[first.arc]
        child.spelling = first.spelling
        child.children = 0
        child.depth = _common_prefix(phones, first, leaves[end - 1], depth)
        child.phone = phone
        spans[place].start = start
        spans[place].stop = end
        count += 1
        start = end
    return count


@inline_kernel
def _phone(phones: Bytes, leaf: Any, depth: int) -> Any:
    return np.int64(phones[leaf.spelling + depth]) if depth < leaf.length else _NO_PHONE


@inline_kernel
def _common_prefix(phones: Bytes, first: Any, last: Any, known: int) -> int:
    """Return how many phones two leaves start with in common, which is at least `known`."""
    length = np.int64(known)
    while length < min(first.length, last.length) and phones[first.spelling + length] == phones[last.spelling + length]:
        length += 1
    return int(length)
