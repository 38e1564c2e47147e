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


def test_ctm_keeps_a_word_in_one_field():
    result = result_of(Word("<b>", "", 3661.5, 3662, 0.5), Word("A & B", "", 3662, 3662.25, 1))
    assert write("ctm", result, "my file") == "my_file 1 3661.50 0.50 <b> 0.50\nmy_file 1 3662.00 0.25 A_&_B 1.00\n"


@pytest.fixture
def call():
    """The second speaker starts before the first has finished."""
    turns = [("1", "はい", 0.5, 1.5), ("1", "どうぞ", 3, 5), ("2", "どうも", 4.5, 6), ("1", "では", 8, 9)]
    segments = [
        Segment(n, text, start, end, 1, "pooled", words=[Word(text, "", start, end, 1)], speaker=speaker)
        for n, (speaker, text, start, end) in enumerate(turns)
    ]
    return Result("はいどうぞどうもでは", 10, "m", "0", segments)


def test_text_puts_each_turn_on_a_line(call):
    assert write("text", call) == "1: はいどうぞ\n2: どうも\n1: では\n"


def test_every_timed_format_names_the_speakers(call):
    assert write("rttm", call, "a b").splitlines()[2] == "SPEAKER a_b 1 4.500 1.500 <NA> <NA> 2 <NA> <NA>"
    assert write("ctm", call).splitlines()[2] == "a 1 4.50 1.50 どうも 1.00 lex 2"
    assert "00:00:03,000 --> 00:00:04,500\n[1] どうぞ\n\n3\n00:00:04,500 --> 00:00:06,000\n[2] どうも" in write(
        "srt", call
    )
    assert "00:00:04.500 --> 00:00:06.000\n<v 2>どうも\n" in write("vtt", call)


def test_each_speaker_has_tiers_in_a_textgrid(call, tmp_path):
    (tmp_path / "a.TextGrid").write_text(write("textgrid", call), "utf-8")
    grid = textgrid.openTextgrid(str(tmp_path / "a.TextGrid"), includeEmptyIntervals=False)
    assert [entry.label for entry in grid.getTier("1 - words").entries] == ["はい", "どうぞ", "では"]
    assert [tuple(entry) for entry in grid.getTier("2 - segments").entries] == [(4.5, 6, "どうも")]


@pytest.mark.parametrize("form", WRITERS)
def test_an_empty_result_and_a_segment_with_no_words_can_be_written(form):
    assert "はい" not in write(form, Result("", 0, "m", "0", []))
    written = write(form, Result("はい", 2, "m", "0", [Segment(0, "はい", 0.5, 1, 1, "pooled")]))
    assert ("はい" in written) == (form not in ("ctm", "rttm", "slf"))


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
