"""A grammar as a deterministic weighted automaton, whose states are built when they are first needed.

A state says what may still be said, and nothing about what has been. It is a set of items, each the rest of a rule
and the state to return to after it: a graph-structured stack. Equal sets are one state. A rule that ends in a name
hands on its own return state, so right recursion and repetition make a loop, and only centre recursion goes deeper.
No parse is ever dropped.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from hmnet.errors import LimitError
from hmnet.grammar.left_recursion import left_corners, top_down_order, without_left_recursion
from hmnet.grammar.rules import START, Rule, Symbol

MAX_WORK = 1_000_000  # items handled in one segment: a few seconds, and about 100 MB
_STATE_WORK = 4  # a new state takes as much time and memory as this many items
_COST_DIGITS = 4  # costs that agree this far are equal
_MERGING_ROUNDS = 8  # each finds equal rules one level further up; those that it misses only cost time

_EMPTY = 0  # the suffix with no symbols

# Plain tuples, because there are many. An item is a suffix of a rule and the state to return to after it.
Item = tuple[int, int]
Items = dict[Item, float]  # each with its cost
_FrozenItems = tuple[tuple[Item, float], ...]
_SENTENCE_END: Item = (_EMPTY, -1)


class Transition(NamedTuple):
    """Where a word leads, and at what cost."""

    cost: float
    target: int


class RuleTable:
    """A grammar's rules without tags or left recursion. Rules that end alike share their suffixes."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        """Take simplified rules."""
        rules = without_left_recursion(_merge_equal_names(rules))
        self.ranks = {name: rank for rank, name in enumerate(top_down_order(left_corners(rules)))}
        self.suffixes: list[tuple[Symbol, int]] = [("", _EMPTY)]  # a first symbol, and the suffix after it
        self.bodies: dict[str, list[tuple[int, float]]] = defaultdict(list)  # a suffix and its cost
        numbers: dict[tuple[Symbol, int], int] = {}
        for rule in [*rules, Rule("", (START,))]:
            suffix = _EMPTY
            for symbol in reversed(rule.symbols):
                longer = (symbol, suffix)
                if longer not in numbers:
                    numbers[longer] = len(self.suffixes)
                    self.suffixes.append(longer)
                suffix = numbers[longer]
            self.bodies[rule.name].append((suffix, rule.cost))
        self.sentence = numbers[START, _EMPTY]


class Automaton:
    """The states of a grammar that one search has met so far."""

    def __init__(self, table: RuleTable) -> None:
        self._table = table
        self.work = 0
        self._work_limit = MAX_WORK
        self._states: list[_FrozenItems] = []
        self._numbers: dict[_FrozenItems, int] = {}
        end = self._transition_to({_SENTENCE_END: 0}).target
        self.start = self._transition_to({(table.sentence, end): 0}).target

    @property
    def state_count(self) -> int:
        return len(self._states)

    def renew_work_limit(self) -> None:
        self._work_limit = self.work + MAX_WORK

    def final_cost(self, state: int) -> float:
        first_item, cost = self._states[state][0]  # the sentence's end is sorted first
        return cost if first_item == _SENTENCE_END else math.inf

    def transitions(self, state: int) -> dict[int, Transition]:
        """Return the words that may follow a state."""
        table = self._table
        after: dict[Symbol, Items] = {}  # the items that are left after each symbol that can come next
        names: list[tuple[int, str]] = []  # a heap, so that a name is expanded after all that can begin with it

        def advance(suffix: int, return_state: int, cost: float) -> None:
            symbol, rest = table.suffixes[suffix]
            if symbol not in after:
                after[symbol] = {}
                if isinstance(symbol, str):
                    heapq.heappush(names, (table.ranks[symbol], symbol))
            _keep_cheaper(after[symbol], (rest, return_state), cost)

        self._charge(len(self._states[state]))
        for item, cost in self._states[state]:
            if item != _SENTENCE_END:
                advance(*item, cost)
        while names:
            _, name = heapq.heappop(names)
            cost, return_state = self._transition_to(after[name])
            self._charge(len(table.bodies[name]))
            for body, rule_cost in table.bodies[name]:
                advance(body, return_state, cost + rule_cost)
        return {word: self._transition_to(items) for word, items in after.items() if isinstance(word, int)}

    def _transition_to(self, items: Items) -> Transition:
        """Return the state of these items. The cheapest is paid for now; the others keep what they owe beyond it."""
        self._charge(len(items))
        least = min(items.values())
        key = _frozen(items, least)
        if key not in self._numbers:
            self._numbers[key] = self._state_of(key)
        return Transition(least, self._numbers[key])

    def _state_of(self, items: _FrozenItems) -> int:
        """Replace each finished rule by the items of its return state, and number the result."""
        self._charge(_STATE_WORK)
        unfinished: Items = {}
        for item, cost in items:
            suffix, return_state = item
            if suffix != _EMPTY or item == _SENTENCE_END:
                _keep_cheaper(unfinished, item, cost)
                continue
            if len(items) == 1:
                return return_state
            self._charge(len(self._states[return_state]))
            for outer_item, outer_cost in self._states[return_state]:
                _keep_cheaper(unfinished, outer_item, cost + outer_cost)

        key = _frozen(unfinished, 0)
        if key == items:
            key = items  # one copy in memory
        if key not in self._numbers:
            self._numbers[key] = len(self._states)
            self._states.append(key)
        return self._numbers[key]

    def _charge(self, work: int) -> None:
        self.work += work
        if self.work > self._work_limit:
            raise LimitError(
                "the grammar is too costly to search: too many different sentence endings stay open at once. "
                "Use * or + for lists, and fewer alternatives around recursive or shared rules"
            )


def _keep_cheaper(items: Items, item: Item, cost: float) -> None:
    if cost < items.get(item, math.inf):
        items[item] = cost


def _frozen(items: Items, paid: float) -> _FrozenItems:
    return tuple(sorted([(item, round(cost - paid, _COST_DIGITS)) for item, cost in items.items()]))


def _merge_equal_names(rules: Sequence[Rule]) -> list[Rule]:
    """Drop the tags, and keep one of the names that then have the same rules, such as a group written many times."""
    merged = [Rule(rule.name, rule.symbols, rule.cost) for rule in rules]
    for _ in range(_MERGING_ROUNDS):
        definitions = defaultdict(set)
        for rule in merged:
            symbols = tuple("itself" if symbol == rule.name else symbol for symbol in rule.symbols)
            definitions[rule.name].add((symbols, rule.cost))
        definitions.pop(START)
        first_with: dict[object, str] = {}
        renamed: dict[Symbol, str] = {}
        for name, definition in definitions.items():
            if (first := first_with.setdefault(frozenset(definition), name)) != name:
                renamed[name] = first
        if not renamed:
            break
        merged = [
            Rule(rule.name, tuple(renamed.get(symbol, symbol) for symbol in rule.symbols), rule.cost)
            for rule in merged
            if rule.name not in renamed
        ]
    return merged
