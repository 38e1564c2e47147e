import re

import pytest
from praatio import textgrid

from hmnet import Result, Segment, Word
from hmnet.formats import WRITERS, RecordingInfo
from hmnet.text import writing_for
from synthetic import HOTEL, RATE, THANKS, talk


def write(form, result, name="a"):
    return WRITERS[form].write(result, RecordingInfo(name, writing_for("ja")))


def result_of(*words):
    text = "".join(word.text for word in words) + "。"
    return Result(
        text, 4000, "m", "0", [Segment(0, text, words[0].start, words[-1].end, 1, "pooled", words=list(words))]
    )


@pytest.fixture(scope="module")
def result(gaussian):
    return gaussian.recognize(talk(HOTEL, THANKS), sample_rate=RATE, lattice=True)


def test_subtitles_and_ctm_keep_a_users_text_as_text():
    result = result_of(Word("<b>", "", 3661.5, 3662, 0.5), Word("A & B", "", 3662, 3662.25, 1))
    assert write("srt", result) == "1\n01:01:01,500 --> 01:01:02,250\n<b>A & B。\n\n"
    assert write("vtt", result) == "WEBVTT\n\n01:01:01.500 --> 01:01:02.250\n&lt;b&gt;A &amp; B。\n\n"
    assert write("ctm", result, "my file") == "my_file 1 3661.50 0.50 <b> 0.50\nmy_file 1 3662.00 0.25 A_&_B 1.00\n"


def test_a_long_segment_becomes_several_cues_with_all_its_text():
    result = result_of(*(Word(f"語{n}", "", n, n + 0.9, 1) for n in range(20)))
    cues = write("srt", result).split("\n")[2::4]
    assert len(cues) > 2
    assert "".join(cues) == result.text


def test_a_textgrid_has_four_tiers(result, tmp_path):
    (tmp_path / "a.TextGrid").write_text(write("textgrid", result), "utf-8")
    grid = textgrid.openTextgrid(str(tmp_path / "a.TextGrid"), includeEmptyIntervals=False)
    assert grid.tierNames == ("segments", "words", "morae", "phones")
    assert [entry.label for entry in grid.getTier("words").entries] == [word.text for word in result.words]
    assert [entry.label for entry in grid.getTier("morae").entries[-4:]] == ["i", "ma", "shi", "ta"]
    assert grid.maxTimestamp == result.duration


def test_the_best_path_of_an_slf_lattice_is_the_result(result):
    segment = result.segments[0]
    scale = float(re.search(r"lmscale=(\S+)", segment.lattice)[1])
    times = dict(re.findall(r"^I=(\d+) t=(\S+)", segment.lattice, re.MULTILINE))
    links = re.findall(r"S=(\d+) E=(\d+) W=(\S+) a=(\S+) l=(\S+)", segment.lattice)
    best = {"0": (0, "")}
    for source, target, word, acoustic, language in links:
        assert float(times[source]) <= float(times[target])
        path = (
            best[source][0] + float(acoustic) + scale * float(language),
            best[source][1] + word.replace("!NULL", ""),
        )
        best[target] = max(best.get(target, path), path)
    assert f"N={len(times)} L={len(links)}" in segment.lattice
    assert best[str(len(times) - 1)][1] == HOTEL
