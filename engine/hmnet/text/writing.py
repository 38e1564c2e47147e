"""The conventions of a language that puts spaces between its words."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from hmnet.errors import InputError
from hmnet.results import Phone
from hmnet.text.mark_model import Mark
from hmnet.text.punctuation import Context, Punctuator
from hmnet.text.terms import Entry, Phones, Term

_WORD = re.compile(r"[^\s.,;:!?\"“”()\[\]]+")
_LONGEST_SENTENCE = 400  # characters


class Group(NamedTuple):
    """Consecutive terms that are written as one word."""

    text: str
    terms: slice
    filler: bool = False
    is_number: bool = False
    gap: Literal["", "space", "comma"] = ""  # the least that keeps it from fusing with the word before
    is_title: bool = False  # such as "Mr.", which no mark may follow


class Wording(NamedTuple):
    """A written word, which lasts until the next one starts."""

    start: int  # in characters
    ways: list[list[Term]]  # to say it, the usual one first


class Writing:
    """How a language is read and written. A language's package overrides what differs."""

    separator = " "  # between words
    has_capitals = False  # which tell terms apart, and start sentences
    fillers: tuple[str, ...] = ()  # which speakers say and written text lacks
    mark_symbols = ("", ",", ".", "?")  # by Mark
    mark_context = Context  # what its mark model sees of a text
    unambiguous_stops = ""  # marks that never stand inside a word or a number
    unambiguous_commas = ""
    commas = ",;:"
    sentence_ends = ".?!"
    enclosing_marks = '()[]"“”…'
    line_length = 42  # characters in a line of a subtitle
    syllable_tier = "syllables"  # its name in a TextGrid
    # Patterns for the first two cells of a list's header.
    word_heading = "words?|terms?|phrases?|names?"
    reading_heading = "readings?|pronunciations?|phones|phonemes|boost"

    def read(self, text: str, *, quickly: bool = False) -> list[Entry]:
        """Split text into terms. Phones are empty where the writing alone does not give them.

        `quickly` does without the readings that depend on a sentence's context.
        """
        return [Entry(Term(word), ()) for word in _WORD.findall(text)]

    def read_in_bulk(self, text: str) -> list[Entry]:
        """Read one of very many lines, nearly as `read` does, and faster if the language has a way."""
        return self.read(text)

    def wordings(self, text: str) -> list[Wording]:
        """Return the words that each written word stands for, if the language can say one in several."""
        return []

    def clauses(self, text: str) -> list[tuple[str, str]]:
        """Cut text at its marks. Return each piece with the mark after it, if it has one."""
        marks = re.escape(self.commas + self.sentence_ends)
        pieces = re.split(rf"(?!(?<=\w)[.,][0-9A-Za-z])([{marks}])", text)  # 3.5 and 1,000 stay whole
        return list(zip(pieces[::2], [*pieces[1::2], ""], strict=True))

    def term_of(self, word: str) -> Term:
        """Return the term for a word of a pronouncing dictionary."""
        return Term(word)

    def guess(self, word: str, known: Callable[[str], list[Phones]]) -> list[Phones]:
        """Return likely ways to say a word that the lexicon lacks. `known` looks other words up in it."""
        return []

    def is_respelling(self, reading: str) -> bool:
        """Tell whether a reading that a user has given is other words that sound the same, to be read as text."""
        return False

    def other_readings(self, term: Term) -> list[Entry]:
        """Return ways to read a term's text that its context did not suggest."""
        return []

    def pronounce(self, reading: str) -> list[Phones]:
        """Return the ways to say a reading that a user has given; here, phones with spaces between them."""
        return [tuple(reading.split())]

    def read_aloud(self, text: str) -> list[list[Entry]]:
        """Return the pronunciations of each word of a text that is written as it sounds."""
        raise InputError("this model's language has no kana")

    def own_phones(self, names: Sequence[str]) -> list[Phones]:
        """Return the phones that each label of another toolkit stands for."""
        return [(name,) for name in names]

    def tidy_reading(self, reading: str) -> str:
        return reading

    def is_reading(self, text: str) -> bool:
        """Tell whether text is plainly a reading rather than ordinary writing."""
        return False

    def is_in_dictionary(self, word: str) -> bool:
        """Tell whether something that looks like a reading is also a word."""
        return False

    def likeness(self, word: str, reading: str) -> float:
        """Return how close a reading is to the nearest one that the word is known to have, from 0 to 1."""
        return 0.0

    def spell(self, term: Term) -> list[Entry]:
        """Return a term as the letters that stand for unknown words, if the language has such letters."""
        return []

    def is_spelled_out(self, term: Term) -> bool:
        """Tell whether a term is written in the letters of `spell`, as foreign names are."""
        return False

    def group(self, terms: Sequence[Term], pauses: Sequence[float] = ()) -> list[Group]:
        """Turn recognised terms into written words. `pauses` has the seconds before each term, if they are known."""
        return [Group(term.text, slice(n, n + 1), term.kind == "filler") for n, term in enumerate(terms)]

    def settled(self, terms: Sequence[Term]) -> int:
        """Return how many of the terms will be written as they are now, whatever follows."""
        return len(terms)

    def opening(self, word: str) -> str:
        """Return a word as it is written at the start of a sentence."""
        return word

    def sentences(self, text: str) -> list[str]:
        """Cut a long text into pieces that can be read one by one, where possible between sentences."""
        inside = f"[^\n{self.unambiguous_stops}]"
        sentence = f"{inside}{{0,{_LONGEST_SENTENCE}}}[\n{self.unambiguous_stops}]"
        clause = rf"{inside}{{0,{_LONGEST_SENTENCE}}}[\s{self.unambiguous_commas}]"
        return re.findall(f"{sentence}|{clause}|{inside}{{1,{_LONGEST_SENTENCE}}}", text)

    def split_words(self, text: str) -> list[str]:
        """Cut text into words and marks, quickly and without reading it."""
        return re.findall(r"\w+(?:['.,]\w+)*|\S", text)

    def mark_of(self, symbols: str) -> Mark:
        """Return the strongest mark among some punctuation, in whatever style it is written."""
        if "?" in unicodedata.normalize("NFKC", symbols):
            return Mark.QUESTION
        if any(symbol in self.sentence_ends for symbol in symbols):
            return Mark.FULL_STOP
        return Mark.COMMA if any(symbol in self.commas for symbol in symbols) else Mark.NONE

    def punctuator(self) -> Punctuator | None:
        """Return what chooses the marks between words, if the language has a model for that."""
        return None

    def gap(self, before: str, after: str) -> str:
        """Return what goes between the texts of two segments."""
        return self.separator if before and after else ""

    def join(self, texts: Iterable[str]) -> str:
        """Make one text of segments' texts, such that no two words become a third."""
        pieces = [""]
        for text in filter(None, texts):
            pieces.append(self.gap(pieces[-1], text) + text)
        return "".join(pieces)

    def line_breaks(self, text: str) -> dict[int, bool]:
        """Return the offsets at which a line may start, and for each whether a phrase starts there."""
        return {match.end(): True for match in re.finditer(r"\s+(?=\S)", text)}

    def ipa(self, phones: Sequence[str]) -> list[str]:
        """Return an IPA symbol for each phone of a word."""
        raise InputError("this model's language has no IPA labels")

    def syllables(self, phones: Sequence[Phone]) -> list[Phone]:
        """Join the timed phones of a word into the language's units of rhythm, if it has any."""
        return []

    def text_of(self, terms: Sequence[Term]) -> str:
        """Return the terms' text with no punctuation."""
        words = [group for group in self.group(terms) if not group.filler]
        texts = [f" {word.text}" if word.gap and not self.separator else word.text for word in words]
        return self.separator.join([*map(self.opening, texts[:1]), *texts[1:]])

    def scoring_units(self, text: str) -> list[str]:
        return _WORD.findall(unicodedata.normalize("NFKC", text).lower())
