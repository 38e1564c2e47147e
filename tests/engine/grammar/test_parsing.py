"""The automaton and the parser, against brute-force enumeration. Words are letters here, and nothing is spoken."""

import math
from itertools import product

import numpy as np
import pytest

from hmnet import InputError, LimitError
from hmnet.grammar import automaton as automaton_module
from hmnet.grammar.automaton import Automaton, RuleTable
from hmnet.grammar.earley import Parser
from hmnet.grammar.jsgf import parse_grammar
from hmnet.grammar.rules import START, Rule, Tag, simplify

LONGEST = 5


def letters(phrase):
    return [ord(letter) for letter in phrase]


def rules_of(jsgf):
    return simplify(parse_grammar(jsgf, letters))


def parse(rules, words):
    return Parser(rules).parse({word: 0} for word in words)


def accepted(rules, longest):
    """Return the cost of every short sentence of the automaton."""
    automaton = Automaton(RuleTable(rules))
    sentences = {}
    prefixes = [((), 0, automaton.start)]
    for words, cost, state in prefixes:
        if automaton.final_cost(state) < math.inf:
            sentences[words] = cost + automaton.final_cost(state)
        if len(words) < longest:
            for word, (step, target) in automaton.transitions(state).items():
                prefixes.append(((*words, word), cost + step, target))
    return sentences


def reachable_states(rules, most):
    automaton = Automaton(RuleTable(rules))
    states = [automaton.start]
    for state in states:
        states += {target for _, target in automaton.transitions(state).values()} - set(states)
        if len(states) > most:
            break
    return len(states)


def derivable(rules):
    """Return the least cost of each short sentence, by expanding rules until nothing changes."""
    known = {rule.name: {} for rule in rules}
    before = None
    while known != before:
        before = {name: dict(strings) for name, strings in known.items()}
        for rule in rules:
            strings = {(): rule.cost}
            for symbol in rule.symbols:
                strings = concatenated(strings, before.get(symbol, {}) if isinstance(symbol, str) else {(symbol,): 0})
            for string, cost in strings.items():
                known[rule.name][string] = min(known[rule.name].get(string, math.inf), cost)
    return {words: cost for words, cost in known[START].items() if words}


def concatenated(heads, tails):
    strings = {}
    for (head, head_cost), (tail, tail_cost) in product(heads.items(), tails.items()):
        if len(head + tail) <= LONGEST:
            strings[head + tail] = min(strings.get(head + tail, math.inf), head_cost + tail_cost)
    return strings


def random_rules(seed):
    """These have empty rules, cycles, ambiguity, and left, right, centre and hidden recursion.

    Each word is followed by a tag that names it, and each rule ends with a tag that holds its cost.
    """
    random = np.random.default_rng(seed)
    symbols = [0, 1, "A", "B", "C", "D"]
    rules = [Rule(START, ("A",)), Rule("A", (1, Tag("word 1"), Tag("cost 4")), 4)]
    for name in "AAABBBCCDD":
        items = []
        for choice in random.integers(0, len(symbols), random.integers(0, 5)):
            symbol = symbols[choice]
            items += [symbol] if isinstance(symbol, str) else [symbol, Tag(f"word {symbol}")]
        cost = int(random.integers(0, 5)) / 2
        rules.append(Rule(name, (*items, Tag(f"cost {cost}")), cost))
    return rules


@pytest.mark.parametrize("seed", range(150))
def test_the_automaton_has_exactly_the_sentences_and_costs_of_a_random_grammar(seed):
    rules = random_rules(seed)
    assert accepted(simplify(rules), LONGEST) == derivable(rules)


@pytest.mark.parametrize("seed", range(60))
def test_the_parser_gives_the_tags_of_a_cheapest_derivation(seed):
    rules = random_rules(seed)
    expected = derivable(rules)
    parser = Parser(simplify(rules))
    for length in range(1, LONGEST + 1):
        for words in product((0, 1), repeat=length):
            found = parser.parse({word: 0} for word in words)
            assert (found is not None) == (words in expected)
            if found:
                tags = [tag.split() for tag in found.tags]
                assert tuple(int(value) for kind, value in tags if kind == "word") == words
                assert sum(float(value) for kind, value in tags if kind == "cost") == found.cost == expected[words]


