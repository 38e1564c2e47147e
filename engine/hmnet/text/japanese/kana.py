"""Katakana, morae and the report's 25 phones."""

import re
import unicodedata
from functools import cache
from itertools import chain

from hmnet.text.terms import Phones

VOWELS = ("a", "i", "u", "e", "o")
_ROWS = {
    "": "アイウエオ", "k": "カキクケコ", "s": "サ_スセソ", "t": "タ__テト", "n": "ナニヌネノ", "h": "ハヒフヘホ",
    "m": "マミムメモ", "j": "ヤ_ユ_ヨ", "r": "ラリルレロ", "w": "ワ____", "g": "ガギグゲゴ", "z": "ザ_ズゼゾ",
    "d": "ダ__デド", "b": "バビブベボ", "p": "パピプペポ", "sh": "_シ___", "ch": "_チ___", "ts": "__ツ__",
    "zh": "_ジ___",
}  # fmt: skip
_PLAIN: dict[str, Phones] = {"ン": ("ng",), "ッ": ("q",)} | {
    kana: (consonant, vowel) if consonant else (vowel,)
    for consonant, row in _ROWS.items()
    for kana, vowel in zip(row, VOWELS, strict=True)
    if kana != "_"
}
PHONES = frozenset(chain.from_iterable(_PLAIN.values()))
_SAME_SOUND = str.maketrans("ヲヰヱヂヅヴヵヶヮ", "オイエジズブカケァ")
_FULL_SIZE = str.maketrans("ァィゥェォャュョ", "アイウエオヤユヨ")
_TO_KATAKANA = {code: code + 0x60 for code in range(ord("ぁ"), ord("ゖ") + 1)}
_MORA = re.compile("[^ンッー][ァィゥェォャュョヮ]|.")


def to_katakana(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(_TO_KATAKANA)


def is_katakana(text: str) -> bool:
    return re.fullmatch("[ァ-ヶー]+", text) is not None


def morae(katakana: str) -> list[str]:
    return _MORA.findall(katakana)


def mora_phones(katakana: str) -> list[Phones]:
    """Return the phones of each mora. A long-vowel mark repeats the phone before it."""
    sounds: list[Phones] = []
    for mora in morae(katakana):
        if mora == "ー":
            sounds.append(sounds[-1][-1:] if sounds else ())
        else:
            sounds.append(_sound(mora))
    return sounds


def phones_of(katakana: str) -> Phones:
    return tuple(chain.from_iterable(mora_phones(katakana)))


@cache
def _sound(mora: str) -> Phones:
    mora = mora.translate(_SAME_SOUND).translate(_FULL_SIZE)
    if len(mora) == 1:
        return _PLAIN[mora]
    (*onset, vowel), glide = _PLAIN[mora[0]], _PLAIN[mora[1]]
    if glide == (vowel,):  # なぁ is a long な
        return (*onset, vowel, vowel)
    if glide[0] == "j":
        return (*(phone for phone in onset if phone != "j"), *glide)
    if vowel == "i" and glide == ("e",):
        return (*onset, "j", "e")
    if vowel == "u" and onset in ([], ["k"], ["g"]):
        return (*onset, "w", *glide)
    return (*onset, *glide)
