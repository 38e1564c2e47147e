import random
import re
from itertools import accumulate, pairwise

import pytest

from hmnet import Result, Segment, Word
from hmnet.formats import WRITERS, RecordingInfo
from hmnet.options import Settings
from hmnet.text import writing_for
from synthetic import RATE, say

# Bars part the phrases, and spaces the words.
SENTENCES = [
    "来月 から|大学生 です 。",
    "この|ホテル の|料金 は 、|3万5800 円 でし た 。",
    "田中 さん は|「 明日 まで に|荷物 を|送り ます 」 と|言い まし た 。",
    "わたし の|町 に は|桜 が|きれい な|川 が|流れ 、|春 は|花見 の|人 で|とても|にぎやか です 。",
    "本当 です か ？",
]


def segment_of(text, start=1.0, pace=0.13, separator=""):
    words = []
    time = start
    for token in re.split("[ |]", text):
        if bare := token.strip("。、？「」.,"):
            words.append(Word(bare, "", time, time + pace * len(bare), 1))
            time = words[-1].end
    return Segment(0, re.sub("[ |]", separator, text), start, time, 1, "pooled", words=words)


def write(segments, form="srt", language="ja", **settings):
    result = Result("", segments[-1].end + 5, "m", "0", segments)
    return WRITERS[form].write(result, RecordingInfo("a", writing_for(language), Settings(**settings)))


def cues(segments, **options):
    def seconds(timestamp):
        hours, minutes, rest = timestamp.replace(",", ".").split(":")
        return 3600 * int(hours) + 60 * int(minutes) + float(rest)

    found = re.findall(r"(\S+) --> (\S+)\n((?:.+\n)+)", write(segments, **options))
    return [(seconds(start), seconds(end), text.splitlines()) for start, end, text in found]


@pytest.mark.parametrize("seed", range(30))
def test_cues_keep_every_rule(seed):
    generator = random.Random(seed)
    text = "|".join(generator.choices(SENTENCES, k=generator.randint(1, 6)))
    line_length = generator.choice([None, 13, 24])
    found = cues([segment_of(text, pace=generator.uniform(0.1, 0.4))], line_length=line_length)
    lines = [line for _, _, cue_lines in found for line in cue_lines]
    phrases = text.replace(" ", "").split("|")

    assert "".join(lines) == "".join(phrases)
    assert set(accumulate(map(len, lines))) <= set(accumulate(map(len, phrases)))
    assert max(map(len, lines)) <= (line_length or 16)
    assert all(len(cue_lines) <= 2 and 0.999 < end - start < 7.001 for start, end, cue_lines in found)
    assert all(cue[1] <= following[0] for cue, following in pairwise(found))


def test_sentence_ends_come_first_and_cues_follow_the_speech():
    segment = segment_of("|".join(SENTENCES[:3]), pace=0.2)
    found = cues([segment])
    assert [lines for _, _, lines in found] == [
        ["来月から大学生です。"],
        ["このホテルの料金は、", "3万5800円でした。"],
        ["田中さんは「明日までに荷物を", "送ります」と言いました。"],
    ]
    starts = {word.text: word.start for word in segment.words}
    assert [start for start, _, _ in found] == pytest.approx([starts[word] for word in ("来月", "この", "田中")])


def test_a_short_cue_is_held_but_not_into_the_next():
    found = cues([segment_of("はい", start=1), segment_of("ええ", start=1.8), segment_of("うん", start=9)])
    assert [(start, end) for start, end, _ in found] == [(0.8, 1.8), (1.8, 2.8), (9, 10)]


def test_a_spaced_language_has_longer_lines_and_breaks_at_spaces():
    text = "the meeting starts after lunch, and the luggage is on the desk. it costs 1,250.50 dollars a night."
    lines = [line for cue in cues([segment_of(text, pace=0.06, separator=" ")], language="en") for line in cue[2]]
    assert lines == [
        "the meeting starts after lunch,",
        "and the luggage is on the desk.",
        "it costs 1,250.50 dollars a night.",
    ]


def test_a_word_longer_than_a_line_is_divided_but_a_number_is_not():
    lines = [
        line for cue in cues([segment_of("インターナショナル は|12345678 です")], line_length=6) for line in cue[2]
    ]
    assert "".join(lines) == "インターナショナルは12345678です"
    assert [line for line in lines if len(line) > 6] == ["12345678"]


def test_a_speakers_label_counts_towards_the_line():
    segment = segment_of(SENTENCES[3])
    segment.speaker = "2"
    found = cues([segment])
    assert all(lines[0].startswith("[2] ") and max(map(len, lines)) <= 16 for _, _, lines in found)


def test_a_name_in_latin_letters_takes_half_the_room_in_a_japanese_line():
    segment = segment_of("それ で は 、|来月 の|旅行 に つい て|話し ましょう 。")
    segment.speaker = "Speaker 1"
    assert cues([segment])[0][2][0].startswith("[Speaker 1] それでは、")


def test_corrected_text_keeps_the_times_of_the_words_that_remain():
    segment = segment_of("|".join(SENTENCES[:3]), pace=0.2)
    times = [cue[:2] for cue in cues([segment])]
    segment.text = segment.text.replace("大学生", "高校の先生").replace("荷物", "書類")
    found = cues([segment])
    assert "".join(line for cue in found for line in cue[2]) == segment.text
    assert [cue[:2] for cue in found] == times


def test_no_markup_in_a_cue_is_live():
    segment = Segment(0, "<i>A-->B\n\n{\\an8}&", 3661.5, 3663, 1, "pooled")
    assert write([segment], language="en") == "1\n01:01:01,500 --> 01:01:03,000\n＜i＞A--＞B ｛\\an8｝&\n\n"
    assert (
        write([segment], "vtt", "en") == "WEBVTT\n\n01:01:01.500 --> 01:01:03.000\n&lt;i&gt;A--&gt;B {\\an8}&amp;\n\n"
    )


def test_an_alignments_punctuation_stays_with_the_word_before(gaussian):
    text = "明日から2泊で、部屋を予約したいのですが。「空いていますか？」と、田中さんは聞きました。"
    lines = [line for cue in cues(gaussian.align(say(text), text, sample_rate=RATE).segments) for line in cue[2]]
    assert "".join(lines) == text
    assert not any(line[0] in "、。？」と" or line[-1] == "「" for line in lines)
