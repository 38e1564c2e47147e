"""Classes of words, such as surnames, from lists that give their readings."""

import csv
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from hmnet._util.textfile import read_text
from hmnet.errors import InputError
from hmnet.text import Writing
from hmnet.text.terms import Entry, Term
from hmnet_training.lm.settings import WordClass

_FLATTENING = 0.6  # the power of a member's frequency; rare members need enough sentences to survive pruning
# For members without a count. A name that is more frequent than this owes it to another meaning.
_LEAST_FREQUENCY = 1e-7
_MOST_FREQUENCY = 1e-5


class Member(NamedTuple):
    """One word of a class."""

    entries: list[Entry]  # the usual pronunciation first
    weight: float


class _Row(NamedTuple):
    """A word as its list gives it."""

    word: str
    reading: str
    uses: int = 0


def members_of(
    word_class: WordClass, corpora: Path, frequencies: Mapping[Term, float], writing: Writing
) -> list[Member]:
    """A member is weighed by its count in the list, or else by its frequency in general text."""
    members = {}
    for word, reading, uses in _rows(word_class, corpora):
        term = Term(word, writing.tidy_reading(reading), word_class.term_kind)
        if word_class.known_only and term not in frequencies:
            continue
        frequency = min(max(frequencies.get(term, 0), _LEAST_FREQUENCY), _MOST_FREQUENCY)
        entries = [Entry(term, phones) for phones in writing.pronounce(reading)]
        members[term] = Member(entries, (uses or frequency) ** _FLATTENING)
    if not members:
        raise InputError(f"the class of {word_class.example} has no words")
    return list(members.values())


def _rows(word_class: WordClass, corpora: Path) -> Iterator[_Row]:
    for word, readings in word_class.words.items():
        yield from (_Row(word, reading, 1) for reading in readings)
    if not word_class.file:
        return
    table = csv.DictReader(read_text(corpora / word_class.file).splitlines(), delimiter="\t", restval="")
    if not {"word", "reading"}.issubset(table.fieldnames or ()):
        raise InputError(f"{word_class.file} needs the columns word and reading, with tabs between them")
    for row in table:
        if word_class.kinds and row.get("kind") not in word_class.kinds:
            continue
        pair = f"{row['word']} {row['reading']}"
        for pattern, replacement in word_class.rewrites:
            pair = pattern.sub(replacement, pair)
        word, _, reading = pair.rpartition(" ")
        count = row.get("count") or "0"
        if not (word and reading and count.isdecimal()):
            raise InputError(f"{word_class.file}, line {table.line_num}: expected a word, a reading and a whole count")
        yield _Row(word, reading, int(count))
