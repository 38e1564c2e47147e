"""Words and their pronunciations, packed so that a few hundred thousand load at once."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, cast

import numpy as np

from hmnet._util.arrays import Arrays, Bytes, Flags, Ints, Records, offsets_of, within
from hmnet.errors import InputError
from hmnet.lm.word_ends import as_word, plain, plain_phones
from hmnet.text.terms import PAUSE, Entry, Kind, Term

MAX_WORD_PHONES = 255

SENTENCE_START, SENTENCE_END = 0, 1
SENTENCE_MARKS = (Term("<s>"), Term("</s>"))

_PROBABILITIES_OR_COMMENT = re.compile(r"(?<=\S)(\s+\d\.\d+)+(?=\s)|\s# .*")
_VARIANT_NUMBER = re.compile(r"(?<=.)\(\d+\)$")


@dataclass(frozen=True)
class Lexicon:
    """Terms are numbered from the two sentence marks on. Entries are sorted by their phones."""

    lines: Bytes  # UTF-8; text, reading and kind of each term, separated by tabs
    line_starts: Ints  # (terms + 1,)
    entry_terms: Ints  # (entries,)
    phone_starts: Ints  # (entries + 1,)
    phones: Bytes  # the entries' phone numbers, end to end

    @classmethod
    def build(cls, entries: Iterable[Entry], phone_set: Sequence[str]) -> Self:
        numbers = {phone: number for number, phone in enumerate(phone_set) if phone != PAUSE}
        spelled = sorted({(number_phones(entry, numbers), entry.term) for entry in entries})
        distinct_terms = dict.fromkeys([*SENTENCE_MARKS, *(term for _, term in spelled)])
        terms = {term: number for number, term in enumerate(distinct_terms)}
        lines = [_line(term) for term in terms]
        return cls(
            np.frombuffer(bytearray().join(lines), np.uint8),
            offsets_of([len(line) for line in lines]),
            np.array([terms[term] for _, term in spelled], np.int32),
            offsets_of([len(phones) for phones, _ in spelled]),
            np.frombuffer(bytearray().join(phones for phones, _ in spelled), np.uint8),
        )

    @classmethod
    def for_search(cls, entries: Iterable[Entry], phone_set: Sequence[str]) -> Self:
        """Build a lexicon whose words end in word-final phones."""
        return cls.build(entries, phone_set).with_word_ends(phone_set)

    def with_word_ends(self, phone_set: Sequence[str]) -> Self:
        """Return the lexicon to search, whose words end in word-final phones. Common prefixes stay side by side.

        A term that only names a phone, as in a loop of phones, may also stand inside a word, and so gets both versions.
        """
        if len(plain_phones(phone_set)) == len(phone_set):
            return self
        final_version = np.array([phone_set.index(as_word([phone], phone_set)[0]) for phone in phone_set], np.uint8)
        lengths = np.diff(self.phone_starts)
        last_places = self.phone_starts[1:] - 1
        plain_lasts = self.phones[last_places]
        phones = self.phones.copy()
        phones[last_places] = final_version[plain_lasts]

        changed_single_phones = np.flatnonzero((lengths == 1) & (phones[last_places] != plain_lasts))
        phone_names = [
            entry
            for entry in changed_single_phones.tolist()
            if self.term(self.entry_terms[entry]).text == phone_set[plain_lasts[entry]]
        ]
        # Each plain version goes after all the final ones, with the longer words that begin with it.
        first_phones = self.phones[self.phone_starts[:-1]].astype(np.int32)
        sort_keys = 2 * first_phones + np.where(lengths > 1, 1, 0)
        places = sort_keys.searchsorted(sort_keys[phone_names], "right")
        return replace(
            self,
            entry_terms=np.insert(self.entry_terms, places, self.entry_terms[phone_names]),
            phone_starts=offsets_of(np.insert(lengths, places, 1)),
            phones=np.insert(phones, self.phone_starts[places], plain_lasts[phone_names]),
        )

    @property
    def term_count(self) -> int:
        return len(self.line_starts) - 1

    def term(self, number: int) -> Term:
        line = self.lines[self.line_starts[number] : self.line_starts[number + 1]].tobytes()
        text, reading, kind = line.decode().split("\t")
        return Term(text, reading, cast("Kind", kind))

    def terms(self) -> list[Term]:
        return [self.term(number) for number in range(self.term_count)]

    def term_numbers(self, words: Iterable[Sequence[Entry]]) -> list[list[int]]:
        """Return the distinct terms of each word, in the order of its entries."""
        numbers = {term: number for number, term in enumerate(self.terms())}
        return [list(dict.fromkeys(numbers[entry.term] for entry in entries)) for entries in words]

    def entry(self, number: int, phone_set: Sequence[str]) -> Entry:
        phones = self.phones[self.phone_starts[number] : self.phone_starts[number + 1]].tolist()
        return Entry(self.term(self.entry_terms[number]), tuple(plain(phone_set[phone]) for phone in phones))

    def entry_at(self, place: int) -> int:
        """Return the entry whose phones start at a place in `phones`."""
        return int(self.phone_starts.searchsorted(np.int32(place)))

    def entries(self, phone_set: Sequence[str]) -> list[Entry]:
        return [self.entry(number, phone_set) for number in range(len(self.entry_terms))]

    def lookup(self, text: str, phone_set: Sequence[str]) -> list[Entry]:
        return [self.entry(number, phone_set) for number in self.entries_written(text)]

    def entries_written(self, text: str) -> list[int]:
        """Return the entries that are written this way, in either case."""
        keys, entries = self._index
        key = hash(text.casefold())
        numbers = entries[keys.searchsorted(key) : keys.searchsorted(key, "right")]
        return [n for n in numbers.tolist() if self.term(self.entry_terms[n]).text.casefold() == text.casefold()]

    @cached_property
    def _index(self) -> tuple[Records, Records]:
        """Hashes of the entries' texts, sorted, and the entries in that order: a tenth of the size of a dict."""
        lines = self.lines.tobytes()
        texts = (lines[start : lines.index(b"\t", start)].decode() for start in self.line_starts[:-1].tolist())
        term_keys = np.array([hash(text.casefold()) for text in texts])
        keys = term_keys[self.entry_terms]
        order = np.argsort(keys, kind="stable")
        return keys[order], order

    def to_arrays(self) -> Arrays:
        return {
            "lines": self.lines,
            "line_lengths": np.diff(self.line_starts),
            "entry_steps": np.diff(self.entry_terms, prepend=np.int32(0)),  # nearly all 1, which compresses well
            "phone_counts": np.diff(self.phone_starts).astype(np.uint8),
            "phones": self.phones,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, phone_count: int) -> Self:
        lexicon = cls(
            arrays["lines"].astype(np.uint8),
            offsets_of(arrays["line_lengths"]),
            np.cumsum(arrays["entry_steps"], dtype=np.int32),
            offsets_of(arrays["phone_counts"]),
            arrays["phones"].astype(np.uint8),
        )
        if not (
            lexicon.line_starts[-1] == len(lexicon.lines)
            and lexicon.phone_starts[-1] == len(lexicon.phones)
            and len(lexicon.entry_terms) == len(arrays["phone_counts"])
            and within(arrays["phone_counts"], 1, MAX_WORD_PHONES + 1)
            and within(lexicon.entry_terms, len(SENTENCE_MARKS), lexicon.term_count)
            and within(lexicon.phones, 1, phone_count)
        ):
            raise ValueError("the lexicon's arrays disagree")
        lexicon._check_lines()
        return lexicon

    def _check_lines(self) -> None:
        self.lines.tobytes().decode()  # raises a ValueError unless it is UTF-8
        tabs_before = np.flatnonzero(self.lines == ord("\t")).searchsorted(self.line_starts)
        has_three_fields = np.array_equal(tabs_before, 2 * np.arange(len(self.line_starts)))
        if not has_three_fields or _is_continuation_byte(self.lines[self.line_starts[:-1]]).any():
            raise ValueError("the lexicon's lines are not three fields of UTF-8 each")


