"""The conventions of Japanese, gathered from the modules beside this one."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from hmnet.results import Phone
from hmnet.text.japanese import bulk_reading, grouping, kana, labels, numerals, phrases, pronouncing
from hmnet.text.japanese import reading as analysis
from hmnet.text.punctuation import Punctuator
from hmnet.text.terms import Entry, Phones, Term
from hmnet.text.writing import Group, Writing


class Japanese(Writing):
    """Reads text with Open JTalk, and writes terms without spaces."""

    separator = ""
    fillers = ("えー", "えーと", "えっと", "えーっと", "あのー", "そのー", "うーん")
    mark_symbols = ("", "、", "。", "？")
    unambiguous_stops = "。"
    unambiguous_commas = "、"
    commas = Writing.commas + "、，"
    sentence_ends = Writing.sentence_ends + "。？！．"
    enclosing_marks = Writing.enclosing_marks + "「」『』（）・"
    line_length = 16
    syllable_tier = "morae"
    word_heading = (
        Writing.word_heading + r"|\w{0,6}(語|語句|語彙|名|名称|名前|名詞|表記|言葉|漢字|見出し|ワード|フレーズ)|ことば"
    )
    reading_heading = (
        Writing.reading_heading + "|(読み|よみ|ヨミ|ふり|フリ|振り)(方|かた|仮名|がな|ガナ)?|かな|カナ|発音|音素列?"
    )

    def read(self, text: str, *, quickly: bool = False) -> list[Entry]:
        return analysis.read(text, quickly=quickly)

    def split_words(self, text: str) -> list[str]:
        return analysis.split_words(text)

    def read_in_bulk(self, text: str) -> list[Entry]:
        return bulk_reading.read(text)

    def other_readings(self, term: Term) -> list[Entry]:
        if term.kind == "counter" or self.is_reading(term.text):  # a counter's sound is fixed by its number
            return []
        others = analysis.dictionary_readings(term.text, of_people=False)  # those are too many to offer
        return [Entry(Term(term.text, other), self.pronounce(other)[0]) for other in others]

    def pronounce(self, reading: str) -> list[Phones]:
        return pronouncing.pronounce(reading)

    def read_aloud(self, text: str) -> list[list[Entry]]:
        return pronouncing.read_aloud(text)

    def own_phones(self, names: Sequence[str]) -> list[Phones]:
        return labels.own_phones(names)

    def tidy_reading(self, reading: str) -> str:
        return pronouncing.tidy_reading(reading)

    def is_reading(self, text: str) -> bool:
        return kana.is_katakana(kana.to_katakana(text))

    def is_in_dictionary(self, word: str) -> bool:
        return analysis.is_in_dictionary(word)

    def likeness(self, word: str, reading: str) -> float:
        in_context = "".join(entry.term.reading for entry in self.read(word, quickly=True))
        known = [in_context, *analysis.dictionary_readings(word, of_people=True)]
        return max(Levenshtein.normalized_similarity(each, self.tidy_reading(reading)) for each in known)

    def spell(self, term: Term) -> list[Entry]:
        return pronouncing.spell(term.reading)

    def is_spelled_out(self, term: Term) -> bool:
        return term.kind == "word" and len(term.text) > 2 and kana.is_katakana(term.text)

    def group(self, terms: Sequence[Term], pauses: Sequence[float] = ()) -> list[Group]:
        return grouping.group(terms, pauses)

    def settled(self, terms: Sequence[Term]) -> int:
        return grouping.settled(terms)

    def punctuator(self) -> Punctuator:
        return _punctuator()

    def gap(self, before: str, after: str) -> str:
        """A space keeps two numbers, or two Latin words, from becoming one."""
        edges = before[-1:] + after[:1]
        return " " if re.fullmatch(f"[0-9A-Za-z]{{2}}|[0-9{numerals.NUMERALS}]{{2}}", edges) else ""

    def line_breaks(self, text: str) -> dict[int, bool]:
        return phrases.line_breaks(text)

    def ipa(self, phones: Sequence[str]) -> list[str]:
        return labels.ipa(phones)

    def syllables(self, phones: Sequence[Phone]) -> list[Phone]:
        return labels.timed_morae(phones)

    def scoring_units(self, text: str) -> list[str]:
        normal = unicodedata.normalize("NFKC", text).lower()
        return list(numerals.to_kanji("".join(c for c in normal if unicodedata.category(c)[0] in "LN")))


@cache
def _punctuator() -> Punctuator:
    return Punctuator.load(Path(__file__).parent)
