import pytest

from hmnet import InputError, LimitError, Partial
from hmnet.grammar import automaton
from hmnet.grammar.shipped import SHIPPED
from hmnet.options import Options
from hmnet.pipeline.task import Task
from synthetic import HOTEL, RATE, THANKS, WEATHER, say, talk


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


def test_other_speech_ends_at_a_pause_and_does_not_spoil_the_next_sentence(recognizer):
    segments = recognizer.recognize(talk(HOTEL, THANKS), sample_rate=RATE, grammar=[THANKS]).segments
    assert [(segment.text, segment.rejected) for segment in segments] == [("", True), (THANKS, False)]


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


def test_the_last_of_many_alternatives_that_start_alike_is_recognised(neural):
    grammar = "public <s> = " + " | ".join(f"(予約 | 宿泊) は {n}泊 です {{{n}}}" for n in range(1, 301)) + ";"
    [segment] = neural.recognize(say("宿泊は296泊です"), sample_rate=RATE, grammar=grammar).segments
    assert (segment.text, segment.tags) == ("宿泊は296泊です", ["296"])


def test_a_grammar_that_is_too_costly_is_refused_and_spoils_no_later_request(gaussian, monkeypatch):
    grammar = "public <s> = 真ん中 | " + " | ".join(f"{n} <s> {n}" for n in range(1, 60)) + ";"
    monkeypatch.setattr(automaton, "MAX_WORK", 20_000)
    for _ in range(2):
        with pytest.raises(LimitError, match="too costly"):
            gaussian.recognize(say("1、2、3、4"), sample_rate=RATE, grammar=grammar)


@pytest.mark.parametrize("grammar", [["はい", "いいえ"], SHIPPED["yes-no"]], ids=["list", "shipped"])
def test_short_answers_are_told_from_other_words(neural, grammar):
    def recognised(text):
        return neural.recognize(say(text), sample_rate=RATE, grammar=grammar).text

    assert [recognised(text) for text in ("はい", "いいえ")] == ["はい", "いいえ"]
    assert [recognised(text) for text in ("こんにちは", "いくら", "ねこ", "灰色")] == [""] * 4


def test_silence_is_neither_a_sentence_nor_rejected(recognizer):
    segments = recognizer.recognize(talk("はい", pause=8), sample_rate=RATE, grammar=["はい", "いいえ"]).segments
    assert [segment.text for segment in segments] == ["はい"]


def test_speech_beside_a_short_phrase_is_not_taken_for_a_pause(recognizer):
    assert recognizer.recognize(say(HOTEL), sample_rate=RATE, grammar=["はい", "いいえ", "ホテル"]).text == ""


def test_a_phrase_list_may_give_readings(neural):
    grammar = "月見荘（ツキミソウ）\n沼利部（ヌマリベ）\n"
    assert neural.recognize(say("ぬまりべ"), sample_rate=RATE, grammar=grammar).text == "沼利部"
