"""Japanese numerals, between kanji as they are spoken and digits as they are written."""

import re
from typing import Literal

KANJI_DIGITS = "〇一二三四五六七八九"
PLACES = "十百千"
MYRIADS = "万億兆"
NUMERALS = KANJI_DIGITS + PLACES + MYRIADS + "."
TO_KANJI = str.maketrans("0123456789零", KANJI_DIGITS + "〇")
_TO_DIGITS = str.maketrans(KANJI_DIGITS, "0123456789")
_PLACE_VALUES = {"千": 1000, "百": 100, "十": 10, "": 1}

# What the words around a number say of it. Only a code, such as a room's number, is said digit by digit.
Use = Literal["quantity", "code", "unknown"]

# These match numerals whose digits are already in ASCII. A digit belongs to the place after it, but nobody says 一十.
_UNITS = "(?:1(?!千)|[2-9](?![千百十]))"
_WITH_PLACES = f"(?=[1-9]?千|[2-9]?[百十])(?:[1-9]?千)?(?:[2-9]?百)?(?:[2-9]?十)?{_UNITS}?"
_DIGITS = f"(?:0|{_UNITS})+"
_PART = re.compile(
    rf"(?:(?P<with_places>{_WITH_PLACES})|(?P<digits>{_DIGITS}))(?P<decimals>\.{_DIGITS})?(?P<myriad>[{MYRIADS}]?)|."
)
_NEIGHBOURS = "12|23|34|45|56|67|78|89"
_ROUGH_INNER_PLACE = re.compile(f"[百千](?:{_NEIGHBOURS})[十百]")  # 百二三十 has no spelling in digits


def to_digits(kanji: str, use: Use = "unknown") -> str:
    """Write 千九百八十五 as 1985, 三万五千 as 3万5000, and 〇九〇 as 090.

    Numerals that are no one number are set apart, and never fuse into another: 二三十 is 2、30.
    """
    numerals = kanji.translate(_TO_DIGITS)
    if _ROUGH_INNER_PLACE.search(numerals):
        return kanji.replace(".", "点")
    written = ""
    open_myriad = ""  # that of the part before, which a smaller part may continue
    for part in _PART.finditer(numerals):
        figures = _figures(part, use)
        if not figures:  # a point or a myriad with no number before it
            written += part[0].replace(".", "点")
            open_myriad = part[0].strip(".")
            continue
        continues = _rank(part["myriad"]) < _rank(open_myriad) and not figures.startswith("0")
        if written and not continues and not written.endswith("点"):
            written += "、"
        written += figures + part["myriad"]
        open_myriad = "" if part["decimals"] else part["myriad"]
    return written


def _rank(myriad: str) -> int:
    return MYRIADS.index(myriad) + 1 if myriad else 0


def _figures(part: re.Match[str], use: Use) -> str:
    decimals = part["decimals"] or ""
    if part["with_places"]:
        addends = re.findall("(?=.)([1-9]?)([千百十]?)", part["with_places"])
        return str(sum(int(digit or 1) * _PLACE_VALUES[place] for digit, place in addends)) + decimals
    digits = part["digits"] or ""
    if _are_separate_numbers(digits, "quantity" if part["myriad"] else use):
        return "、".join(digits) + decimals
    return digits + decimals


def _are_separate_numbers(digits: str, use: Use) -> bool:
    if use == "quantity":
        return "0" not in digits and len(digits) < 4  # years are sometimes said digit by digit
    return use == "unknown" and re.fullmatch(_NEIGHBOURS, digits) is not None


def to_kanji(text: str) -> str:
    """Spell every run of ASCII digits in kanji."""
    return re.sub("[0-9]+", lambda match: _spell(match[0]), text).replace("零", "〇")


def _spell(digits: str) -> str:
    myriads = ("", *MYRIADS)
    if digits.startswith("0") or len(digits) > 4 * len(myriads):
        return digits.translate(TO_KANJI)
    spelled = ""
    rest = int(digits)
    for myriad in myriads:
        rest, below_myriad = divmod(rest, 10_000)
        if below_myriad:
            spelled = _spell_below_myriad(below_myriad) + myriad + spelled
    return spelled


def _spell_below_myriad(number: int) -> str:
    spelled = ""
    for place, value in _PLACE_VALUES.items():
        digit = number // value % 10
        if digit == 1 and place:
            spelled += place
        elif digit:
            spelled += KANJI_DIGITS[digit] + place
    return spelled
