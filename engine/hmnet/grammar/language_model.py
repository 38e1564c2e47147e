"""A grammar as a language model. A state gets its lexical tree when the search first reaches it."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Self

import numpy as np

from hmnet._util.arrays import Records
from hmnet.errors import InputError
from hmnet.grammar.automaton import MAX_WORK, Automaton, RuleTable
from hmnet.grammar.earley import Parser
from hmnet.grammar.jsgf import is_phrase_list, parse_grammar
from hmnet.grammar.rules import START, simplify
from hmnet.lm.language_model import LanguageModel
from hmnet.lm.lexical_trees import NO_STATE, NODE, STATE, UNEXPANDED, LexicalTrees
from hmnet.lm.lexicon import Lexicon
from hmnet.lm.reader import Reader
from hmnet.lm.transcript import reading_arcs
from hmnet.lm.tree_building import Arc, build_trees, pack_arcs
from hmnet.text.terms import Entry, Term

_MOST_WORK_KEPT = MAX_WORK // 4  # from one segment to the next
_MOST_IDLE = 2


@dataclass(frozen=True)
class Grammar:
    """What requests with the same grammar share. A word is one written form, with a term for each of its readings."""

    table: RuleTable
    parser: Parser
    lexicon: Lexicon
    terms: list[list[int]]  # of each word
    words: dict[int, dict[int, float]]  # that each term can be, with the cost of reading them so
    idle: deque["GrammarModel"] = field(default_factory=lambda: deque(maxlen=_MOST_IDLE))

    @classmethod
    def compile(cls, text: str, reader: Reader, separator: str, phone_set: Sequence[str]) -> Self:
        if is_phrase_list(text):
            text, reader = reader.with_phrase_list(text)
        numbers = _WordNumbers(reader, separator)
        rules = simplify(parse_grammar(text, numbers.read))
        if not any(rule.name == START for rule in rules):
            raise InputError("the grammar allows no sentence")
        lexicon = Lexicon.for_search(chain.from_iterable(numbers.entries), phone_set)
        terms = lexicon.term_numbers(numbers.entries)
        words: dict[int, dict[int, float]] = {}
        for word, own_terms in enumerate(terms):
            for arc in reading_arcs(own_terms, cost=0, target=NO_STATE):
                words.setdefault(arc.term, {})[word] = arc.cost
        return cls(RuleTable(rules), Parser(rules), lexicon, terms, words)

    def language_model(self, phone_set: Sequence[str]) -> "GrammarModel":
        """Return one that an earlier request has finished with, and expanded, or else a new one."""
        try:
            return self.idle.pop()
        except IndexError:
            return GrammarModel(self, phone_set)


class _WordNumbers:
    """Numbers a grammar's words as they are first met."""

    def __init__(self, reader: Reader, separator: str) -> None:
        self.entries: list[list[Entry]] = []  # the ways to say each word
        self._reader = reader
        self._separator = separator
        self._numbers: dict[Term, int] = {}
        self._phrases: dict[str, list[int]] = {}  # reading is slow, and grammars repeat themselves

    def read(self, phrase: str) -> list[int]:
        if phrase not in self._phrases:
            self._phrases[phrase] = [self._number(word) for word in self._reader.words(phrase + self._separator)]
        return self._phrases[phrase]

    def _number(self, entries: list[Entry]) -> int:
        usual = entries[0].term
        if usual not in self._numbers:
            self._numbers[usual] = len(self.entries)
            self.entries.append(entries)
        return self._numbers[usual]


class GrammarModel(LanguageModel):
    """One search's share of a grammar: the automaton's states so far, and the trees of those that it has reached."""

    closed = True

    def __init__(self, grammar: Grammar, phone_set: Sequence[str]) -> None:
        super().__init__(phone_set)
        self.lexicons = [grammar.lexicon]
        self._grammar = grammar
        self._forget_states()
        self.first_word_count = len(self._automaton.transitions(self.start))

    def restart(self) -> None:
        if self._automaton.work > _MOST_WORK_KEPT:
            self._forget_states()
        self._automaton.renew_work_limit()

    def release(self) -> None:
        self.restart()  # an idle model must not hold much memory
        self._grammar.idle.append(self)

    def expand(self, states: Iterable[int]) -> None:
        child_counts = self.own.states["children"]
        wanted = [state for state in dict.fromkeys(states) if child_counts[state] == UNEXPANDED]
        arcs = pack_arcs([self._arcs(state) for state in wanted])
        new_states, new_nodes = build_trees(self._grammar.lexicon, arcs, self._node_count)
        new_states["final_cost"] = [self._automaton.final_cost(state) for state in wanted]

        first_node = self._node_count
        self._node_count += len(new_nodes)
        self._make_room()
        self.own.states[wanted] = new_states
        self.own.nodes[first_node : self._node_count] = new_nodes

    def meaning(self, labels: Sequence[int]) -> tuple[str | None, list[str]]:
        """Return the public rule that a recognised sentence matches, and its tags in order."""
        lexicon = self._grammar.lexicon
        terms = [int(lexicon.entry_terms[lexicon.entry_at(label)]) for label in labels]
        parse = self._grammar.parser.parse(self._grammar.words[term] for term in terms)
        if parse is None:
            return None, []
        rule, *tags = parse.tags
        return rule or None, tags

    def _forget_states(self) -> None:
        self._automaton = Automaton(self._grammar.table)
        self.start = self._automaton.start
        self.own = LexicalTrees(_unexpanded(0), np.zeros(0, NODE), self._grammar.lexicon.phones)
        self._node_count = 0
        self._make_room()

    def _arcs(self, state: int) -> list[Arc]:
        arcs = []
        for word, (cost, target) in self._automaton.transitions(state).items():
            arcs += reading_arcs(self._grammar.terms[word], cost, target)
        return arcs

    def _make_room(self) -> None:
        """Arrays at least double, so that growing them takes little time in all."""
        states, nodes, phones = self.own
        if len(states) < self._automaton.state_count:
            states = np.concatenate([states, _unexpanded(self._automaton.state_count)])
        if len(nodes) < self._node_count:
            nodes = np.concatenate([nodes, np.zeros(self._node_count, NODE)])
        self.own = LexicalTrees(states, nodes, phones)


def _unexpanded(count: int) -> Records:
    states = np.zeros(count, STATE)
    states["children"] = UNEXPANDED
    states["backoff"] = NO_STATE
    return states
