"""A back-off n-gram of any order, stored as a tree of n-grams."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from hmnet._util.arrays import Arrays, Doubles, Floats, Ints, offsets_of, within
from hmnet._util.jit import bare_kernel

NEVER = 200.0  # the cost of a word that the model cannot predict
_STEPS_PER_NAT = 16  # stored costs are rounded, to halve their compressed size


class _Tree(NamedTuple):
    """An n-gram's arrays, as a kernel takes them. Each has a value for every node."""

    first_children: Ints
    words: Ints
    suffixes: Ints
    costs: Floats
    backoffs: Floats


@dataclass(frozen=True)
class Ngram:
    """Node 0 is the empty history. Nodes are sorted by parent, then word, so shorter n-grams come first."""

    parents: Ints  # the n-gram less its last word; -1 for node 0
    words: Ints
    costs: Floats  # -log P(word | parent)
    backoffs: Floats  # -log of the back-off weight, when the node is a history
    leaders: Ints | None = None  # in a class bigram, the word of each word's class that stands for it as a history

    @cached_property
    def first_children(self) -> Ints:
        """Node n's children are first_children[n] up to first_children[n + 1]."""
        return offsets_of(np.bincount(self.parents[1:], minlength=len(self.parents))) + np.int32(1)

    @cached_property
    def suffixes(self) -> Ints:
        """For each node, the longest shorter n-gram that it ends with."""
        suffixes = np.zeros(len(self.parents), np.int32)
        _link_suffixes(self.first_children, self.parents, self.words, suffixes)
        if self.leaders is not None:
            words = np.arange(len(self.leaders))
            suffixes[1 + words] = np.where(self.leaders == words, 0, 1 + self.leaders)
        return suffixes

    def orders(self) -> list[slice]:
        """Return the nodes of the unigrams, of the bigrams, and so on."""
        bounds = [1]
        while bounds[-1] < len(self.parents):
            bounds.append(int(self.first_children[bounds[-1]]))
        return [slice(start, stop) for start, stop in pairwise(bounds)]

    def follow(self, histories: Ints, words: Ints) -> tuple[Doubles, Ints]:
        """Return the cost of each word after its history, and the node that it leads to."""
        costs = np.empty(len(words))
        nodes = np.empty(len(words), np.int32)
        tree = _Tree(self.first_children, self.words, self.suffixes, self.costs, self.backoffs)
        _follow(tree, histories.astype(np.int32), words.astype(np.int32), costs, nodes)
        return costs, nodes

    def to_arrays(self) -> Arrays:
        arrays: Arrays = {
            "child_counts": np.diff(self.first_children),
            "word_steps": np.diff(self.words, prepend=np.int32(0)),
            "costs": np.rint(self.costs * _STEPS_PER_NAT).astype(np.int16),
            "backoffs": np.rint(self.backoffs * _STEPS_PER_NAT).astype(np.int16),
        }
        if self.leaders is not None:
            arrays["leaders"] = self.leaders
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, term_count: int) -> Self:
        counts = arrays["child_counts"]
        words = np.cumsum(arrays["word_steps"], dtype=np.int32)
        size = len(words)
        same_size = all(arrays[name].shape == (size,) for name in ("child_counts", "costs", "backoffs"))
        if not (same_size and within(counts, 0, size) and counts.sum() == size - 1 and within(words, 0, term_count)):
            raise ValueError("the n-gram's arrays disagree")
        nodes = np.arange(size, dtype=np.int32)
        parents = np.concatenate([np.full(1, -1, np.int32), np.repeat(nodes, counts)])
        if (parents >= nodes).any():
            raise ValueError("the n-gram is not a tree")
        costs = np.divide(arrays["costs"], _STEPS_PER_NAT, dtype=np.float32)
        backoffs = np.divide(arrays["backoffs"], _STEPS_PER_NAT, dtype=np.float32)
        leaders = None
        if "leaders" in arrays:
            leaders = arrays["leaders"].astype(np.int32).reshape(counts[0])
            if not (within(leaders, 0, len(leaders)) and (leaders[leaders] == leaders).all()):
                raise ValueError("the n-gram's classes disagree")
        return cls(parents, words, costs, backoffs, leaders)


@bare_kernel
def _child(first_children: Ints, words: Ints, node: int, word: int) -> int:
    """Return the child of `node` for `word`, or 0."""
    low = int(first_children[node])
    high = int(first_children[node + 1])
    if low + word < high and words[low + word] == word:  # a full set of unigrams needs no search
        return low + word
    while low < high:
        middle = (low + high) // 2
        if words[middle] == word:
            return middle
        if words[middle] < word:
            low = middle + 1
        else:
            high = middle
    return 0


@bare_kernel
def _link_suffixes(first_children: Ints, parents: Ints, words: Ints, suffixes: Ints) -> None:
    for node in range(1, len(parents)):
        history = parents[node]
        while history != 0 and suffixes[node] == 0:
            history = suffixes[history]
            suffixes[node] = _child(first_children, words, history, words[node])


@bare_kernel
def _follow(tree: _Tree, histories: Ints, words: Ints, out_costs: Doubles, out_nodes: Ints) -> None:
    """Back off from each history until it has the word. All four arrays are (queries,)."""
    for query in range(len(words)):
        history = histories[query]
        backoff_cost = 0.0
        node = _child(tree.first_children, tree.words, history, words[query])
        while node == 0 and history != 0:
            backoff_cost += tree.backoffs[history]
            history = tree.suffixes[history]
            node = _child(tree.first_children, tree.words, history, words[query])
        out_costs[query] = backoff_cost + tree.costs[node] if node else NEVER
        out_nodes[query] = node
