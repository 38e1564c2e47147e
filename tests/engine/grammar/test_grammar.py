import math
from itertools import product

import numpy as np
import pytest

from hmnet import InputError, LimitError, Partial
from hmnet.grammar.glr import Parser, Table
from hmnet.grammar.jsgf import parse_grammar
from hmnet.grammar.rules import START, Rule, simplify
from hmnet.grammar.shipped import SHIPPED
from hmnet.options import Options
from hmnet.pipeline.task import Task
from synthetic import HOTEL, RATE, THANKS, WEATHER, say


def parse(rules, words):
    parser = Parser(Table(simplify(rules)))
    parses = parser.start
    for word in words:
        parses = parser.step(parses)[0].get(word, {})
    return parser.step(parses)[1]


def letters(phrase):
    return [ord(letter) for letter in phrase]


def derivable(rules, longest):
    """Return the least cost of each short sentence, by expanding rules until nothing changes."""
    known, before = {rule.name: {} for rule in rules}, None
    while known != before:
        before = {name: dict(strings) for name, strings in known.items()}
        for name, items, cost in rules:
            for parts in product(*(before.get(i, {}).items() if isinstance(i, str) else [((i,), 0)] for i in items)):
                if len(string := tuple(word for words, _ in parts for word in words)) <= longest:
                    known[name][string] = min(known[name].get(string, math.inf), cost + sum(c for _, c in parts))
    return known[START]


@pytest.mark.parametrize("seed", range(40))
def test_the_parser_accepts_exactly_what_a_random_grammar_derives(seed):
    """These have empty rules, cycles, ambiguity, and left, right, centre and hidden recursion."""
    random, symbols = np.random.default_rng(seed), [0, 1, "A", "B", "C"]
    bodies = [tuple(symbols[n] for n in random.integers(0, 5, random.integers(0, 5))) for _ in range(7)]
    rules = [Rule(START, ("A",)), *map(Rule, "AAABBCC", bodies, random.integers(0, 3, 7).tolist())]
    expected = derivable(rules, 3)
    for words in (words for length in (1, 2, 3) for words in product((0, 1), repeat=length)):
        assert parse(rules, words).cost == expected.get(words, math.inf)


def test_jsgf_operators_weights_and_tags():
    rules = parse_grammar(
        "#JSGF V1.0;\ngrammar g; // comment\n"
        'public <s> = a {first} [b] (/1/ c | /4/ "d") <x>* /* more */;\n<x> = e+ f {x};',
        letters,
    )
    assert parse(rules, letters("adeefef")) == (0, (("s", "first", "x", "x"),))
    assert parse(rules, letters("abc")).cost == pytest.approx(math.log(4))
    assert parse(rules, letters("abce")).cost == math.inf


@pytest.mark.parametrize(
    ("grammar", "message"),
    [
        ("#JSGF V1.0;\npublic <a> = はい;\n<b> = ( いいえ;", "line 3: unexpected"),
        ("#JSGF V1.0;\npublic <a> = <b>;", "line 2: <b> is not defined"),
        ("#JSGF V1.0;\nimport <other.rule>;\npublic <a> = はい;", "line 2: imports"),
        ("<a> = はい;", "no public rule"),
        ("public <a> = はい <a>;", "allows no sentence"),
        ("はい\n안녕", "line 2: cannot read"),
        ("\n", "allows no sentence"),
    ],
)
def test_a_bad_grammar_is_explained(gaussian, grammar, message):
    with pytest.raises(InputError, match=message):
        gaussian.stream(grammar=grammar)


@pytest.mark.parametrize(
    "grammar", [f"public <a> = {'(' * 5000}はい{')' * 5000};", "はい\n" * 200_000], ids=["deep", "long"]
)
def test_size_and_nesting_have_limits(gaussian, grammar):
    with pytest.raises(LimitError):
        gaussian.stream(grammar=grammar)


def test_a_phrase_comes_back_as_it_was_written(recognizer):
    phrase = "１５時に、部屋を予約したい！"
    assert (
        recognizer.recognize(
            say(phrase), sample_rate=RATE, grammar=[THANKS, phrase, "１６時に、部屋を予約したい！"]
        ).text
        == phrase
    )


def test_other_speech_is_rejected_and_never_stable(recognizer):
    stream = recognizer.stream(grammar=[HOTEL, THANKS, "いい天気"])
    *partials, final, _ = stream.feed(say(WEATHER)) + stream.finish()
    assert (final.segment.text, final.segment.rejected, final.segment.words) == ("", True, [])
    assert all(isinstance(partial, Partial) and not partial.stable for partial in partials)


def test_centre_recursion_is_counted(recognizer):
    grammar = "public <s> = 右 <s> 左 {pair} | 真ん中;"
    [segment] = recognizer.recognize(say("右、右、真ん中、左、左"), sample_rate=RATE, grammar=grammar).segments
    assert (segment.text, segment.rule, segment.tags) == ("右右真ん中左左", "s", ["pair", "pair"])


@pytest.mark.parametrize(
    ("name", "spoken", "rule", "tags"),
    [
        ("digits", "ゼロキューサンハチ", "digits", ["0", "9", "3", "8"]),
        ("yes-no", "いいえ、違います", "no", ["no"]),
        ("dates", "3月14日の金曜日です", "date", ["month=3", "day=14", "weekday=5"]),
        ("hotel", "明日から2泊、ツインをお願いします", "book", ["days=1", "nights=2", "room=twin"]),
    ],
)
def test_shipped_grammars(neural, name, spoken, rule, tags):
    [segment] = neural.recognize(say(spoken), sample_rate=RATE, grammar=SHIPPED[name]).segments
    assert (segment.rule, segment.tags) == (rule, tags)


def test_a_grammars_expanded_states_pass_to_the_next_request_but_are_never_shared(gaussian):
    options = Options(grammar="はい\nいいえ")
    first, second = Task(gaussian.model, options), Task(gaussian.model, options)
    language = first.language_model
    assert second.language_model is not language
    del first
    assert Task(gaussian.model, options).language_model is language
