"""Reading Japanese text with Open JTalk, and writing recognised terms as people would."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise, zip_longest
from typing import Any

from hmnet.errors import InputError
from hmnet.results import Phone
from hmnet.text.japanese import kana, numerals
from hmnet.text.terms import PAUSE, Entry, Kind, Phones, Term
from hmnet.text.writing import Group, Writing

# Open JTalk has a fixed input buffer, so long text goes in by the clause.
_CLAUSE = re.compile(r"[^。！？!?\n\0]{1,200}(?:、|(?=[。！？!?\n\0])|$)|[^。！？!?\n\0]{1,200}")
# Only these: Open JTalk also calls あの and その fillers, and leaving those out would lose meaning.
_FILLER = re.compile("(えー*っ?と|ええっ?と)ー*|えー+|あのー+|そのー+|うーん+と?|んー+と?")
_QUESTION = re.compile("(です|ます|ません|でした|ました|でしょう|ましょう|だろう)か$")
_STATEMENT = re.compile(
    "(です|ます|ません|でした|ました|でしょう|ましょう|ください|である|であった|であろう)(よ|ね|よね)?$"
)
_IPA = {
    "u": "ɯ", "g": "ɡ", "r": "ɾ", "sh": "ɕ", "ch": "tɕ", "zh": "dʑ", "ng": "ɴ", "q": "ʔ",
    "h i": "ç", "h j": "ç", "h u": "ɸ",
}  # fmt: skip
_OTHER_LABELS = {"N": "ng", "cl": "q", "j": "zh"}
_MORA_ENDS = {label for phone in (*kana.VOWELS, "ng", "q") for label in (phone, _IPA.get(phone, phone))}
_LONGEST_KANA_WORD = 6
_SYLLABLE = r"\w[ぁぃぅぇぉゃゅょァィゥェォャュョｧ-ｮ\u3099\u309aﾞﾟ]*[いうイウーｰ]?[っッｯ]?\W*"
_DAY = re.compile("二十|[一二三四五六七八九十]+日間?")  # Open JTalk makes words of days with readings of their own


class Japanese(Writing):
    separator = ""
    fillers = ("えー", "えーと", "えっと", "えーっと", "あのー", "そのー", "うーん")

    def read(self, text: str, *, quickly: bool = False) -> list[Entry]:
        entries: list[Entry] = []
        for surface, reading, sound, kind in _tokens(unicodedata.normalize("NFKC", text), quickly):
            phones = kana.phones_of(sound) if kana.is_katakana(sound) else ()
            if phones or any(character.isalnum() for character in surface):
                entries.append(Entry(Term(surface, reading if phones else "", kind), phones))
        return entries

    def other_readings(self, term: Term) -> list[Entry]:
        """A counter's sound is fixed by its number. Readings that only people's names have are too many to offer."""
        if term.kind == "counter" or self.is_reading(term.text):
            return []
        words = (word for word in _dictionary().lookup(term.text) if "人名" not in word.part_of_speech())
        readings = [
            reading for reading in dict.fromkeys(word.reading_form() for word in words) if kana.is_katakana(reading)
        ]
        return [Entry(Term(term.text, reading), self.pronounce(reading)[0]) for reading in readings]

    def pronounce(self, reading: str) -> list[Phones]:
        katakana = self.tidy_reading(reading)
        if not kana.is_katakana(katakana):
            raise InputError(f"the reading {reading[:40]!r} must be in kana")
        literal = " ".join(kana.phones_of(katakana))
        spoken = re.sub(r"\be i\b", "e e", re.sub(r"\bo u\b", "o o", literal))  # トウキョウ is said トーキョー
        return [tuple(phones.split()) for phones in dict.fromkeys([spoken, literal])]

    def read_aloud(self, text: str) -> list[list[Entry]]:
        """Words are what spaces and punctuation set apart; a longer run is taken syllable by syllable."""
        words = []
        for run in re.findall(r"\w[\w\u3099\u309aﾞﾟ]*\W*", text):
            pieces = [run] if len(run) <= _LONGEST_KANA_WORD else re.findall(_SYLLABLE, run)
            for piece in pieces:
                reading = self.tidy_reading(piece)
                readings = dict.fromkeys(
                    [reading, re.sub("ハ$", "ワ", reading), re.sub("ヘ$", "エ", reading)]
                )  # particles
                words.append(
                    [Entry(Term(piece, reading), phones) for each in readings for phones in self.pronounce(each)]
                )
        return words

    def own_phones(self, labels: Sequence[str]) -> list[Phones]:
        """Julius and Open JTalk write y where the report has j, and j where it has zh."""
        if {*kana.PHONES, PAUSE}.issuperset(labels):
            return super().own_phones(labels)
        sounds: list[Phones] = []
        for label, following in zip_longest(labels, labels[1:], fillvalue=""):
            plain = _OTHER_LABELS.get(label, label.lower())
            glides = plain in ("sh", "ch", "zh") and following.lower().startswith(("a", "u", "o"))
            phones = re.sub(r"(\w):", r"\1 \1", re.sub(r"(?<=\w)([yw])$", r" \1", plain)) + " j" * glides
            sounds.append(tuple({"y": "j", "f": "h", "v": "b"}.get(phone, phone) for phone in phones.split()))
        return sounds

    def tidy_reading(self, reading: str) -> str:
        return re.sub(r"\W", "", kana.to_katakana(reading))

    def is_reading(self, text: str) -> bool:
        return kana.is_katakana(kana.to_katakana(text))

    def spell(self, term: Term) -> list[Entry]:
        letters = re.findall("[^ンッー][ァィゥェォャュョ]?ー*|.", term.reading)
        entries = [Entry(Term(letter, letter, "spelling"), kana.phones_of(letter)) for letter in letters]
        return entries if all(entry.phones for entry in entries) else []

    def is_spelled_out(self, term: Term) -> bool:
        return term.kind == "word" and len(term.text) > 2 and kana.is_katakana(term.text)

    def group(self, terms: Sequence[Term]) -> list[Group]:
        groups, start = [], 0
        for kind, members in groupby(terms, _kind):
            texts = [term.text for term in members]
            stop = start + len(texts)
            if kind == "number":
                counted = stop < len(terms) and terms[stop].kind == "counter"
                dated = start > 0 and terms[start - 1].text.endswith("月")
                text = "".join(texts)
                # On its own, a numeral or 一日 is more often a noun than a quantity.
                plain = not counted and (len(text) == 1 or (text == "一日" and not dated))
                groups.append(Group(text.replace(".", "点") if plain else numerals.to_digits(text), slice(start, stop)))
            elif kind == "spelling":
                groups.append(Group("".join(texts), slice(start, stop)))
            else:
                groups += [Group(text, slice(n, n + 1), kind == "filler") for n, text in enumerate(texts, start)]
            start = stop
        return groups

    def settled(self, terms: Sequence[Term]) -> int:
        count = len(terms)
        while count and _kind(terms[count - 1]) == "number":
            count -= 1
        return count

    def full_stop(self, text: str) -> str:
        return "？" if _QUESTION.search(text) else "。" if _STATEMENT.search(text) else ""

    def ipa(self, phones: Sequence[str]) -> list[str]:
        return [
            _IPA.get(f"{phone} {after}", _IPA.get(phone, phone)) for phone, after in zip_longest(phones, phones[1:])
        ]

    def syllables(self, phones: Sequence[Phone]) -> list[Phone]:
        ends = [n + 1 for n, phone in enumerate(phones) if phone.text in _MORA_ENDS or n + 1 == len(phones)]
        morae = (phones[start:stop] for start, stop in pairwise([0, *ends]))
        return [Phone("".join(phone.text for phone in mora), mora[0].start, mora[-1].end) for mora in morae]

    def scoring_units(self, text: str) -> list[str]:
        normal = unicodedata.normalize("NFKC", text).lower()
        return list(numerals.to_kanji("".join(c for c in normal if unicodedata.category(c)[0] in "LN")))


def _kind(term: Term) -> Kind:
    return "number" if _DAY.fullmatch(term.text) else term.kind


@cache
def _dictionary() -> Any:
    import sudachipy

    return sudachipy.Dictionary()


def _tokens(text: str, quickly: bool) -> Iterator[tuple[str, str, str, Kind]]:
    """Yield each word's surface, reading, pronunciation and kind."""
    import pyopenjtalk  # half a second, which plain recognition does not need

    for clause in _CLAUSE.findall(text):
        words: list[tuple[str, str, str, Kind]] = []
        for node in pyopenjtalk.run_frontend(clause, use_vanilla=quickly):
            surface, reading, sound, kind = _describe(node)
            # 行こ + う sounds イコ + ー, and a long-vowel mark has no sound of its own.
            if sound.startswith("ー") and words and kana.is_katakana(words[-1][2]):
                before = words.pop()
                surface, reading, sound, kind = before[0] + surface, before[1] + reading, before[2] + sound, "word"
            words.append((surface, reading, sound, "filler" if _FILLER.fullmatch(surface) else kind))
        yield from words


def _describe(node: Any) -> tuple[str, str, str, Kind]:
    surface, sound = unicodedata.normalize("NFKC", node["string"]), node["pron"].replace("’", "")
    numeral = surface.translate(numerals.TO_KANJI)
    if (node["pos_group1"] == "数" or (surface, sound) == (".", "テン")) and not numeral.strip(numerals.NUMERALS):
        return numeral, sound, sound, "number"
    if node["pos_group2"] == "助数詞":
        return surface, sound, sound, "counter"
    return surface, node["read"] if kana.is_katakana(node["read"]) else sound, sound, "word"
