"""Pronouncing what users write in kana."""

import re

from hmnet.errors import InputError
from hmnet.text.japanese import kana
from hmnet.text.terms import Entry, Phones, Term

_LONGEST_WORD = 6  # kana; a longer run without spaces is taken syllable by syllable
_RUN = re.compile(r"\w[\w\u3099\u309aﾞﾟ]*\W*")
_SYLLABLE = re.compile(r"\w[ぁぃぅぇぉゃゅょァィゥェォャュョｧ-ｮ\u3099\u309aﾞﾟ]*[いうイウーｰ]?[っッｯ]?\W*")
_LETTER = re.compile("[^ンッー][ァィゥェォャュョ]?ー*|.")
_PARTICLE_SOUNDS = {"ハ": "ワ", "ヘ": "エ"}


def tidy_reading(reading: str) -> str:
    return re.sub(r"\W", "", kana.to_katakana(reading))


def pronounce(reading: str) -> list[Phones]:
    """Return a reading as it is usually said and, where that differs, as it is spelled."""
    katakana = tidy_reading(reading)
    if not kana.is_katakana(katakana):
        raise InputError(f"the reading {reading[:40]!r} must be in kana")
    literal = " ".join(kana.phones_of(katakana))
    spoken = re.sub(r"\bo u\b", "o o", literal)  # トウキョウ is said トーキョー
    spoken = re.sub(r"\be i\b", "e e", spoken)
    return [tuple(phones.split()) for phones in dict.fromkeys([spoken, literal])]


def read_aloud(text: str) -> list[list[Entry]]:
    """Return the pronunciations of each word of a text in kana. Spaces and punctuation set words apart."""
    words: list[str] = []
    for run in _RUN.findall(text):
        words += [run] if len(run) <= _LONGEST_WORD else _SYLLABLE.findall(run)
    return [_ways_to_say(word) for word in words]


def _ways_to_say(word: str) -> list[Entry]:
    reading = tidy_reading(word)
    pronunciations = pronounce(reading)
    if particle := _PARTICLE_SOUNDS.get(reading[-1]):
        pronunciations += pronounce(reading[:-1] + particle)
    return [Entry(Term(word, reading), phones) for phones in pronunciations]


def spell(reading: str) -> list[Entry]:
    """Return a reading as katakana letters, or nothing if one of them has no sound."""
    entries = [Entry(Term(letter, letter, "spelling"), kana.phones_of(letter)) for letter in _LETTER.findall(reading)]
    return entries if all(entry.phones for entry in entries) else []
