import shutil
import subprocess
from pathlib import Path

import pytest
import soundfile

import hmnet
from hmnet.pipeline.stages.attention.reading import read_candidates
from hmnet.results import Revision
from hmnet.whisper.model import Whisper
from synthetic import RATE, plain
from tiny_whisper import write_two_pass_model

CONVERSATION, _ = soundfile.read(Path(__file__).parents[4] / "samples" / "conversation.wav", dtype="int16")
FIRST_TURN = CONVERSATION[: 4 * RATE + RATE // 2]


@pytest.fixture(scope="module")
def two_pass(tmp_path_factory):
    return hmnet.load(write_two_pass_model(tmp_path_factory.mktemp("models"), base="ja-en-neural"))


@pytest.fixture
def languages_heard(monkeypatch):
    heard = []
    encode = Whisper.encode
    monkeypatch.setattr(Whisper, "encode", lambda *given: heard.append(given[-1]) or encode(*given))
    return heard


def test_whisper_hears_each_segment_in_its_own_language(two_pass, languages_heard):
    segments = two_pass.recognize(CONVERSATION, sample_rate=RATE, jobs=1).segments
    assert languages_heard == [segment.language for segment in segments]
    assert set(languages_heard) == {"en", "ja"}
    assert any("I would like to book a room" in segment.text for segment in segments)
    assert plain(segments[-1].text) == "かしこまりました"


def test_a_revision_is_in_the_language_of_its_final(two_pass, languages_heard):
    stream = hmnet.load("ja-en-neural").stream(RATE, revise_with=two_pass)
    events = stream.feed(FIRST_TURN) + stream.finish()
    assert "book a room" in " ".join(event.segment.text for event in events if isinstance(event, Revision))
    assert set(languages_heard) == {"en"}


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_whisper_does_not_hear_a_language_that_the_model_lacks(two_pass, languages_heard):
    text = "Guten Abend, ich möchte gern ein Zimmer für zwei Nächte reservieren, wenn das noch möglich ist."
    result = two_pass.recognize(subprocess.check_output(["espeak-ng", "--stdout", "-v", "de", text]))
    assert {segment.language for segment in result.segments} == {"und"}
    assert not languages_heard


def test_english_is_read_into_spoken_words_and_keeps_the_capitals_of_names(two_pass):
    words = read_candidates(" The 2 rooms are Zorblat's. London waits", two_pass.model.in_language("en"))
    assert [word.term.text for word in words] == ["the", "two", "rooms", "are", "Zorblat's", "London", "waits"]
    assert all(word.entries for word in words)


def test_english_that_the_decoder_has_punctuated_gets_no_other_marks(two_pass, decoder_says):
    options = {"sample_rate": RATE, "language": "en", "endpoint_silence": 5}
    first = two_pass.recognize(FIRST_TURN, effort="fast", **options)
    bare = " ".join(word.text for segment in first.segments for word in segment.words)
    assert first.text[:-1] != bare
    decoder_says(f" {bare}.")
    assert two_pass.recognize(FIRST_TURN, **options).text == f"{bare}."
    decoder_says(f" {bare}")
    assert two_pass.recognize(FIRST_TURN, **options).text[:-1] != bare