def test_jsgf_operators_weights_and_tags():
    rules = rules_of(
        "#JSGF V1.0;\ngrammar g; // comment\n"
        'public <s> = a {first} [b] (/1/ c | /4/ "d") <x>* /* more */;\n<x> = e+ f {x};'
    )
    assert parse(rules, letters("adeefef")) == (0, ["s", "first", "x", "x"])
    assert parse(rules, letters("abc")).cost == pytest.approx(math.log(4))
    assert parse(rules, letters("abce")) is None


def test_of_two_public_rules_that_match_the_first_wins():
    assert parse(rules_of("public <z> = a; public <b> = a;"), letters("a")).tags == ["z"]


def test_a_rule_may_be_named_after_its_grammar():
    rules = rules_of("grammar com.shop.order;\npublic <s> = <x> <order.x> <com.shop.order.x>;\n<x> = a {x};")
    assert parse(rules, letters("aaa")).tags == ["s", "x", "x", "x"]
    with pytest.raises(InputError, match=r"line 2: <other\.x> is not defined"):
        rules_of("grammar order;\npublic <s> = <other.x>;\n<x> = a;")


WORDS = [chr(0x4E00 + number) for number in range(1000)]


def test_every_one_of_many_alternatives_that_start_alike_can_be_said():
    rules = rules_of("public <s> = " + " | ".join(f"(a {{{word}}} | b) c {word} d" for word in WORDS) + ";")
    assert set(accepted(rules, 4)) == {tuple(letters(f"{first}c{word}d")) for first in "ab" for word in WORDS}
    assert parse(rules, letters(f"ac{WORDS[-1]}d")).tags == ["s", WORDS[-1]]


@pytest.mark.parametrize(
    "alternative", ["W [<s>]", "W {W} [<s> {after W}]", "W <s> | W", "W (<NULL> | c <s>)", "[<s>] W", "W <s>*"]
)
def test_a_recursive_list_is_a_small_loop(alternative):
    rules = rules_of("public <s> = " + " | ".join(alternative.replace("W", word) for word in WORDS[:100]) + ";")
    automaton = Automaton(RuleTable(rules))
    state = automaton.start
    for _ in range(10):  # whichever word is said, the search goes on in one state
        [state] = {target for _, target in automaton.transitions(state).values()}
    if "*" not in alternative:  # that one is ambiguous, and remembers how deep it may be
        assert reachable_states(rules, most=10) <= 4


def test_a_long_chain_of_rules_needs_no_recursion():
    chain = "".join(f"<r{number}> = <r{number + 1}>;" for number in range(3000))
    rules = rules_of(f"public <s> = <r0>; {chain} <r3000> = a {{end}};")
    assert accepted(rules, 2) == {(ord("a"),): 0}
    assert parse(rules, letters("a")).tags == ["s", "end"]


def test_work_is_limited_in_each_segment(monkeypatch):
    monkeypatch.setattr(automaton_module, "MAX_WORK", 20_000)
    palindromes = rules_of("public <s> = a | " + " | ".join(f"{word} <s> {word}" for word in WORDS[:30]) + ";")
    assert len(accepted(palindromes, 1)) == 1
    with pytest.raises(LimitError, match="too costly"):
        accepted(palindromes, 3)


@pytest.mark.parametrize("tail", ["b", ""])
def test_a_huge_cycle_of_left_recursion_is_refused(tail):
    cycle = "".join(f"<r{number}> = <r{(number + 1) % 3000}> {tail};" for number in range(3000))
    with pytest.raises(LimitError, match="begin with each other"):
        RuleTable(rules_of(f"public <s> = <r0>; {cycle.replace(';', ' | a;', 1)}"))
