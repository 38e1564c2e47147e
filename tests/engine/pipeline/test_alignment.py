import numpy as np
import pytest

from hmnet import InputError
from synthetic import HOTEL, RATE, THANKS, WEATHER, say, talk


def phones(result):
    return [phone for word in result.words for phone in word.phones]


def test_particles_and_counters_are_read_in_context(recognizer):
    text = "母は部屋へ本を3本運ぶ。"
    result = recognizer.align(say(text), text, sample_rate=RATE)
    assert [word.text for word in result.words] == ["母", "は", "部屋", "へ", "本", "を", "3", "本", "運ぶ"]
    assert "".join(phone.text for phone in phones(result)) == "hahawahejaehongosangbonghakobu"
    assert (result.text, result.segments[0].text, result.mismatch) == (text, text, False)


@pytest.mark.parametrize(("spoken", "reading"), [("にっぽんの歴史", "ニッポン"), ("にほんの歴史", "ニホン")])
def test_the_reading_that_was_said_is_chosen(recognizer, spoken, reading):
    assert recognizer.align(say(spoken), "日本の歴史", sample_rate=RATE).words[0].reading == reading


@pytest.mark.parametrize(
    ("text_type", "text"),
    [
        ("kana", "どうもありがとうございました"),
        ("kana", "ドーモ アリガトー ｺﾞｻﾞｲﾏｼﾀ"),
        ("phones", "d o o m o a r i g a t o o g o z a i m a sh i t a"),
    ],
)
def test_kana_and_phones_align_as_text_does(gaussian, text_type, text):
    expected = phones(gaussian.align(say(THANKS), THANKS, sample_rate=RATE))
    found = phones(gaussian.align(say(THANKS), text, text_type=text_type, sample_rate=RATE))
    assert [phone.text for phone in found] == [phone.text for phone in expected]
    assert [phone.start for phone in found] == pytest.approx([phone.start for phone in expected], abs=0.05)


@pytest.mark.parametrize(
    "text", ["スキーに行く準備をしています", "机の上に荷物があります", WEATHER, HOTEL * 20, "ホテル"]
)
def test_a_text_that_does_not_fit_is_flagged(recognizer, text):
    assert recognizer.align(say(HOTEL), text, sample_rate=RATE).mismatch


@pytest.mark.parametrize(
    "text", ["予約をお願いします", "このホテルの予約を", f"それでは{HOTEL}", f"{HOTEL}どうぞよろしく"]
)
def test_a_shortened_or_lengthened_text_is_flagged(recognizer, text):
    audio = np.pad(say(HOTEL), RATE)
    assert recognizer.align(audio, text, sample_rate=RATE).mismatch
    assert not recognizer.align(audio, HOTEL, sample_rate=RATE).mismatch


def test_tags_in_a_transcript_are_kept_but_not_said(gaussian):
    text = '<font color="red">このホテルの</font><noise>予約をお願いします<br/>'
    result = gaussian.align(say(HOTEL), text, sample_rate=RATE)
    assert (result.segments[0].text, result.mismatch) == (text, False)
    assert phones(result) == phones(gaussian.align(say(HOTEL), HOTEL, sample_rate=RATE))


@pytest.mark.parametrize("missing", [0, 7])
def test_one_sentence_that_a_long_text_lacks_is_flagged(gaussian, missing):
    texts = [HOTEL, THANKS, WEATHER] * 5
    assert gaussian.align(talk(*texts), "\n".join(np.delete(texts, missing)), sample_rate=RATE).mismatch


def test_a_mispronounced_phone_has_the_least_goodness(neural):
    found = phones(neural.align(say("どうもありがとうございむした"), THANKS, sample_rate=RATE))
    assert np.argmin([phone.goodness for phone in found]) in range(len(found) - 6, len(found) - 3)


def test_a_long_recording_is_cut_at_its_pauses(gaussian):
    texts = [HOTEL, THANKS, WEATHER] * 20
    result = gaussian.align(talk(*texts), "\n".join(texts), sample_rate=RATE)
    assert [segment.text for segment in result.segments] == texts
    assert not result.mismatch


@pytest.mark.parametrize(
    ("text", "text_type", "message"), [("。", "text", "no words"), ("a x", "phones", "'x'"), ("部屋", "kana", "kana")]
)
def test_unusable_text_is_explained(gaussian, text, text_type, message):
    with pytest.raises(InputError, match=message):
        gaussian.align(say(HOTEL), text, text_type=text_type, sample_rate=RATE)