def _is_continuation_byte(utf8: Bytes) -> Flags:
    return np.asarray(utf8 >> 6 == 0b10)


def _line(term: Term) -> bytes:
    return "\t".join(field.replace("\t", " ") for field in term).encode()


def number_phones(entry: Entry, numbers: dict[str, int]) -> bytes:
    if not 0 < len(entry.phones) <= MAX_WORD_PHONES:
        raise InputError(f"{entry.term.text[:40]!r} must have between 1 and {MAX_WORD_PHONES} phones")
    try:
        return bytes(map(numbers.__getitem__, entry.phones))
    except KeyError as error:
        raise InputError(f"{entry.term.text[:40]!r} has the phone {error}, which the model lacks") from None


def parse_dictionary(text: str, name: str) -> list[Entry]:
    """Read lines of `word phone phone ...`, where `word(2)` marks a second pronunciation.

    Probabilities after the word, as Kaldi and the Montreal aligner write them, are skipped.
    """
    entries = []
    for number, line in enumerate(text.splitlines(), 1):
        fields = _PROBABILITIES_OR_COMMENT.sub("", line).split()
        if not fields or line.startswith(";;"):
            continue
        word, *phones = fields
        if not phones:
            raise InputError(f"{name}, line {number}: {word!r} has no phones after it")
        entries.append(Entry(Term(_VARIANT_NUMBER.sub("", word)), tuple(phones)))
    if not entries:
        raise InputError(f"{name} has no words")
    return entries
