"""A generalised LR parser over LR(0) states that are built as they are first needed."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from hmnet.grammar.rules import MAX_TAGS, START, Rule, Symbol, Tag

_MAX_STACKS = 200  # an ambiguous grammar can have exponentially many; the cheapest and shallowest are kept
Item = tuple[int, int]  # a rule, and how many of its symbols have been seen
Tags = tuple[str, ...]


class Path(NamedTuple):
    cost: float
    tags: tuple[Tags, ...]  # of each symbol on the stack


Parses = dict[int, Path]  # by stack


class Table:
    """What all parsers of a grammar share."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules, self.symbols = rules, [rule.symbols for rule in rules]
        self.by_name: dict[str, list[int]] = defaultdict(list)
        for number, rule in enumerate(rules):
            self.by_name[rule.name].append(number)


class _State(NamedTuple):
    advanced: dict[Symbol, frozenset[Item]]
    complete: list[int]


class Parser:
    """Stacks are interned: each is a number, with an LR state on top and another stack below."""

    def __init__(self, table: Table) -> None:
        self._table, self._states = table, dict[frozenset[Item], _State]()
        self._stacks = [(self._state(frozenset((rule, 0) for rule in table.by_name[START])), 0)]
        self._numbers: dict[tuple[int, Symbol], int] = {}
        self.start: Parses = {0: Path(0, ())}

    def step(self, parses: Parses) -> tuple[dict[int, Parses], Path]:
        """Make every possible reduction. Return the parses after each word that may follow, and the best whole one."""
        following: dict[int, Parses] = defaultdict(dict)
        whole, done = Path(math.inf, ()), set[int]()
        queue = sorted((path, stack) for stack, path in parses.items())
        while queue and len(done) < 20 * _MAX_STACKS:
            path, stack = heapq.heappop(queue)
            if stack in done:
                continue
            done.add(stack)
            state = self._stacks[stack][0]
            for symbol in state.advanced:
                if isinstance(symbol, int) and len(following[symbol]) < _MAX_STACKS:
                    following[symbol][self._push(stack, symbol)] = Path(path.cost, (*path.tags, ()))
            for number in state.complete:
                rule, below = self._table.rules[number], stack
                for _ in self._table.symbols[number]:
                    below = self._stacks[below][1]
                reduced = _reduce(rule, len(self._table.symbols[number]), path)
                if rule.name == START:
                    whole = min(whole, reduced)
                else:
                    heapq.heappush(queue, (reduced, self._push(below, rule.name)))
        return following, whole

    def _push(self, stack: int, symbol: Symbol) -> int:
        if (stack, symbol) not in self._numbers:
            self._numbers[stack, symbol] = len(self._stacks)
            self._stacks.append((self._state(self._stacks[stack][0].advanced[symbol]), stack))
        return self._numbers[stack, symbol]

    def _state(self, kernel: frozenset[Item]) -> _State:
        if kernel not in self._states:
            advanced: dict[Symbol, list[Item]] = defaultdict(list)
            items, complete = sorted(kernel), []
            for rule, seen in items:  # grows as names are opened
                symbols = self._table.symbols[rule]
                if seen == len(symbols):
                    complete.append(rule)
                    continue
                if isinstance(symbol := symbols[seen], str) and symbol not in advanced:
                    items += [(opened, 0) for opened in self._table.by_name[symbol]]
                advanced[symbol].append((rule, seen + 1))
            self._states[kernel] = _State({symbol: frozenset(items) for symbol, items in advanced.items()}, complete)
        return self._states[kernel]


def _reduce(rule: Rule, length: int, path: Path) -> Path:
    children = iter(path.tags[-length:])
    tags = tuple(tag for item in rule.items for tag in ((item.text,) if isinstance(item, Tag) else next(children)))
    return Path(path.cost + rule.cost, (*path.tags[:-length], tags[:MAX_TAGS]))
