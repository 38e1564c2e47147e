import re

import pytest

from hmnet.errors import InputError
from hmnet.formats import WRITERS, RecordingInfo
from hmnet.formats.retiming import Subtitles
from hmnet.text import writing_for
from synthetic import HOTEL, RATE, THANKS, WEATHER, say, talk

SRT = f"""1
00:00:20,000 --> 00:00:21,000
<i>このホテルの</i>
予約をお願いします。

2
00:00:21,000 --> 00:00:21,500
♪～

3
00:00:22,000 --> 00:00:23,000
（田中）「{THANKS}」

4
00:00:30,000 --> 00:00:31,000
{{\\an8}}{WEATHER}

"""
VTT = f"""WEBVTT

NOTE 読まない

first
00:20.000 --> 00:21.000 align:start
<v 田中>{HOTEL}

00:22.000 --> 00:23.000
{THANKS} &amp;

NOTE これも

00:30.000 --> 00:31.000
いい<ruby>天気<rt>てんき</rt></ruby>になりましたね

"""
TIMES = r"[\d:]+[,.]\d+ --> [\d:]+[,.]\d+"


@pytest.fixture(scope="module")
def speech():
    return talk(HOTEL, THANKS, WEATHER)


def starts(subtitles):
    return [float(seconds.replace(",", ".")) for seconds in re.findall(r"(?m)^00:00:(\S+) -->", subtitles)]


@pytest.mark.parametrize("subtitles", [SRT, VTT, "\ufeff" + SRT.replace("\n", "\r\n")], ids=["srt", "vtt", "windows"])
def test_only_the_times_change(gaussian, speech, subtitles):
    retimed = gaussian.retime(speech, subtitles, sample_rate=RATE)
    assert re.sub(TIMES, "", retimed) == re.sub(TIMES, "", subtitles.removeprefix("\ufeff").replace("\r", ""))
    second = len(say(HOTEL)) / RATE + 1.5
    third = second + len(say(THANKS)) / RATE + 1.5
    found = starts(retimed)
    assert found == sorted(found)
    assert [found[0], *found[-2:]] == pytest.approx([0.2, second + 0.2, third + 0.2], abs=0.2)


def test_alignment_gives_a_segment_for_each_cue_and_any_format(gaussian, speech):
    result = gaussian.align(speech, SRT, sample_rate=RATE)
    assert ["".join(word.text for word in segment.words) for segment in result.segments] == [HOTEL, "", THANKS, WEATHER]
    vtt = WRITERS["vtt"].write(result, RecordingInfo("a", writing_for("ja"), subtitles=Subtitles.parse(SRT)))
    assert re.findall(r"--> \S+\n((?:.+\n)+)", vtt)[:2] == ["このホテルの\n予約をお願いします。\n", "♪～\n"]


def test_subtitles_of_other_speech_are_refused(gaussian):
    with pytest.raises(InputError, match="do not fit"):
        gaussian.retime(talk("机の上に荷物があります"), SRT, sample_rate=RATE)


def test_a_transcript_is_not_taken_for_subtitles_and_bad_times_are_named():
    assert Subtitles.parse("東京-->大阪\n10:30に出発") is None
    with pytest.raises(InputError, match="line 7"):
        Subtitles.parse(SRT.replace("21,000 --> 00:00:21,500", "21,000 -> 00:00:21,500"))
