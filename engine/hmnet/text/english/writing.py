"""The conventions of English, gathered from the modules beside this one."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from hmnet.text.english import grouping, numerals, phrases, pronouncing, reading, words
from hmnet.text.punctuation import Punctuator, WordContext
from hmnet.text.terms import Entry, Phones, Term
from hmnet.text.writing import Group, Wording, Writing

_WITH_STOPS = rf"\b(?:{reading.ABBREVIATION}|{reading.DOTTED_LETTERS})"  # whose full stops end no sentence
_WORD_OR_MARK = re.compile(rf"{_WITH_STOPS}|\w+(?:(?:['’-]|[.,:](?=\d))\w+)*|\S")
_CLAUSE = re.compile(rf"((?:{_WITH_STOPS}|(?<=\w)[.,:](?=\w)|[^.,;:?!])*)([.,;:?!]?)")
_SAME_WORDS = {"per cent": "percent", "et cetera": "etcetera", "a m": "am", "p m": "pm"}


class English(Writing):
    """Says digits and abbreviations in words, and writes words with capitals and digits. A lexicon gives the phones."""

    has_capitals = True
    fillers = words.FILLERS
    mark_context = WordContext

    def read(self, text: str, *, quickly: bool = False) -> list[Entry]:
        return [Entry(term, ()) for term in reading.read(text)]

    def read_in_bulk(self, text: str) -> list[Entry]:
        return [Entry(term, ()) for term in reading.read_uncapitalised(text)]

    def wordings(self, text: str) -> list[Wording]:
        return reading.wordings(text)

    def clauses(self, text: str) -> list[tuple[str, str]]:
        return _CLAUSE.findall(text)

    def split_words(self, text: str) -> list[str]:
        return _WORD_OR_MARK.findall(text)

    def term_of(self, word: str) -> Term:
        return words.term_of(word)

    def pronounce(self, reading: str) -> list[Phones]:
        return [pronouncing.phones_in(reading) or tuple(reading.split())]

    def is_respelling(self, reading: str) -> bool:
        return not pronouncing.phones_in(reading)

    def guess(self, word: str, known: Callable[[str], list[Phones]]) -> list[Phones]:
        return pronouncing.guess(word, known)

    def group(self, terms: Sequence[Term], pauses: Sequence[float] = ()) -> list[Group]:
        return grouping.group(terms, pauses)

    def settled(self, terms: Sequence[Term]) -> int:
        return grouping.settled(terms)

    def opening(self, word: str) -> str:
        """A word with a capital of its own, such as iPhone, stays as it is."""
        return word[:1].upper() + word[1:] if word.islower() else word

    def punctuator(self) -> Punctuator:
        return _punctuator()

    def line_breaks(self, text: str) -> dict[int, bool]:
        return phrases.line_breaks(text)

    def ipa(self, phones: Sequence[str]) -> list[str]:
        return [pronouncing.IPA.get(phone, phone) for phone in phones]

    def scoring_units(self, text: str) -> list[str]:
        """Return the spoken words but fillers. Numerals are written and read again, so each number is said one way."""
        spoken = " ".join(term.text for term in reading.read(unicodedata.normalize("NFKC", text))).lower()
        spoken = re.sub(rf"\b({'|'.join(_SAME_WORDS)})\b(?!')", lambda match: _SAME_WORDS[match[0]], spoken)
        spoken = re.sub(rf"\ba (?=(?:hundred|{'|'.join(numerals.SCALES)})\b)", "one ", spoken)
        with_letters = re.sub(r"(?<!\S)[a-z](?!\S)", lambda letter: letter[0].upper(), spoken.replace("-", " "))
        terms = map(words.term_of, with_letters.split())
        groups = self.group([term for term in terms if term.kind != "filler"])
        said = (reading.read(group.text) if group.is_number else [Term(group.text)] for group in groups)
        return [term.text.lower().rstrip(".") for way in said for term in way]


@cache
def _punctuator() -> Punctuator:
    return Punctuator.load(Path(__file__).parent, WordContext)
