"""Removing left recursion by the left-corner transform, so that rules can be expanded from the top down.

Only names that are left-recursive are rewritten, as in Moore, "Removing left recursion from context-free grammars"
(2000). The rules have no tags, and none is empty.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from hmnet.errors import LimitError
from hmnet.grammar.rules import Rule, Symbol, productive

MAX_CYCLE = 100  # names that can all begin with each other
MAX_ADDED_SYMBOLS = 500_000

NameGraph = Mapping[str, Sequence[str]]


def without_left_recursion(rules: Sequence[Rule]) -> list[Rule]:
    by_name = defaultdict(list)
    for rule in rules:
        by_name[rule.name].append(rule)

    corners = left_corners(rules)
    # A name that begins only with itself makes two rules of each, with one more symbol. Cycles make many more.
    room = 3 * sum(len(rule.items) for rule in rules) + MAX_ADDED_SYMBOLS
    rewritten: list[Rule] = []
    for names in _strong_components(corners):
        own = [rule for name in names for rule in by_name[name]]
        if len(names) == 1 and names[0] not in corners[names[0]]:
            rewritten += own
            continue
        for rule in _transform(own):
            rewritten.append(rule)
            room -= len(rule.items)
            if room < 0 or len(names) > MAX_CYCLE:
                raise LimitError(f"the grammar is too costly to search: {len(names)} rules can begin with each other")
    return productive(rewritten)


def left_corners(rules: Iterable[Rule]) -> dict[str, list[str]]:
    """Return, for each name, the names that its rules begin with."""
    corners: dict[str, dict[str, None]] = defaultdict(dict)
    for rule in rules:
        own = corners[rule.name]
        if isinstance(first := rule.symbols[0], str):
            own[first] = None
    return {name: list(own) for name, own in corners.items()}


def top_down_order(corners: NameGraph) -> list[str]:
    """Return the names, each before those that it can begin with, if there is no cycle among them."""
    return _postorder(corners, corners, set())[::-1]


def _transform(rules: Sequence[Rule]) -> Iterator[Rule]:
    """Rewrite the rules of names that can all begin with each other.

    The new name "goal after corner" derives what is left of the goal, once the corner has been read at its start.
    """
    names = dict.fromkeys(rule.name for rule in rules)
    by_corner = defaultdict(list)
    for rule in rules:
        by_corner[rule.items[0]].append(rule)
    seeds = [rule for rule in rules if rule.items[0] not in names]
    unit_rules = {name: [rule for rule in by_corner[name] if len(rule.items) == 1] for name in names}
    longer_rules = {name: [rule for rule in by_corner[name] if len(rule.items) > 1] for name in names}
    ancestors: dict[str, dict[str, float]] = {}

    def ancestors_of(name: str) -> dict[str, float]:
        if name not in ancestors:
            ancestors[name] = _unit_ancestors(name, unit_rules)
        return ancestors[name]

    def reading(name: str, symbols: tuple[Symbol, ...], cost: float, finished: str, goal: str) -> Iterator[Rule]:
        """The symbols finish a name. More of the goal follows them, or else that name is all of the goal."""
        yield Rule(name, (*symbols, f"{goal} after {finished}"), cost)
        if goal in ancestors_of(finished):
            yield Rule(name, symbols, cost + ancestors_of(finished)[goal])

    for goal in names:
        for seed in seeds:
            yield from reading(goal, seed.symbols, seed.cost, seed.name, goal)
        for corner in names:
            for ancestor, cost in ancestors_of(corner).items():
                for rule in longer_rules[ancestor]:
                    yield from reading(f"{goal} after {corner}", rule.symbols[1:], cost + rule.cost, rule.name, goal)


def _unit_ancestors(name: str, unit_rules: Mapping[str, Sequence[Rule]]) -> dict[str, float]:
    """Return the names that can derive this one and nothing more, itself included, each with its least cost."""
    found: dict[str, float] = {}
    queue = [(0.0, name)]
    while queue:
        cost, ancestor = heapq.heappop(queue)
        if ancestor not in found:
            found[ancestor] = cost
            for rule in unit_rules[ancestor]:
                heapq.heappush(queue, (cost + rule.cost, rule.name))
    return found


def _strong_components(graph: NameGraph) -> Iterator[list[str]]:
    """Yield the groups of names that can all reach each other (Kosaraju's algorithm)."""
    reverse: dict[str, list[str]] = {name: [] for name in graph}
    for name, targets in graph.items():
        for target in targets:
            reverse[target].append(name)
    visited: set[str] = set()
    for name in top_down_order(graph):
        if name not in visited:
            yield _postorder(reverse, [name], visited)


def _postorder(graph: NameGraph, roots: Iterable[str], visited: set[str]) -> list[str]:
    """Search depth first, without recursion, and return the newly visited names as they are finished."""
    order = []
    stack = [("", iter(roots))]
    while stack:
        name, targets = stack[-1]
        target = next((target for target in targets if target not in visited), None)
        if target is None:
            order.append(name)
            stack.pop()
        else:
            visited.add(target)
            stack.append((target, iter(graph[target])))
    return order[:-1]
