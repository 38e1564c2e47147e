"""A grammar as a language. Each state is a set of LR stacks, expanded when the search first reaches it."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from hmnet._util.arrays import Records
from hmnet.errors import InputError
from hmnet.grammar.glr import Parser, Parses, Path, Table
from hmnet.grammar.jsgf import parse_grammar
from hmnet.grammar.rules import START, simplify
from hmnet.lm.language_model import LanguageModel
from hmnet.lm.lexical_trees import NO_STATE, NODE, STATE, UNEXPANDED, LexicalTrees
from hmnet.lm.lexicon import Lexicon
from hmnet.lm.reader import Reader
from hmnet.lm.transcript import reading_arcs
from hmnet.lm.tree_building import Arc, build_trees, pack_arcs
from hmnet.text.terms import Entry, Term

_MAX_STATES = 20_000  # kept from one segment to the next
_MOST_IDLE = 2


@dataclass(frozen=True)
class Grammar:
    """What streams with the same grammar share. A word is one written form, with a term for each of its readings."""

    table: Table
    lexicon: Lexicon
    terms: list[list[int]]  # of each word
    idle: deque["GrammarModel"] = field(default_factory=lambda: deque(maxlen=_MOST_IDLE))

    def language_model(self, phone_set: Sequence[str]) -> "GrammarModel":
        """Return one that an earlier request has finished with, and expanded, or else a new one."""
        try:
            return self.idle.pop()
        except IndexError:
            return GrammarModel(self, phone_set)

    @classmethod
    def compile(cls, text: str, reader: Reader, separator: str, phone_set: Sequence[str]) -> Self:
        numbers: dict[Term, int] = {}
        variants: list[list[Entry]] = []

        def number_words(phrase: str) -> list[int]:
            found = reader.words(phrase + separator)
            for entries in found:
                if numbers.setdefault(entries[0].term, len(variants)) == len(variants):
                    variants.append(entries)
            return [numbers[entries[0].term] for entries in found]

        rules = simplify(parse_grammar(text, number_words))
        if not any(rule.name == START for rule in rules):
            raise InputError("the grammar allows no sentence")
        lexicon = Lexicon.for_search((entry for entries in variants for entry in entries), phone_set)
        return cls(Table(rules), lexicon, lexicon.term_numbers(variants))


class GrammarModel(LanguageModel):
    closed = True

    def __init__(self, grammar: Grammar, phone_set: Sequence[str]) -> None:
        super().__init__(phone_set)
        self._grammar, self.lexicons = grammar, [grammar.lexicon]
        self._parses: list[Parses] = []
        self.restart()

    def restart(self) -> None:
        if not 0 < len(self._parses) <= _MAX_STATES:
            self._parser, self._parses, self._node_count = Parser(self._grammar.table), [], 0
            self._numbers: dict[frozenset[tuple[int, float]], int] = {}
            self.own = LexicalTrees(_unexpanded(64), np.zeros(256, NODE), self._grammar.lexicon.phones)
            self._state(self._parser.start)

    def release(self) -> None:
        self._grammar.idle.append(self)

    def expand(self, states: Iterable[int]) -> None:
        wanted = [state for state in dict.fromkeys(states) if self.own.states[state]["children"] == UNEXPANDED]
        steps = [self._parser.step(self._parses[state]) for state in wanted]
        arcs = [
            [arc for word, parses in following.items() for arc in self._arcs(word, parses)] for following, _ in steps
        ]
        planted, nodes = build_trees(self._grammar.lexicon, pack_arcs(arcs), self._node_count)
        planted["final_cost"] = [whole.cost for _, whole in steps]
        all_states, all_nodes, stop = self.own.states, self.own.nodes, self._node_count + len(nodes)
        if len(all_states) < len(self._parses):
            all_states = np.concatenate([all_states, _unexpanded(len(self._parses))])
        if len(all_nodes) < stop:
            all_nodes = np.concatenate([all_nodes, np.zeros(stop, NODE)])
        all_states[wanted], all_nodes[self._node_count : stop] = planted, nodes
        self.own, self._node_count = LexicalTrees(all_states, all_nodes, self.own.phones), stop

    def meaning(self, labels: Sequence[int]) -> tuple[str | None, list[str]]:
        """Return the public rule that a recognised sentence matches, and its tags in order."""
        parses = self._parser.start
        for label in labels:
            term, heard = self._grammar.lexicon.entry_terms[self._grammar.lexicon.entry_at(label)], dict[int, Path]()
            for word, after in self._parser.step(parses)[0].items():
                heard |= after if term in self._grammar.terms[word] else {}
            parses = heard
        rule, *tags = (self._parser.step(parses)[1].tags or [("",)])[0]
        return rule or None, tags

    def _arcs(self, word: int, parses: Parses) -> list[Arc]:
        """The cheapest parse pays now; the others keep what they owe beyond it."""
        least = min(path.cost for path in parses.values())
        state = self._state({stack: Path(path.cost - least, ((),) * len(path.tags)) for stack, path in parses.items()})
        return reading_arcs(self._grammar.terms[word], least, state)

    def _state(self, parses: Parses) -> int:
        key = frozenset((stack, round(path.cost, 2)) for stack, path in parses.items())
        if self._numbers.setdefault(key, len(self._parses)) == len(self._parses):
            self._parses.append(parses)
        return self._numbers[key]


def _unexpanded(count: int) -> Records:
    states = np.zeros(count, STATE)
    states["children"], states["backoff"] = UNEXPANDED, NO_STATE
    return states
