"""Words that join the vocabulary for one request: lines of word, optional reading and optional boost."""

import csv
import re
import unicodedata
from collections.abc import Iterator

from hmnet.errors import InputError, LimitError
from hmnet.lm.reader import Reader
from hmnet.text import Writing
from hmnet.text.terms import Entry, Term

MAX_WORDS = 10_000
MAX_BOOST = 10
_COST = 8.0  # of an added word with no boost, where the n-gram would use a unigram
_HEADER = re.compile(r"\W*word\W+reading(\W+boost)?\W*", re.IGNORECASE)  # it is skipped, with any title above it


def read_added_words(text: str, reader: Reader, writing: Writing) -> list[tuple[Entry, float]]:
    """Return every pronunciation with its cost, or raise one error that names the entries that cannot be read."""
    lines = text.removeprefix("\ufeff").splitlines()
    if len(lines) > MAX_WORDS:
        raise LimitError(f"there are {len(lines)} lines of added words; the limit is {MAX_WORDS}")
    added, problems = list[tuple[Entry, float]](), []
    first = next((number for number, line in enumerate(lines[:10], 1) if _HEADER.fullmatch(line)), 0)
    for number, line in enumerate(lines[first:], first + 1):
        try:
            added += () if line.startswith("# ") else _entries(_fields(line, writing), reader, writing)
        except (InputError, csv.Error) as error:
            problems.append(f"added words, line {number}: {error}")
    if problems:
        raise InputError("\n".join(problems[:20]))
    return added


def _fields(line: str, writing: Writing) -> list[str]:
    """Fields are separated by tabs, commas or semicolons, or by spaces where a reading plainly follows the word."""
    if delimiter := next((mark for mark in "\t,;" if mark in line), None):
        return [field.strip() for field in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    spaced = re.fullmatch(r"\s*(\S+)\s+(\S+)(?:\s+([-+\d.]+))?\s*", line)
    if spaced and writing.is_reading(spaced[2]) and (spaced[3] or not writing.is_reading(spaced[1])):
        return list(spaced.groups(""))
    return [line.strip().strip('"')]


def _entries(fields: list[str], reader: Reader, writing: Writing) -> Iterator[tuple[Entry, float]]:
    word, reading, boost, *rest = [*fields, "", ""]
    if not any(fields):
        return
    if not word or any(rest):
        raise InputError("expected a word, then at most a reading and a boost")
    if not boost and _is_number(reading):
        reading, boost = "", reading
    if boost and not (_is_number(boost) and abs(float(boost)) <= MAX_BOOST):
        raise InputError(
            f"the boost of {word[:40]!r} must be a number from -{MAX_BOOST} to {MAX_BOOST}, not {boost[:40]!r}"
        )
    word = unicodedata.normalize("NFC", word)
    reading = reading or word * writing.is_reading(word)
    sounds = [(reading, phones) for phones in writing.pronounce(reading)] if reading else [reader.sound(word)]
    for sound, phones in sounds:
        yield Entry(Term(word, writing.tidy_reading(sound)), phones), _COST - float(boost or 0)


def _is_number(text: str) -> bool:
    return re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) is not None
