import random

import pytest

from hmnet.text import writing_for
from hmnet.text.terms import Term

JAPANESE = writing_for("ja")
KINDS = {"#": "number", "+": "counter", "~": "filler", "*": "spelling"}


def spoken(notation):
    """Terms are `text/reading`, after a sign of their kind. `_` is a long pause."""
    terms = []
    pauses = [0.0]
    for item in notation.split():
        if item == "_":
            pauses[-1] = 0.6
            continue
        text, _, reading = item.lstrip("".join(KINDS)).partition("/")
        for each in text if item[0] == "#" else [text]:
            terms.append(Term(each, reading, KINDS.get(item[0], "word")))
            pauses.append(0.0)
    return terms, pauses[:-1]


def written(terms, pauses=()):
    gaps = {"": "", "space": " ", "comma": "、"}
    return "".join(gaps[group.gap] + group.text for group in JAPANESE.group(terms, pauses) if not group.filler)


CASES = {
    "#二三 +日": "2、3日",
    "#二 三日/サンニチ": "2、3日",
    "#五六 +人": "5、6人",
    "#三五 +人": "3、5人",
    "#十二三 +歳": "12、3歳",
    "#二三万 +円": "2、3万円",
    "#百二三十 +人": "百二三十人",
    "#二三 +号室": "23号室",
    "#二〇二四 +年": "2024年",
    "#百二十 _ #三百五十": "120、350",
    "#百二十三百五十": "120、350",
    "#百 _ #二十": "100、20",
    "#二万 _ #五千": "2万、5000",
    "#三万五万": "3万、5万",
    "#十一十二": "11、12",
    "#百二十 ~えー #五 +円": "120、5円",
    "#二千二十四 4月/シガツ": "2024、4月",
    "#十 2月/ニガツ": "12月",
    "PS4 #二 +台": "PS4、2台",
    "数/スウ #十 +人": "数十人",
    "何/ナン #百万 +円": "何百万円",
    "#十 数/スウ +年": "十数年",
    "数千/スウセン #万 +円": "数千万円",
    "人数/ニンズウ #十 +人": "人数10人",
    "#〇.三 +キロ": "0.3キロ",
    "ゼロ +点 #五": "0.5",
    "れい 点 #〇五 +%": "0.05%",
    "零点/レイテン #三 +キロ": "0.3キロ",
    "一点/イッテン #五 +倍": "1.5倍",
    "#三 +点 #一四": "3.14",
    "#三 +点 #一 +セット": "3点1セット",
    "#三 +点 _ #五 +点": "3点5点",
    "#二.五万 +人": "2.5万人",
    "#三 +分の #一": "3分の1",
    "#三 +分/ブン の #一": "3分の1",
    "十分/ジュウブン の #三": "10分の3",
    "十分/ジュウブン です": "十分です",
    "○/マル #三 の #一二三四 の #五六七八": "03の1234の5678",
    "○/マル さん の #一二三四": "03の1234",
    "ゼロ #九 ゼロ _ #一二三四": "090、1234",
    "#〇四五 の #二三 の #四五六七": "045の23の4567",
    "#八 まる #一 +号室": "801号室",
    "まる #三 +年": "まる3年",
    "ゼロ から": "ゼロから",
    "#二 千円/センエン": "2000円",
    "#十 一回/イッカイ": "11回",
    "一番/イチバン いい": "一番いい",
    "九時/クジ 三十分/サンジュップン": "9時30分",
    "#二十 四日/ヨッカ": "24日",
    "#十 三日/ミッカ": "10、3日",
    "#三": "3",
    "*エー *ティー *エ *ム": "ATM",
    "エーティーエム で": "ATMで",
    "エー アイ が": "AIが",
    "キューピー の ティー": "キューピーのティー",
    "*ア *イ *ス": "アイス",
    "Wi−Fi": "Wi-Fi",
    "Google Chrome": "Google Chrome",
}


@pytest.mark.parametrize(("notation", "text"), CASES.items())
def test_terms_are_written_with_the_value_that_was_said(notation, text):
    assert written(*spoken(notation)) == text


def in_myriads(number):
    parts = [(number // 10**power % 10_000, name) for power, name in ((12, "兆"), (8, "億"), (4, "万"), (0, ""))]
    return "".join(f"{value}{name}" for value, name in parts if value)


def random_number(chance):
    whole = int(10 ** chance.uniform(0.5, 14))
    small = chance.randrange(2, 1000)
    digits = "".join(chance.choices("0123456789", k=8))
    low = chance.randrange(2, 9)
    return chance.choice(
        [
            f"{in_myriads(whole)}円",
            f"{in_myriads(whole // 10 ** chance.randrange(len(str(whole))) * 1000)}人",
            f"{small + 10}{chance.choice('個本枚回歳年秒台')}",
            f"{chance.choice([0, small])}.{digits[: chance.randrange(1, 4)]}{chance.choice(['キロ', '%', '倍'])}",
            f"{small}分の{chance.randrange(1, small)}",
            f"{low}、{low + 1}{chance.choice(['人', '年', '個', '万円'])}",
            f"{chance.randrange(1900, 2100)}年{chance.randrange(1, 13)}月{chance.randrange(1, 32)}日",
            f"{chance.randrange(1, 24)}時{chance.randrange(2, 60)}分",
            f"0{digits}",
        ]
    )


def test_a_number_that_is_read_aloud_is_written_with_the_same_value():
    chance = random.Random(0)
    for _ in range(600):
        text = f"それは{random_number(chance)}です"
        assert written([entry.term for entry in JAPANESE.read(text, quickly=True)]) == text


def test_numbers_with_a_pause_between_them_never_fuse():
    chance = random.Random(0)
    for _ in range(300):
        numbers = [in_myriads(int(10 ** chance.uniform(0, 4)) * 10 ** chance.randrange(4)) for _ in range(3)]
        terms = []
        pauses = []
        for number in numbers:
            entries = JAPANESE.read(number, quickly=True)
            terms += [entry.term for entry in entries]
            pauses += [0.5] + [0.0] * (len(entries) - 1)
        assert written(terms, pauses) == "、".join(numbers)


def test_settled_words_are_written_the_same_whatever_follows():
    chance = random.Random(0)
    sentences = [spoken(notation)[0] for notation in CASES]
    for _ in range(3000):
        terms = [term for each in chance.choices(sentences, k=3) for term in each if chance.random() < 0.8]
        pauses = chance.choices([0.0, 0.0, 0.0, 0.6], k=len(terms))
        whole = JAPANESE.group(terms, pauses)
        for count in range(len(terms)):
            settled = JAPANESE.group(terms[: JAPANESE.settled(terms[:count])], pauses)
            assert settled == whole[: len(settled)], terms


@pytest.mark.parametrize(
    ("texts", "joined"),
    [(["120", "", "350"], "120 350"), (["2万", "5000円"], "2万 5000円"), (["はい。", "3つ", "です"], "はい。3つです")],
)
def test_segments_are_joined_so_that_numbers_cannot_fuse(texts, joined):
    assert JAPANESE.join(texts) == joined


@pytest.mark.parametrize(
    ("text", "said"),
    [("二三日", "2、3日"), ("3〜5個", "3から5個"), ("9:05", "9時5分"), ("¥1,500", "1500円"), ("三分の一", "3分の1")],
)
def test_other_spellings_are_read_as_people_say_them(text, said):
    assert written([entry.term for entry in JAPANESE.read(text)]) == said
