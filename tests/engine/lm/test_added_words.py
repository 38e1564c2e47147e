import pytest

from hmnet import InputError, LimitError
from hmnet.lm.added_words import read_added_words
from hmnet.pipeline.customising import reader_for
from synthetic import RATE, say

SPOKEN = "ぬまりべさんの部屋を予約したいです"


@pytest.fixture
def read(gaussian):
    model = gaussian.model
    return lambda text: [
        (e.term.text, "".join(e.phones), cost) for e, cost in read_added_words(text, reader_for(model), model.writing)
    ]


def test_an_added_name_is_recognised_in_that_request_only(recognizer):
    assert "沼利部さん" in recognizer.recognize(say(SPOKEN), sample_rate=RATE, words=["沼利部\tぬまりべ"]).text
    assert "沼利部" not in recognizer.recognize(say(SPOKEN), sample_rate=RATE).text


def test_a_boost_decides_between_homophones(recognizer):
    for first, second in ((1, -1), (-1, 1)):
        text = recognizer.recognize(
            say(SPOKEN), sample_rate=RATE, words=f"甲,ヌマリベ,{first}\n乙,ヌマリベ,{second}"
        ).text
        assert text[0] == ("甲" if first > second else "乙")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff渋谷\tシブヤ\t2\r\n\r\n",
        "Our stations\nWord,Reading,Boost\n# central\n渋谷,しぶや,2E+00\n,,",
        '"渋谷";"ｼﾌﾞﾔ";"2"',
        "渋谷　シブヤ　2",
        "渋谷\t2",
        "渋谷,,2",
    ],
)
def test_lists_as_people_save_them(read, text):
    assert read(text) == read("渋谷\tシブヤ\t2")


def test_ordinary_writing_is_read_automatically(read):
    assert [phones for _, phones, _ in read("東京駅\nｶﾞｰﾃﾞﾝ\n3号館\nホテル オークラ")] == [
        "tookjooeki",
        "gaadeng",
        "sanggookang",
        "hoteruookura",
    ]


def test_every_unreadable_entry_is_named_with_its_line(read):
    with pytest.raises(InputError, match=r"(?s)line 2.*★.*line 3.*kana.*line 4.*boost"):
        read("東京\n★\n大阪\tOsaka\n京都\tキョウト\tmuch")
    with pytest.raises(LimitError):
        read("東京\n" * 10_001)


def test_a_tab_in_a_text_counts_as_a_space(gaussian):
    words = reader_for(gaussian.model).words("東京タワーに\t行きます")
    assert "".join(entries[0].term.text for entries in words) == "東京タワーに 行きます"


def test_a_phrase_list_gives_its_readings_to_the_reader(gaussian):
    text, reader = reader_for(gaussian.model).with_phrase_list("フレーズ,読み\n沼利部（ぬまりべ）です\nはい、そうです")
    assert text.split("\n") == ["", "沼利部です", "はい、そうです"]
    [[entry]] = reader.words("沼利部です")
    assert "".join(entry.phones) == "numaribedesu"
