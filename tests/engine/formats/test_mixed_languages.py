import pytest

from hmnet import Phone, Result, Segment, Word
from hmnet.formats import WRITERS, RecordingInfo
from hmnet.text import writing_for

ENGLISH = "I would like to book a room for Mr. Tanaka from the first of next month."


def segment_of(text, language, start, phones):
    timed = [Phone(phone, start + n, start + n + 1) for n, phone in enumerate(phones)]
    words = [Word(text, "", start, start + 4, 1, phones=timed)] if phones else []
    return Segment(0, text, start, start + 4, 1, "pooled", words=words, speaker="A", language=language)


def write(form, *segments, first_language="ja"):
    result = Result("", 20, "m", "0", list(segments))
    return WRITERS[form].write(result, RecordingInfo("a", writing_for(first_language)))


def test_a_turn_in_two_languages_has_spaces_beside_the_english():
    turns = [("はい。", "ja"), ("どうぞ。", "ja"), ("Thanks.", "en"), ("Bye.", "en")]
    segments = [segment_of(text, language, 5 * n, []) for n, (text, language) in enumerate(turns)]
    assert write("text", *segments) == "A: はい。どうぞ。 Thanks. Bye.\n"


@pytest.mark.parametrize("first_language", ["ja", "en"])
def test_each_language_has_its_own_subtitle_lines(first_language):
    japanese = segment_of("来月の一日から田中さんの部屋を予約したいのですが。", "ja", 5, [])
    subtitles = write("vtt", segment_of(ENGLISH, "en", 0, []), japanese, first_language=first_language)
    english_cue, japanese_cue = subtitles.replace("<v A>", "").split("\n\n")[1:3]
    assert english_cue.splitlines()[1:] == [
        "I would like to book a room for Mr. Tanaka",
        "from the first of next month.",
    ]
    assert len(japanese_cue.splitlines()[1:]) == 2


@pytest.mark.parametrize("first_language", ["ja", "en"])
def test_only_japanese_has_morae(first_language):
    segments = segment_of("no", "en", 0, ["N", "OW"]), segment_of("蚊", "ja", 5, ["k", "a"])
    grid = write("textgrid", *segments, first_language=first_language)
    [morae] = [tier for tier in grid.split("name = ") if tier.startswith(f'"A - {writing_for("ja").syllable_tier}"')]
    assert morae.count("text = ") - morae.count('text = ""') == 1
