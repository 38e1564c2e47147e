"""How English speakers say Japanese words that are written in Hepburn's romanisation."""

import re

from hmnet.text.terms import Phones

_SYLLABLES = (
    "(?:kk?|pp?|[gnbmr])?[aiueo]", "(?:ss?|z)[aueo]", "(?:tt?|d)[aeo]", "h[aieo]", "(?:ss?h|t?ch|j)[aiuo]",
    "(?:kk?|pp?|[gnhbmr])?y[auo]", "t?tsu", "fu", "wa",
)  # fmt: skip
_WORD = re.compile(f"(?:(?:{'|'.join(_SYLLABLES)})(?:n(?![aiueo]|y[auo]))?)+")
_SOUND = re.compile(r"t?ch|s?sh|t?ts|kk|pp|ss|tt|ai|ei|ou|oo|uu|.")
_PHONES = {
    "a": "AA", "i": "IY", "u": "UW", "e": "EH", "o": "OW", "ai": "AY", "ei": "EY", "ou": "OW", "oo": "OW", "uu": "UW",
    "ch": "CH", "tch": "CH", "sh": "SH", "ssh": "SH", "ts": "T S", "tts": "T S", "j": "JH", "h": "HH",
}  # fmt: skip


def pronounce(word: str) -> Phones:
    """Return nothing unless the word, in lower case, is made of Japanese syllables."""
    if not _WORD.fullmatch(word):
        return ()
    phones = [phone for sound in _SOUND.findall(word) for phone in _PHONES.get(sound, sound[0].upper()).split()]
    return (*phones[:-1], "EY") if phones[-1] == "EH" else tuple(phones)
