"""What the search asks of a language: which words may follow a state, at what cost, and whether it may end."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from hmnet.arrays import Arrays, Ints, offsets_of
from hmnet.language.forest import NO_FOREST, Arcs, Forest, plant
from hmnet.language.lexicon import SENTENCE_END, SENTENCE_START, Entry, Lexicon
from hmnet.language.ngram import Ngram

Arc = tuple[int, float, int]  # term, cost, next state


class Language:
    """Two forests, numbered as one: the model's, which all streams share, and a small one for this request.

    A word's label is the place where its phones start, in the same joint numbering.
    """

    closed = False  # whether speech can fall outside it, so that nothing is certain before the end

    def __init__(self, phone_set: Sequence[str], start: int = 0) -> None:
        self.phone_set, self.start = phone_set, start
        self.shared = self.own = NO_FOREST
        self.lexicons: list[Lexicon] = []
        self._entries: dict[int, Entry] = {}

    def entry(self, label: int) -> Entry:
        if label not in self._entries:
            lexicon, place = self.lexicons[0], label
            if label >= len(lexicon.phones):
                lexicon, place = self.lexicons[1], label - len(lexicon.phones)
            if len(self._entries) > 4096:
                self._entries.clear()
            self._entries[label] = lexicon.entry(lexicon.entry_at(place), self.phone_set)
        return self._entries[label]

    def final_cost(self, state: int) -> float:
        shared = len(self.shared.states)
        return float(
            self.shared.states["final_cost"][state] if state < shared else self.own.states["final_cost"][state - shared]
        )

    def meaning(self, labels: Sequence[int]) -> tuple[str | None, list[str] | None]:
        """Return the rule that a sentence matches and its tags, if the language has such things."""
        return None, None

    def expand(self, states: Iterable[int]) -> None:
        """Give UNEXPANDED states their trees. Only languages with unboundedly many states have any."""
        raise NotImplementedError

    def restart(self) -> None:
        """Forget what `expand` has built, if it has grown large. The search calls this between segments."""

    def release(self) -> None:
        """Say that nothing uses this any longer, so that another request may."""


def pack_arcs(following: Sequence[Sequence[Arc]]) -> Arcs:
    table = np.array([arc for arcs in following for arc in arcs], np.float64).reshape(-1, 3)
    terms, costs, targets = table[:, 0].astype(np.int32), table[:, 1].astype(np.float32), table[:, 2].astype(np.int32)
    return Arcs(offsets_of([len(arcs) for arcs in following]), terms, costs, targets)


@dataclass(frozen=True)
class Vocabulary:
    """A lexicon with an n-gram over its terms."""

    lexicon: Lexicon
    ngram: Ngram

    def language(self, phone_set: Sequence[str], added: Sequence[tuple[Entry, float]] = ()) -> Language:
        """Return the n-gram as a language. `added` words, each with its cost, are found by backing off once more."""
        if (key := tuple(phone_set)) not in self._compiled:
            self._compiled[key] = self._compile(self.lexicon.with_word_ends(phone_set))
        searched, forest, start = self._compiled[key]
        language = Language(phone_set, start)
        language.shared, language.lexicons = forest, [searched]
        if added:
            lexicon = Lexicon.build((entry for entry, _ in added), phone_set).with_word_ends(phone_set)
            costs = {entry.term: cost for entry, cost in added}
            arcs = [(number, costs[term], 0) for number, term in enumerate(lexicon.terms()) if term in costs]
            states, nodes = plant(lexicon, pack_arcs([arcs]), len(forest.nodes), len(forest.phones))
            language.own = Forest(states, nodes, lexicon.phones)
            language.lexicons.append(lexicon)
        return language

    @cached_property
    def _compiled(self) -> dict[tuple[str, ...], tuple[Lexicon, Forest, int]]:
        """By phone set, because the models that share a vocabulary may differ in their word ends."""
        return {}

    def _compile(self, lexicon: Lexicon) -> tuple[Lexicon, Forest, int]:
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
        states, trees = plant(lexicon, Arcs(starts, ngram.words, ngram.costs + tolls, targets))
        shorter = ngram.suffixes[histories]
        states["backoff"], states["backoff_cost"] = targets[shorter], ngram.backoffs[histories] + tolls[shorter]
        states["backoff"][0], states["backoff_cost"][0] = len(states), 0  # to the added words, if there are any
        states["level"] = levels[histories]
        states["final_cost"] = ngram.follow(histories, np.full(len(histories), SENTENCE_END, np.int32))[0]
        start = ngram.follow(np.zeros(1, np.int32), np.full(1, SENTENCE_START, np.int32))[1][0]
        return lexicon, Forest(states, trees, lexicon.phones), int(targets[start])

    def to_arrays(self) -> Arrays:
        return self.lexicon.to_arrays() | self.ngram.to_arrays()

    @classmethod
    def from_arrays(cls, arrays: Arrays, phone_count: int) -> Self:
        lexicon = Lexicon.from_arrays(arrays, phone_count)
        return cls(lexicon, Ngram.from_arrays(arrays, lexicon.term_count))
