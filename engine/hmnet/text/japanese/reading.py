"""From Japanese text to terms and their phones, with Open JTalk."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

from hmnet.text.japanese import kana, numerals
from hmnet.text.japanese.quantities import split_quantity
from hmnet.text.terms import Entry, Term

# Open JTalk has a fixed input buffer, so long text goes in by the clause.
_CLAUSE = re.compile(r"[^。！？!?\n\0]{1,200}(?:、|(?=[。！？!?\n\0])|$)|[^。！？!?\n\0]{1,200}")
# Sudachi would cut numbers into digits, and refuses long text.
_DIGITS_OR_OTHER = re.compile("([0-9]+(?:[.,][0-9]+)*)|([^0-9]{1,4000})")
# Only these: Open JTalk also calls あの and その fillers, and leaving those out would lose meaning.
_FILLER = re.compile("(えー*っ?と|ええっ?と)ー*|えー+|あのー+|そのー+|うーん+と?|んー+と?")
_LATIN_SIGNS = str.maketrans("−’", "-'")  # Open JTalk widens these, and NFKC does not undo it

_DIGIT = "[〇一二三四五六七八九]"
_NUMERAL = "[0-9一二三四五六七八九十百千万]"
# Open JTalk would read these as other numbers, or leave their symbols out.
_RESPELLINGS = [
    (
        re.compile(
            f"(?<!{_DIGIT})(?=一二|二三|三四|四五|五六|六七|七八|八九)(.)(?=.[十百千万日人年回個分度本枚軒歩円歳週時])"
        ),
        r"\1、",
    ),
    (re.compile("(?<=[0-9])[~〜](?=[0-9])"), "から"),
    (re.compile("(?<![0-9:])0?([12]?[0-9]):00(?![0-9:])"), r"\1時"),
    (re.compile("(?<![0-9:])0?([12]?[0-9]):(?:0([1-9])|([1-5][0-9]))(?![0-9:])"), r"\1時\2\3分"),
    (re.compile("¥([0-9]+(?:,[0-9]{3})*[万億]?)円?"), r"\1円"),
]
_FRACTION_BAR = re.compile(f"(?<={_NUMERAL})分の(?={_NUMERAL})")  # Open JTalk reads it as minutes


class _Token(NamedTuple):
    """A word, and its sound in katakana if it has one."""

    term: Term
    sound: str


_OVER = _Token(Term("分の", "ブンノ", "counter"), "ブンノ")
_CIRCLE = "マル"
_SPELLED_DECIMAL_START = ["ゼロ", "点"]
_DECIMAL_START = [_Token(Term("〇", "ゼロ", "number"), "ゼロ"), _Token(Term(".", "テン", "number"), "テン")]


def read(text: str, *, quickly: bool) -> list[Entry]:
    """Return the terms of a text, without its punctuation. One that cannot be read has no phones."""
    import pyopenjtalk  # half a second, which plain recognition does not need

    return read_clauses(text, lambda clause: entries_of(pyopenjtalk.run_frontend(clause, use_vanilla=quickly)))


def read_clauses(text: str, read_clause: Callable[[str], list[Entry]]) -> list[Entry]:
    """Cut a text into pieces that Open JTalk reads rightly, and join what `read_clause` makes of each."""
    text = unicodedata.normalize("NFKC", text)
    for pattern, spelling in _RESPELLINGS:
        text = pattern.sub(spelling, text)
    entries = []
    for number, piece in enumerate(_FRACTION_BAR.split(text)):
        if number > 0:
            entries.append(Entry(_OVER.term, kana.phones_of(_OVER.sound)))
        for clause in _CLAUSE.findall(piece):
            entries += read_clause(clause)
    return entries


def entries_of(nodes: Iterable[Any]) -> list[Entry]:
    """Return the terms that Open JTalk's nodes stand for."""
    entries = []
    for term, sound in _tokens(nodes):
        phones = kana.phones_of(sound) if kana.is_katakana(sound) else ()
        if phones:
            entries.append(Entry(term, phones))
        elif any(character.isalnum() for character in term.text):
            entries.append(Entry(term._replace(reading=""), ()))
    return entries


def dictionary_readings(word: str, *, of_people: bool) -> list[str]:
    """Return a word's readings in katakana, with or without those that only people's names have."""
    found = [entry for entry in dictionary().lookup(word) if of_people or "人名" not in entry.part_of_speech()]
    readings = dict.fromkeys(entry.reading_form() for entry in found)
    return [reading for reading in readings if kana.is_katakana(reading)]


def is_in_dictionary(word: str) -> bool:
    return len(dictionary().lookup(unicodedata.normalize("NFKC", word))) > 0


def split_words(text: str) -> list[str]:
    """Cut text with Sudachi, which is many times faster than Open JTalk and cuts much as it does."""
    words = []
    for digits, other in _DIGITS_OR_OTHER.findall(unicodedata.normalize("NFKC", text)):
        words += [digits] if digits else [morpheme.surface() for morpheme in _tokenizer().tokenize(other)]
    return [word for word in words if word]


@cache
def _tokenizer() -> Any:
    return dictionary().create(mode="A", fields=set())


@cache
def dictionary() -> Any:
    import sudachipy

    return sudachipy.Dictionary()


def _tokens(nodes: Iterable[Any]) -> list[_Token]:
    tokens: list[_Token] = []
    for node in nodes:
        term, sound = _token_of(node)
        # 行こ + う sounds イコ + ー, and a long-vowel mark has no sound of its own.
        if sound.startswith("ー") and tokens and kana.is_katakana(tokens[-1].sound):
            before = tokens.pop()
            term = Term(before.term.text + term.text, before.term.reading + term.reading)
            sound = before.sound + sound
        if _FILLER.fullmatch(term.text):
            term = term._replace(kind="filler")
        if term.kind == "number" and [token.term.text for token in tokens[-2:]] == _SPELLED_DECIMAL_START:
            tokens[-2:] = _DECIMAL_START
        tokens += _numerals_apart(_Token(term, sound))
    return tokens


def _token_of(node: Any) -> _Token:
    text = unicodedata.normalize("NFKC", node["string"]).translate(_LATIN_SIGNS)
    sound = node["pron"].replace("’", "")  # the mark of a devoiced vowel
    if text == "〇" and not kana.is_katakana(sound):  # outside a number, Open JTalk takes it for a comma
        return _Token(Term(text, _CIRCLE), _CIRCLE)
    numeral = text.translate(numerals.TO_KANJI)
    is_decimal_point = text == "." and sound == "テン"
    if is_decimal_point or (node["pos_group1"] == "数" and not numeral.strip(numerals.NUMERALS)):
        return _Token(Term(numeral, sound, "number"), sound)
    if node["pos_group2"] == "助数詞":
        return _Token(Term(text, sound, "counter"), sound)
    reading = node["read"] if kana.is_katakana(node["read"]) else sound
    return _Token(Term(text, reading), sound)


def _numerals_apart(token: _Token) -> list[_Token]:
    """Split a number above nine that the dictionary lists whole, so that a language model sees all numbers alike."""
    parts = split_quantity(token.term)
    if len(parts) > 1 and any(part.text in "十百千" for part in parts):
        return [_Token(part, part.reading) for part in parts]
    return [token]
