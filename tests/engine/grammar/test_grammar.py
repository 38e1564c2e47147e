import pytest

from hmnet import InputError, LimitError, Partial
from hmnet.grammar.shipped import SHIPPED
from hmnet.options import Options
from hmnet.pipeline.task import Task
from synthetic import HOTEL, RATE, THANKS, WEATHER, say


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
    language_model = first.language_model
    assert second.language_model is not language_model
    del first
    assert Task(gaussian.model, options).language_model is language_model
