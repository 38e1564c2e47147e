"""From recognised terms to written words: numbers, acronyms and words that were spelled out."""

import re
from collections.abc import Sequence

from hmnet.text.japanese import numerals
from hmnet.text.japanese.numbers import NumberFinder, may_join_number
from hmnet.text.terms import Term
from hmnet.text.writing import Group

_LETTER_NAMES = {
    "エー": "A", "エイ": "A", "ビー": "B", "シー": "C", "ディー": "D", "イー": "E", "エフ": "F", "ジー": "G",
    "エイチ": "H", "エッチ": "H", "アイ": "I", "ジェー": "J", "ジェイ": "J", "ケー": "K", "ケイ": "K", "エル": "L",
    "エム": "M", "エヌ": "N", "オー": "O", "ピー": "P", "キュー": "Q", "アール": "R", "エス": "S", "ティー": "T",
    "ユー": "U", "ブイ": "V", "ダブリュー": "W", "エックス": "X", "ワイ": "Y", "ゼット": "Z",
}  # fmt: skip
_LETTER_NAME = re.compile("|".join(sorted(_LETTER_NAMES, key=len, reverse=True)))
_LETTERS = re.compile(f"(?:{_LETTER_NAME.pattern})+")
_MINUS_FOR_HYPHEN = re.compile("(?<=[0-9A-Za-z])−(?=[0-9A-Za-z])")  # as older vocabularies have it
_LATIN_END = re.compile("[A-Za-z]{2}$")
_LATIN_START = re.compile("[A-Za-z]{2}")
_DIGITS = tuple("0123456789")
_NUMERALS = (*_DIGITS, *numerals.KANJI_DIGITS, *numerals.PLACES)


def group(terms: Sequence[Term], pauses: Sequence[float]) -> list[Group]:
    numbers = NumberFinder(terms, pauses)
    groups = []
    previous = None  # the last word that is no filler
    start = 0
    while start < len(terms):
        word = numbers.number_at(start) or _letters_at(terms, start) or _plain_word(terms, start)
        if not word.filler:
            word = previous = _kept_apart(previous, word) if previous else word
        groups.append(word)
        start = word.terms.stop
    return groups


def settled(terms: Sequence[Term]) -> int:
    """Return how many of the terms will be written as they are now, whatever follows."""
    count = len(terms)
    while count and (may_join_number(terms, count - 1) or _may_be_letters(terms[count - 1])):
        count -= 1
    return count


def _plain_word(terms: Sequence[Term], place: int) -> Group:
    term = terms[place]
    return Group(_MINUS_FOR_HYPHEN.sub("-", term.text), slice(place, place + 1), filler=term.kind == "filler")


def _may_be_letters(term: Term) -> bool:
    return term.kind == "spelling" or (term.kind == "word" and _LETTERS.fullmatch(term.text) is not None)


def _letters_at(terms: Sequence[Term], start: int) -> Group | None:
    """Join the names of Latin letters into an acronym, or else katakana letters into a word."""
    stop = start
    while stop < len(terms) and _may_be_letters(terms[stop]):
        stop += 1
    if stop == start:
        return None
    text = "".join(term.text for term in terms[start:stop])
    names = _LETTER_NAME.findall(text)
    least_letters = 3 if stop == start + 1 else 2  # キューピー and オーケー are words
    if "".join(names) == text and len(names) >= least_letters:
        return Group("".join(_LETTER_NAMES[name] for name in names), slice(start, stop))
    stop = start
    while stop < len(terms) and terms[stop].kind == "spelling":
        stop += 1
    return Group("".join(term.text for term in terms[start:stop]), slice(start, stop)) if stop > start else None


def _kept_apart(before: Group, word: Group) -> Group:
    """Give a word the gap that keeps it and the word before from reading as one."""
    if before.is_number or word.is_number:
        myriad_ends = before.is_number and before.text.endswith(tuple(numerals.MYRIADS))
        numerals_meet = (myriad_ends or before.text.endswith(_NUMERALS)) and word.text.startswith(_NUMERALS)
    else:
        numerals_meet = before.text.endswith(_DIGITS) and word.text.startswith(_DIGITS)
    if numerals_meet:
        return word._replace(gap="comma")
    if _LATIN_END.search(before.text) and _LATIN_START.match(word.text):
        return word._replace(gap="space")
    return word
