import numpy as np
import pytest

from hmnet.text import writing_for
from hmnet.text.japanese import kana, numerals

JAPANESE = writing_for("ja")


@pytest.mark.parametrize(
    ("katakana", "phones"),
    [
        ("ショリ", "sh j o r i"),
        ("ケッテー", "k e q t e e"),
        ("ファン", "h a ng"),
        ("ウィーヴ", "w i i b u"),
        ("ティッシュ", "t i q sh j u"),
    ],
)
def test_kana_become_the_reports_phones(katakana, phones):
    assert kana.phones_of(katakana) == tuple(phones.split())


def test_every_pair_of_kana_has_phones():
    letters = [chr(code) for code in range(ord("ァ"), ord("ヶ") + 1)]
    assert all(kana.phones_of(first + second) for first in letters for second in [*letters, "ー"])


@pytest.mark.parametrize(
    ("spoken", "written"),
    [
        ("千九百八十五", "1985"),
        ("三万五千", "3万5000"),
        ("〇九〇", "090"),
        ("三.一四", "3.14"),
        ("二三十", "2、30"),
        ("十.", "10点"),
    ],
)
def test_numbers_are_written_in_digits(spoken, written):
    assert numerals.to_digits(spoken) == written


def test_any_number_survives_being_spelled_and_written():
    for number in (10 ** np.random.default_rng(0).uniform(0, 15, 300)).astype(int):
        spelled = numerals.to_kanji(str(number))
        assert numerals.to_kanji(numerals.to_digits(spelled)) == spelled


@pytest.mark.parametrize(
    "text", ["10時30分に1万2000円", "多と一との", "3.5%の2倍", "もう行こう", "3月1日と4月24日の3日間", "いい一日"]
)
def test_text_that_is_read_is_written_back_the_same(text):
    assert JAPANESE.text_of([entry.term for entry in JAPANESE.read(text)]) == text


@pytest.mark.parametrize(
    "text", ["〇", "〇と×", "ああ〇、はい", "〇月〇日", "〇〇さん", "〇〇〇", "「〇」です", "〇×で答える"]
)
@pytest.mark.parametrize("read", [JAPANESE.read, JAPANESE.read_in_bulk])
def test_a_circle_can_be_said_outside_a_number(read, text):
    entries = read(text)
    assert any("〇" in entry.term.text for entry in entries)
    assert all(entry.phones for entry in entries)


def test_an_unfinished_number_is_not_settled():
    terms = [entry.term for entry in JAPANESE.read("料金は350円")]
    assert [JAPANESE.text_of(terms[: JAPANESE.settled(terms[:count])]) for count in (4, len(terms))] == [
        "料金は",
        "料金は350円",
    ]


def test_scoring_ignores_width_case_punctuation_and_the_spelling_of_numerals():
    assert JAPANESE.scoring_units("ＯＫ、1,200円です。") == JAPANESE.scoring_units("ok千二百円です")
    assert writing_for("en").scoring_units("It's FINE, really.") == ["it's", "fine", "really"]
