import pytest

from hmnet.text import writing_for

JAPANESE = writing_for("ja")


@pytest.mark.parametrize(
    "line",
    [
        "明日は一緒に行こうと思う。すごーい！",
        "それは何ですか。何が好きですか。",
        "2011年4月1日に、3人で600本を運んだ。",
        "人々は3分の1を0.5キロと呼んだ",
        "えーと、ゲグァンのWi-Fiは？",
        "",
    ],
)
def test_bulk_reading_agrees_with_reading_a_whole_sentence(line):
    assert JAPANESE.read_in_bulk(line) == JAPANESE.read(line)
    assert JAPANESE.read_in_bulk(line) == JAPANESE.read(line)  # now from memory
