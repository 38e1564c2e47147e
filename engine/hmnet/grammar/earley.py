"""The cheapest parse of a recognised sentence, and so its tags, by Earley's algorithm."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, islice
from typing import NamedTuple

from hmnet.grammar.left_recursion import left_corners
from hmnet.grammar.rules import MAX_TAGS, START, Rule, Symbol, Tag


class _Item(NamedTuple):
    """A rule that has been read in part, with back-pointers to how."""

    rule: int
    dot: int  # how many of its symbols have been read
    origin: int  # the word at which it began
    cost: float
    previous: "_Item | None"  # the same rule, one symbol earlier
    child: "_Item | None"  # the finished rule that the last symbol stands for; None for a word


class _Column(NamedTuple):
    """What may come at one place in the sentence."""

    place: int
    waiting: Mapping[Symbol, Sequence[_Item]]  # by their next symbol
    predicted: set[str]  # the names that may begin here


class Parse(NamedTuple):
    """A sentence's cost in a grammar, and its tags in order."""

    cost: float
    tags: list[str]


class Parser:
    """Parses with simplified rules. Of equally cheap alternatives, the first written wins."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._symbols = [rule.symbols for rule in rules]
        self._corners = left_corners(rules)
        self._beginning_with: dict[Symbol, list[int]] = {}
        for number, symbols in enumerate(self._symbols):
            self._beginning_with.setdefault(symbols[0], []).append(number)

    def parse(self, sentence: Iterable[Mapping[int, float]]) -> Parse | None:
        """Each place in the sentence has the words that it may be, with their costs."""
        columns = [_Column(0, {}, self._predict([START]))]
        whole = None
        for words in sentence:
            column, whole = self._read(columns, words)
            columns.append(column)
        if whole is None:
            return None
        return Parse(whole.cost, list(islice(self._tags(whole), MAX_TAGS)))

    def _read(self, columns: Sequence[_Column], words: Mapping[int, float]) -> tuple[_Column, _Item | None]:
        """Return the next column, and the best parse that ends the sentence there."""
        agenda: list[tuple[int, float, int, int, _Item]] = []
        order = count()

        def push(items: Iterable[_Item]) -> None:
            for item in items:  # shorter spans first, then cheaper ones, so that the first of its kind is the best
                heapq.heappush(agenda, (-item.origin, item.cost, item.rule, next(order), item))

        for word, cost in words.items():
            push(self._advanced(columns[-1], word, cost, None))
        waiting = defaultdict(list)
        unfinished = set()
        finished: dict[tuple[str, int], _Item] = {}
        while agenda:
            item = heapq.heappop(agenda)[-1]
            name = self._rules[item.rule].name
            symbols = self._symbols[item.rule]
            if item.dot < len(symbols):
                if (item.rule, item.dot, item.origin) not in unfinished:
                    unfinished.add((item.rule, item.dot, item.origin))
                    waiting[symbols[item.dot]].append(item)
            elif (name, item.origin) not in finished:
                finished[name, item.origin] = item
                push(self._advanced(columns[item.origin], name, item.cost, item))
        predicted = self._predict(symbol for symbol in waiting if isinstance(symbol, str))
        return _Column(len(columns), waiting, predicted), finished.get((START, 0))

    def _advanced(self, column: _Column, symbol: Symbol, cost: float, child: _Item | None) -> Iterator[_Item]:
        """Yield the items that a symbol continues or begins, if it starts at this column."""
        for item in column.waiting.get(symbol, ()):
            yield _Item(item.rule, item.dot + 1, item.origin, item.cost + cost, item, child)
        for number in self._beginning_with.get(symbol, ()):
            rule = self._rules[number]
            if rule.name in column.predicted:
                yield _Item(number, 1, column.place, rule.cost + cost, None, child)

    def _predict(self, names: Iterable[str]) -> set[str]:
        predicted = set()
        stack = list(names)
        while stack:
            name = stack.pop()
            if name not in predicted:
                predicted.add(name)
                stack += self._corners.get(name, ())
        return predicted

    def _tags(self, whole: _Item) -> Iterator[str]:
        """Walk the parse tree from left to right, without recursion: it can be as deep as the grammar is long."""
        stack: list[_Item | Tag] = [whole]
        while stack:
            top = stack.pop()
            if isinstance(top, Tag):
                yield top.text
                continue
            item: _Item | None = top
            for part in reversed(self._rules[top.rule].items):
                if isinstance(part, Tag):
                    stack.append(part)
                elif item is not None:
                    if item.child is not None:
                        stack.append(item.child)
                    item = item.previous
