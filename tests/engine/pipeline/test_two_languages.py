import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

import hmnet
from hmnet.results import Final, Partial, Revision
from synthetic import HOTEL, RATE, THANKS, plain, talk

CONVERSATION, _ = soundfile.read(Path(__file__).parents[3] / "samples" / "conversation.wav", dtype="int16")
FIRST_TURN = CONVERSATION[: 4 * RATE + RATE // 2]


@pytest.fixture(scope="module")
def both():
    return hmnet.load("ja-en-neural")


@pytest.fixture(scope="module")
def german():
    if not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng")
    text = "Guten Abend, ich möchte gern ein Zimmer für zwei Nächte reservieren, wenn das noch möglich ist."
    return subprocess.check_output(["espeak-ng", "--stdout", "-v", "de", text])


def streamed(recognizer, samples, pieces, **options):
    stream = recognizer.stream(RATE, **options)
    return [event for piece in np.array_split(samples, pieces) for event in stream.feed(piece)] + stream.finish()


def turns(segments):
    """Join neighbouring segments of one language."""
    joined = []
    for segment in segments:
        if joined and joined[-1][0] == segment.language:
            joined[-1][1] += " " + segment.text
        else:
            joined.append([segment.language, segment.text])
    return joined


def test_each_turn_comes_out_in_its_own_language(both):
    result = both.recognize(CONVERSATION, sample_rate=RATE)
    languages, texts = zip(*turns(result.segments), strict=True)
    assert languages == ("en", "ja", "en", "ja")
    assert "I would like to book a room" in texts[0]
    assert plain(texts[3]) == "かしこまりました"
    assert hmnet.load().name == "ja-en-neural"


@pytest.mark.parametrize("pieces", [7, 130])
def test_a_stream_gives_the_segments_of_a_file_and_keeps_what_is_stable(both, pieces):
    events = streamed(both, CONVERSATION, pieces)
    finals = {event.segment.id: event.segment for event in events if isinstance(event, Final)}
    expected = both.recognize(CONVERSATION, sample_rate=RATE).segments
    assert [(s.language, s.words) for s in finals.values() if s.words] == [(s.language, s.words) for s in expected]
    stable = [event for event in events if isinstance(event, Partial) and event.stable]
    assert "en" in {partial.language for partial in stable}
    for partial in stable:
        assert finals[partial.id].text.startswith(partial.stable)
        assert finals[partial.id].language == partial.language


def test_several_cores_give_the_same_languages_and_words(both):
    long = np.tile(CONVERSATION, 9)
    assert both.recognize(long, sample_rate=RATE, jobs=2) == both.recognize(long, sample_rate=RATE, jobs=1)


def test_naming_japanese_gives_the_japanese_models_result(both, neural):
    speech = talk(HOTEL, THANKS)
    fixed = both.recognize(speech, sample_rate=RATE, language="ja-JP")
    assert fixed.segments == neural.recognize(speech, sample_rate=RATE).segments
    assert plain(fixed.text) == HOTEL + THANKS


def test_a_named_language_is_used_whatever_is_spoken(both):
    assert {segment.language for segment in both.recognize(CONVERSATION, sample_rate=RATE, language="en").segments} == {
        "en"
    }
    with pytest.raises(hmnet.InputError, match="does not recognise fr, only ja, en"):
        both.recognize(CONVERSATION, sample_rate=RATE, language="fr")


def test_the_japanese_model_rejects_english(neural):
    result = neural.recognize(CONVERSATION, sample_rate=RATE)
    assert [language for language, _ in turns(result.segments)] == ["und", "ja", "und", "ja"]
    for segment in result.segments:
        assert segment.rejected == (segment.language == "und") == (not segment.text)


def test_a_third_language_is_rejected(both, german):
    result = both.recognize(german)
    assert result.text == ""
    assert {(segment.language, segment.rejected) for segment in result.segments} == {("und", True)}


def test_the_language_of_a_stream_can_be_changed(both):
    stream = both.stream(RATE, language="ja")
    events = stream.feed(FIRST_TURN) + stream.flush()
    stream.configure(language="auto")
    later = stream.feed(FIRST_TURN) + stream.finish()
    assert {event.segment.language for event in events if isinstance(event, Final)} == {"ja"}
    assert {event.segment.language for event in later if isinstance(event, Final)} == {"en"}


def test_each_language_takes_the_added_words_that_it_can_read(both):
    words = ["畏まり\tかしこまり\t8", "Knightz\tN AY T S\t8"]
    text = both.recognize(CONVERSATION, sample_rate=RATE, words=words).text
    assert "畏まり" in text
    assert "Knightz" in text
    with pytest.raises(hmnet.InputError, match="line 3"):
        both.recognize(CONVERSATION, sample_rate=RATE, words=[*words, "語\t☃"])


def test_a_grammar_and_a_transcript_are_in_the_language_of_their_script(both):
    sentence = "Good evening, I would like to book a room for two nights."
    grammar = f'#JSGF V1.0;\npublic <予約> = "{sentence}" | "Thank you";'
    [segment] = both.recognize(FIRST_TURN, sample_rate=RATE, grammar=grammar).segments
    assert (segment.language, segment.rule, segment.rejected) == ("en", "予約", False)
    aligned = both.align(FIRST_TURN, sentence, sample_rate=RATE)
    assert not aligned.mismatch
    assert {segment.language for segment in aligned.segments} == {"en"}


def test_a_reviser_leaves_alone_a_language_that_it_lacks(both, gaussian):
    events = streamed(both, FIRST_TURN, 5, revise_with=gaussian)
    finals = [event.segment.text for event in events if isinstance(event, Final)]
    assert "book a room" in " ".join(finals)
    assert [event.segment.text for event in events if isinstance(event, Revision)] == finals
