"""A lexicon and an n-gram, compiled into the lexical trees that all requests share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from hmnet._util.arrays import Arrays, Ints
from hmnet.lm.language_model import LanguageModel, pack_arcs
from hmnet.lm.lexical_trees import Arcs, LexicalTrees, build_trees
from hmnet.lm.lexicon import SENTENCE_END, SENTENCE_START, Lexicon
from hmnet.lm.ngram import Ngram
from hmnet.text.terms import Entry


@dataclass(frozen=True)
class DecodingNetwork:
    """A lexicon with an n-gram over its terms."""

    lexicon: Lexicon
    ngram: Ngram

    def language_model(self, phone_set: Sequence[str], added: Sequence[tuple[Entry, float]] = ()) -> LanguageModel:
        """Return the n-gram as a language. `added` words, each with its cost, are found by backing off once more."""
        if (key := tuple(phone_set)) not in self._compiled:
            self._compiled[key] = self._compile(self.lexicon.with_word_ends(phone_set))
        searched, forest, start = self._compiled[key]
        language = LanguageModel(phone_set, start)
        language.shared, language.lexicons = forest, [searched]
        if added:
            lexicon = Lexicon.build((entry for entry, _ in added), phone_set).with_word_ends(phone_set)
            costs = {entry.term: cost for entry, cost in added}
            arcs = [(number, costs[term], 0) for number, term in enumerate(lexicon.terms()) if term in costs]
            states, nodes = build_trees(lexicon, pack_arcs([arcs]), len(forest.nodes), len(forest.phones))
            language.own = LexicalTrees(states, nodes, lexicon.phones)
            language.lexicons.append(lexicon)
        return language

    @cached_property
    def _compiled(self) -> dict[tuple[str, ...], tuple[Lexicon, LexicalTrees, int]]:
        """By phone set, because the models that share a vocabulary may differ in their word ends."""
        return {}

    def _compile(self, lexicon: Lexicon) -> tuple[Lexicon, LexicalTrees, int]:
        ngram = replace(self.ngram)  # a copy, so that the links it caches are freed afterwards
        is_history = np.diff(ngram.first_children) > 0
        is_history[0] = True
        histories = np.flatnonzero(is_history).astype(np.int32)
        # An n-gram that nothing extends backs off at once, to its longest suffix that is a history.
        targets: Ints = np.cumsum(is_history, dtype=np.int32) - np.int32(1)
        tolls, levels = np.zeros(len(targets), np.float32), np.ones(len(targets), np.int8)
        for order, nodes in enumerate(ngram.orders(), 2):
            suffixes, extended = ngram.suffixes[nodes], is_history[nodes]
            for _ in range(1 + (ngram.leaders is not None)):  # a class's leader, too, may have to back off
                targets[nodes] = np.where(extended, targets[nodes], targets[suffixes])
            tolls[nodes] = np.where(extended, 0, ngram.backoffs[nodes] + tolls[suffixes])
            levels[nodes] = order
        starts = np.append(ngram.first_children[histories], np.int32(len(targets)))
        states, trees = build_trees(lexicon, Arcs(starts, ngram.words, ngram.costs + tolls, targets))
        shorter = ngram.suffixes[histories]
        states["backoff"], states["backoff_cost"] = targets[shorter], ngram.backoffs[histories] + tolls[shorter]
        states["backoff"][0], states["backoff_cost"][0] = len(states), 0  # to the added words, if there are any
        states["level"] = levels[histories]
        states["final_cost"] = ngram.follow(histories, np.full(len(histories), SENTENCE_END, np.int32))[0]
        start = ngram.follow(np.zeros(1, np.int32), np.full(1, SENTENCE_START, np.int32))[1][0]
        return lexicon, LexicalTrees(states, trees, lexicon.phones), int(targets[start])

    def to_arrays(self) -> Arrays:
        return self.lexicon.to_arrays() | self.ngram.to_arrays()

    @classmethod
    def from_arrays(cls, arrays: Arrays, phone_count: int) -> Self:
        lexicon = Lexicon.from_arrays(arrays, phone_count)
        return cls(lexicon, Ngram.from_arrays(arrays, lexicon.term_count))
