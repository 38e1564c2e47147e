"""A lexicon and an n-gram, compiled into the lexical trees that all requests share."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from hmnet._util.arrays import Arrays, Flags, Floats, Ints
from hmnet.lm.language_model import LanguageModel
from hmnet.lm.lexical_trees import LexicalTrees
from hmnet.lm.lexicon import SENTENCE_END, SENTENCE_START, Lexicon
from hmnet.lm.ngram import Ngram
from hmnet.lm.tree_building import Arc, Arcs, build_trees, pack_arcs
from hmnet.lm.tree_cache import NgramTrees, cached_trees
from hmnet.text.terms import Entry

_UNIGRAM = 0  # the state, and the n-gram node, of the empty history
_FEWEST_CACHED_NGRAMS = 500_000  # the trees of fewer are built in a tenth of a second

# Requests that arrive together compile once. The lock is not a field, because networks are pickled in training.
_COMPILING = threading.Lock()


class _Compiled(NamedTuple):
    """A decoding network as the search takes it."""

    lexicon: Lexicon  # with word ends
    trees: LexicalTrees
    start: int


class _Destinations(NamedTuple):
    """Where the search is after each n-gram. One that nothing extends backs off at once, until it is a history."""

    states: Ints  # (n-grams,)
    backoff_costs: Floats  # (n-grams,) of getting there


@dataclass(frozen=True)
class DecodingNetwork:
    """A lexicon with an n-gram over its terms."""

    lexicon: Lexicon
    ngram: Ngram
    published: bool = False  # it was read from a model, so other processes will want its trees too
    # By phone set, because the models that share a network may differ in their word ends.
    _compiled: dict[tuple[str, ...], _Compiled] = field(default_factory=dict, init=False, repr=False, compare=False)

    def language_model(self, phone_set: Sequence[str], added: Sequence[tuple[Entry, float]] = ()) -> LanguageModel:
        """Return the n-gram for one request. `added` words, each with its cost, are found by backing off once more."""
        compiled = self._compiled_for(tuple(phone_set))
        language_model = LanguageModel(phone_set, compiled.start)
        language_model.shared = compiled.trees
        language_model.lexicons = [compiled.lexicon]
        if added:
            lexicon = Lexicon.for_search((entry for entry, _ in added), phone_set)
            costs = {entry.term: cost for entry, cost in added}
            arcs = [Arc(number, costs[term], _UNIGRAM) for number, term in enumerate(lexicon.terms()) if term in costs]
            shared = compiled.trees
            states, nodes = build_trees(lexicon, pack_arcs([arcs]), len(shared.nodes), len(shared.phones))
            language_model.own = LexicalTrees(states, nodes, lexicon.phones)
            language_model.lexicons.append(lexicon)
        return language_model

    def _compiled_for(self, phone_set: tuple[str, ...]) -> _Compiled:
        if phone_set not in self._compiled:
            with _COMPILING:
                if phone_set not in self._compiled:
                    self._compiled[phone_set] = self._compile(self.lexicon.with_word_ends(phone_set))
        return self._compiled[phone_set]

    def _compile(self, lexicon: Lexicon) -> _Compiled:
        worth_caching = self.published and len(self.ngram.words) >= _FEWEST_CACHED_NGRAMS
        trees = cached_trees(lexicon, self.ngram, _trees_of) if worth_caching else _trees_of(lexicon, self.ngram)
        return _Compiled(lexicon, LexicalTrees(trees.states, trees.nodes, lexicon.phones), trees.start)

    def to_arrays(self) -> Arrays:
        return self.lexicon.to_arrays() | self.ngram.to_arrays()

    @classmethod
    def from_arrays(cls, arrays: Arrays, phone_count: int) -> Self:
        lexicon = Lexicon.from_arrays(arrays, phone_count)
        return cls(lexicon, Ngram.from_arrays(arrays, lexicon.term_count), published=True)


def _trees_of(lexicon: Lexicon, ngram: Ngram) -> NgramTrees:
    """Make a state, with its tree, of each n-gram that is the history of another."""
    ngram = replace(ngram)  # a copy, so that the links it caches are freed afterwards
    is_history = np.diff(ngram.first_children) > 0
    is_history[_UNIGRAM] = True
    histories = np.flatnonzero(is_history).astype(np.int32)
    after = _destinations(ngram, is_history)

    starts = np.append(ngram.first_children[histories], np.int32(len(is_history)))
    states, nodes = build_trees(lexicon, Arcs(starts, ngram.words, ngram.costs + after.backoff_costs, after.states))
    shorter = ngram.suffixes[histories]
    states["backoff"] = after.states[shorter]
    states["backoff_cost"] = ngram.backoffs[histories] + after.backoff_costs[shorter]
    states["backoff"][_UNIGRAM] = len(states)  # to the added words, if there are any
    states["backoff_cost"][_UNIGRAM] = 0
    first_nodes = [0, *(order.start for order in ngram.orders())]
    states["level"] = np.searchsorted(first_nodes, histories, "right")  # 1 for no history; added words have 0
    states["final_cost"], _ = ngram.follow(histories, np.full(len(histories), SENTENCE_END, np.int32))

    _, [start] = ngram.follow(np.array([_UNIGRAM], np.int32), np.array([SENTENCE_START], np.int32))
    return NgramTrees(states, nodes, int(after.states[start]))


def _destinations(ngram: Ngram, is_history: Flags) -> _Destinations:
    states: Ints = np.cumsum(is_history, dtype=np.int32) - np.int32(1)
    costs = np.zeros(len(states), np.float32)
    passes = 1 if ngram.leaders is None else 2  # a class's leader, too, may have to back off
    for nodes in ngram.orders():
        suffixes = ngram.suffixes[nodes]
        for _ in range(passes):
            states[nodes] = np.where(is_history[nodes], states[nodes], states[suffixes])
        costs[nodes] = np.where(is_history[nodes], 0, ngram.backoffs[nodes] + costs[suffixes])
    return _Destinations(states, costs)
