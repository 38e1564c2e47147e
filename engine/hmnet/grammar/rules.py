"""Plain context-free rules, with none that is empty and none that can never finish."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

Symbol = int | str  # a word's number, or a rule's name
START = "<>"
MAX_TAGS = 1000  # of one sentence; nested empty rules could otherwise double them at each level


class Tag(NamedTuple):
    text: str


Derivations = dict[str, tuple[float, tuple[Tag, ...]]]


class Rule(NamedTuple):
    name: str
    items: tuple[Symbol | Tag, ...]
    cost: float = 0

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return tuple(item for item in self.items if not isinstance(item, Tag))


def simplify(rules: Sequence[Rule]) -> list[Rule]:
    """Rewrite rules for the parser. Without empty rules, reducing never deepens a stack, so it always ends."""
    empties = _cheapest_derivations([rule for rule in rules if all(isinstance(s, str) for s in rule.symbols)])
    rules = [
        variant for rule in _split_at_empties(rules, empties) for variant in _variants(rule, empties) if variant.symbols
    ]
    finishing = _cheapest_derivations([Rule(rule.name, rule.symbols) for rule in rules])
    return [rule for rule in rules if all(isinstance(symbol, int) or symbol in finishing for symbol in rule.symbols)]


def _cheapest_derivations(rules: Sequence[Rule]) -> Derivations:
    """Return the cost and tags of the cheapest way to finish each name that can be (Knuth's algorithm)."""
    found: Derivations = {}
    waiting = [{symbol for symbol in rule.symbols if isinstance(symbol, str)} for rule in rules]
    users = defaultdict(list)
    for number, names in enumerate(waiting):
        for name in names:
            users[name].append(number)
    queue = sorted((rule.cost, number) for number, rule in enumerate(rules) if not waiting[number])
    while queue:
        cost, number = heapq.heappop(queue)
        name, items, _ = rules[number]
        if name not in found:
            parts = (
                (item,) if isinstance(item, Tag) else found[item][1] if isinstance(item, str) else () for item in items
            )
            found[name] = cost, tuple(tag for part in parts for tag in part)[:MAX_TAGS]
            for user in users[name]:
                waiting[user].remove(name)
                if not waiting[user]:
                    below = sum(found[symbol][0] for symbol in rules[user].symbols if isinstance(symbol, str))
                    heapq.heappush(queue, (rules[user].cost + below, user))
    return found


def _split_at_empties(rules: Sequence[Rule], empties: Derivations) -> list[Rule]:
    """Leave at most two optional symbols in a rule, since each doubles its variants. New names join `empties`."""
    split, numbers = [], count()
    for rule in rules:
        items: list[Symbol | Tag] = []
        optional = 0
        for item in rule.items:
            if item in empties and (optional := optional + 1) > 2:
                head = Rule(f"<part {next(numbers)}>", tuple(items))
                if all(symbol in empties for symbol in head.symbols):
                    nothing = min(_variants(head, empties), key=lambda variant: len(variant.symbols))
                    empties[head.name] = nothing.cost, tuple(tag for tag in nothing.items if isinstance(tag, Tag))
                split.append(head)
                items, optional = [head.name], 1 + (head.name in empties)
            items.append(item)
        split.append(rule._replace(items=tuple(items)))
    return split


def _variants(rule: Rule, empties: Derivations) -> list[Rule]:
    """Return the rule with each optional symbol present or absent."""
    variants = [rule]
    for place, item in reversed(list(enumerate(rule.items))):
        if isinstance(item, str) and item in empties:
            cost, tags = empties[item]
            variants += [
                Rule(rule.name, (*v.items[:place], *tags, *v.items[place + 1 :]), v.cost + cost) for v in variants
            ]
    return variants
