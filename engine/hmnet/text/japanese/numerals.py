"""Japanese numerals, between kanji as they are spoken and digits as they are written."""

import re

KANJI_DIGITS = "〇一二三四五六七八九"
NUMERALS = KANJI_DIGITS + "十百千万億兆."
TO_KANJI = str.maketrans("0123456789零", KANJI_DIGITS + "〇")
_TO_DIGITS = str.maketrans(KANJI_DIGITS, "0123456789")
_PLACES = {"千": 1000, "百": 100, "十": 10, "": 1}
_MYRIADS = ("", "万", "億", "兆")
_BELOW_MYRIAD = re.compile("((?=[1-9]?[千百十])(?:[1-9]?千)?(?:[1-9]?百)?(?:[1-9]?十)?(?:[1-9](?![千百十]))?)")


def to_digits(kanji: str) -> str:
    """Write 千九百八十五 as 1985, 三万五千 as 3万5000, and 〇九〇 as 090."""
    written = ""
    for piece in filter(None, _BELOW_MYRIAD.split(kanji.translate(_TO_DIGITS))):
        if _BELOW_MYRIAD.fullmatch(piece):
            parts = re.findall("(?=.)([1-9]?)([千百十]?)", piece)
            piece = str(sum(int(digit or 1) * _PLACES[place] for digit, place in parts))
        # Two numbers in a row must not fuse into a third: 二三十 is 2、30.
        written += "、" + piece if written[-1:].isdigit() and piece[0].isdigit() else piece
    return re.sub(r"(?<!\d)\.|\.(?!\d)", "点", written)


def to_kanji(text: str) -> str:
    """Spell every run of ASCII digits in kanji."""
    return re.sub("[0-9]+", lambda match: _spell(match[0]), text).replace("零", "〇")


def _spell(digits: str) -> str:
    if digits.startswith("0") or len(digits) > 4 * len(_MYRIADS):
        return digits.translate(TO_KANJI)
    spelled, rest = "", int(digits)
    for myriad in _MYRIADS:
        rest, group = divmod(rest, 10_000)
        if group:
            figures = [(group // size % 10, place) for place, size in _PLACES.items()]
            parts = [KANJI_DIGITS[figure] * (figure > 1 or not place) + place for figure, place in figures if figure]
            spelled = "".join(parts) + myriad + spelled
    return spelled
