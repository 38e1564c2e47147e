"""Plain context-free rules, and rewriting them so that none is empty and every one can finish."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

Symbol = int | str  # a word's number, or a rule's name
START = "<>"
MAX_TAGS = 1000  # of one sentence; nested empty rules could otherwise double them at each level
_MOST_NULLABLE = 2  # symbols in one rule, since each doubles its variants


class Tag(NamedTuple):
    """Text that a rule gives to the result, and that nobody says."""

    text: str


class Rule(NamedTuple):
    """One alternative for a name."""

    name: str
    items: tuple[Symbol | Tag, ...]
    cost: float = 0

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return tuple(item for item in self.items if not isinstance(item, Tag))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(item for item in self.items if isinstance(item, str))


class _Derivation(NamedTuple):
    """The cheapest way to finish a name."""

    cost: float
    tags: tuple[Tag, ...]


def simplify(rules: Sequence[Rule]) -> list[Rule]:
    """Return rules for the same sentences, bar the empty one, at the same costs and with the same tags."""
    nullable = _cheapest_derivations([rule for rule in rules if rule.symbols == rule.names])
    numbers = count()
    parts = [part for rule in rules for part in _split(rule, nullable, numbers)]
    variants = [variant for part in parts for variant in _variants(part, nullable)]
    return productive([variant for variant in variants if variant.symbols])


def productive(rules: Sequence[Rule]) -> list[Rule]:
    """Drop the rules that can never finish."""
    finishing = _cheapest_derivations([Rule(rule.name, rule.names) for rule in rules])
    return [rule for rule in rules if all(name in finishing for name in rule.names)]


def _cheapest_derivations(rules: Sequence[Rule]) -> dict[str, _Derivation]:
    """Knuth's generalisation of Dijkstra's algorithm, for rules without words."""
    waits_for = [set(rule.names) for rule in rules]
    users = defaultdict(list)
    for number, names in enumerate(waits_for):
        for name in names:
            users[name].append(number)

    found: dict[str, _Derivation] = {}
    queue = sorted((rule.cost, number) for number, rule in enumerate(rules) if not waits_for[number])
    while queue:
        _, number = heapq.heappop(queue)
        name = rules[number].name
        if name in found:
            continue
        found[name] = _derivation(rules[number], found)
        for user in users[name]:
            waits_for[user].remove(name)
            if not waits_for[user]:
                heapq.heappush(queue, (_derivation(rules[user], found).cost, user))
    return found


def _derivation(rule: Rule, known: dict[str, _Derivation]) -> _Derivation:
    cost = rule.cost
    tags: list[Tag] = []
    for item in rule.items:
        if isinstance(item, Tag):
            tags.append(item)
        elif isinstance(item, str):
            cost += known[item].cost
            tags += known[item].tags
        del tags[MAX_TAGS:]
    return _Derivation(cost, tuple(tags))


def _split(rule: Rule, nullable: dict[str, _Derivation], numbers: Iterator[int]) -> Iterator[Rule]:
    """Give the start of a rule a name of its own, until few symbols of each part are nullable. `nullable` grows."""
    items: list[Symbol | Tag] = []
    nullable_count = 0
    for item in rule.items:
        if item in nullable:
            if nullable_count == _MOST_NULLABLE:
                part = Rule(f"<part {next(numbers)}>", tuple(items))
                yield part
                items = [part.name]
                nullable_count = 0
                if all(symbol in nullable for symbol in part.symbols):
                    nullable[part.name] = _derivation(part, nullable)
                    nullable_count = 1
            nullable_count += 1
        items.append(item)
    yield Rule(rule.name, tuple(items), rule.cost)


def _variants(rule: Rule, nullable: dict[str, _Derivation]) -> list[Rule]:
    """Return the rule with each nullable symbol present or absent."""
    variants = [rule]
    for place, item in reversed(list(enumerate(rule.items))):
        if isinstance(item, str) and item in nullable:
            cost, tags = nullable[item]
            variants += [
                Rule(rule.name, (*kept.items[:place], *tags, *kept.items[place + 1 :]), kept.cost + cost)
                for kept in variants
            ]
    return variants
