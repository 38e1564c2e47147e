import pytest

from hmnet import InputError
from hmnet.text import writing_for
from hmnet.text.lists import Row, parse_phrase, parse_word_list, rows_of

JAPANESE = writing_for("ja")


def entries(text):
    return [(word, JAPANESE.tidy_reading(reading), boost) for _, word, reading, boost in listed(text)]


def listed(text):
    return parse_word_list(text, JAPANESE, "list")


@pytest.mark.parametrize(
    ("word", "reading"), [("月見荘", "ツキミソウ"), ("小鳥遊", "たかなし"), ("hmnet", "エイチエムネット")]
)
@pytest.mark.parametrize(
    "form",
    [
        "{}，{}",
        "{}、{}",
        "{}；{}",
        "{}：{}",
        "{}／{}",
        "{}　{}",
        "{} {}",
        "{}（{}）",
        "{} ({})",
        "{}【{}】",
        '"{}","{}",,',
    ],
)
def test_a_reading_is_found_however_it_is_set_off(form, word, reading):
    assert entries(form.format(word, reading)) == [(word, JAPANESE.tidy_reading(reading), 0)]


@pytest.mark.parametrize(
    "line", ["渋谷，シブヤ，２", "渋谷、シブヤ、2", "渋谷;シブヤ;2,0", "渋谷（シブヤ）,2", "渋谷（シブヤ） ＋２"]
)
def test_a_boost_may_follow(line):
    assert entries(line) == [("渋谷", "シブヤ", 2)]


@pytest.mark.parametrize(
    "header", ["単語,読み", "表記\tよみがな\t重み", "駅の一覧\n\n駅名，フリガナ", "単語（読み）", "語句 よみ"]
)
def test_a_header_is_skipped(header):
    assert entries(f"{header}\n渋谷,シブヤ") == [("渋谷", "シブヤ", 0)]


def test_a_word_that_is_read_yomi_is_no_header():
    assert entries("黄泉,よみ") == [("黄泉", "ヨミ", 0)]


@pytest.mark.parametrize(
    ("line", "word", "reading"),
    [
        ("東京 タワー", "東京タワー", ""),
        ("京都　ホテル", "京都ホテル", ""),
        ("New York", "New York", ""),
        ("山田 太郎 ヤマダ タロウ", "山田 太郎", "ヤマダタロウ"),
        ("（株）東芝", "（株）東芝", ""),
        ("沼利部（ぬまりべ）さん", "沼利部さん", "ヌマリベサン"),
        ("箱根の月見荘（つきみそう）", "箱根の月見荘", "ハコネノツキミソウ"),
        ('"はい、チーズ"', "はい、チーズ", ""),
    ],
)
def test_the_rest_of_a_name_is_not_taken_for_its_reading(line, word, reading):
    assert entries(line) == [(word, reading, 0)]


@pytest.mark.parametrize("line", ["東京、大阪、京都", "りんご、みかん"])
def test_several_words_on_a_line_are_refused(line):
    with pytest.raises(InputError, match=r"list, line 2: .*give each word a line"):
        listed(f"渋谷\n{line}")


@pytest.mark.parametrize(
    ("line", "phrase", "reading"),
    [
        ("はい、そうです", "はい、そうです", ""),
        ("予約,おねがいします", "予約,おねがいします", ""),
        ("紅茶（アイス）", "紅茶（アイス）", ""),
        ('"はい,そうです",,', "はい,そうです", ""),
        ("月見荘，ツキミソウ", "月見荘", "ツキミソウ"),
        ("沼利部（ヌマリベ）です", "沼利部です", "ヌマリベデス"),
    ],
)
def test_a_phrase_keeps_all_but_its_reading(line, phrase, reading):
    assert parse_phrase(Row(1, line), JAPANESE) == (1, phrase, reading, 0)


def test_a_lexicon_has_rows_of_cells():
    rows = rows_of("\ufeffWord,Phones\r\n,\r\nyes，y eh s\r\n", writing_for("en"))
    assert [(row.line, row.cells) for row in rows] == [(3, ["yes", "y eh s"])]


def test_a_cell_of_several_lines_is_refused():
    with pytest.raises(InputError, match="line 1: a quote is not closed"):
        listed('"月見荘\n別館",ツキミソウ')
