"""Lists of words and phrases, as people type them and spreadsheets save them."""

import csv
import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from hmnet.errors import InputError
from hmnet.text.writing import Writing

Value = TypeVar("Value")

MAX_BOOST = 10
_MOST_PROBLEMS = 20
_LAST_HEADER_LINE = 10  # a title and notes may stand above the header
_LEAST_LIKENESS = 0.5  # of a reading to its word
_MOST_RUBY_WORDS = 4  # under a reading in brackets that is for part of a line
_DELIMITERS = "\t,;，；"  # tabs separate the cells of a line, or else whichever of these comes first
_LOOSE_DELIMITER = re.compile(r"[\s、､:：/／|｜=＝]+")  # these may as well be part of a word
_LIST_COMMA = re.compile("[、､]")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_BRACKETED = re.compile(r"\s*[(（\[［【《〈]([^)）\]］】》〉]+)[)）\]］】》〉]")
_NUMBER_SIGNS = str.maketrans("−,", "-.")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


class Row(NamedTuple):
    """A line of a list."""

    line: int
    text: str

    @property
    def cells(self) -> list[str]:
        """The cells, without empty ones at the end. A line with no delimiter is one cell."""
        unquoted = _QUOTED.sub("", self.text)
        if unquoted.startswith('"'):
            raise InputError("a quote is not closed; a cell cannot have several lines")
        first = next((character for character in unquoted if character in _DELIMITERS), "\t")
        delimiter = "\t" if "\t" in unquoted else first
        try:
            cells = [cell.strip() for cell in next(csv.reader([self.text], delimiter=delimiter, skipinitialspace=True))]
        except csv.Error as error:
            raise InputError(str(error)) from None
        while cells and not cells[-1]:
            cells.pop()
        return cells


class ListedWord(NamedTuple):
    """An entry of a word list or a phrase list."""

    line: int
    word: str
    reading: str = ""
    boost: float = 0.0


def rows_of(text: str, writing: Writing) -> list[Row]:
    """Return a list's lines, without empty rows, lines that start with `# `, and a header with all above it."""
    lines = unicodedata.normalize("NFC", text).removeprefix("\ufeff").splitlines()
    rows = [Row(number, line) for number, line in enumerate(lines, 1)]
    header = re.compile(rf"\W*({writing.word_heading})\W+({writing.reading_heading})(\W.*)?", re.IGNORECASE)
    header_line = next((row.line for row in rows[:_LAST_HEADER_LINE] if header.fullmatch(row.text)), 0)
    return [row for row in rows[header_line:] if row.text.strip(_DELIMITERS + ' 　"') and not row.text.startswith("# ")]


def parse_word_list(text: str, writing: Writing, name: str) -> list[ListedWord]:
    """Read lines of word, optional reading and optional boost."""
    return convert_rows(rows_of(text, writing), lambda row: parse_word(row, writing), name)


def convert_rows(rows: list[Row], convert: Callable[[Row], Value], name: str) -> list[Value]:
    """Convert each row, or raise one error that names the list and its faulty lines."""
    values = []
    problems = []
    for row in rows:
        try:
            values.append(convert(row))
        except InputError as error:
            problems.append(f"{name}, line {row.line}: {error}")
    if problems:
        raise InputError("\n".join(problems[:_MOST_PROBLEMS]))
    return values


def parse_word(row: Row, writing: Writing) -> ListedWord:
    cells = row.cells
    if len(cells) == 1 and not _QUOTED.match(row.text):
        cells = _loose_cells(cells[0], writing)
    boost = _take_boost(cells)
    if not cells or not cells[0] or len(cells) > 2:
        raise InputError("expected a word, then at most a reading and a boost")
    if len(cells) == 2 and cells[1]:
        return ListedWord(row.line, cells[0], cells[1], boost)
    word, reading = _without_ruby(cells[0], writing)
    return ListedWord(row.line, writing.join(word.split()), reading, boost)


def parse_phrase(row: Row, writing: Writing) -> ListedWord:
    """Commas and brackets are part of a phrase, unless they plainly set off its reading."""
    cells = row.cells
    text = cells[0] if len(cells) == 1 else row.text.strip().strip(_DELIMITERS)
    parts = cells if len(cells) > 1 else _LIST_COMMA.split(text)
    if len(parts) == 2:
        phrase, reading = parts
        if writing.is_reading(reading) and not writing.is_reading(phrase) and _are_alike(phrase, reading, writing):
            return ListedWord(row.line, phrase, reading)
    if all(_is_loose_reading(base, reading, writing) for base, reading in _rubies(text)):
        return ListedWord(row.line, *_without_ruby(text, writing))
    return ListedWord(row.line, text)


def _take_boost(cells: list[str]) -> float:
    """Remove the boost from the cells, if they have one."""
    last = unicodedata.normalize("NFKC", cells[-1]).translate(_NUMBER_SIGNS) if len(cells) > 1 else ""
    is_number = _NUMBER.fullmatch(last) is not None
    if not is_number and len(cells) != 3:
        return 0.0
    if not is_number or abs(float(last)) > MAX_BOOST:
        raise InputError(
            f"the boost of {cells[0][:40]!r} must be a number from -{MAX_BOOST} to {MAX_BOOST}, not {last[:40]!r}"
        )
    cells.pop()
    return float(last)


def _loose_cells(text: str, writing: Writing) -> list[str]:
    """Split a line where spaces or the like set off a reading: 月見荘 ツキミソウ has one, and 東京 タワー has none."""
    text = text.rstrip("、､")
    body = text
    boost = []
    gaps = list(_LOOSE_DELIMITER.finditer(text))
    if gaps and _NUMBER.fullmatch(unicodedata.normalize("NFKC", text[gaps[-1].end() :])):
        last_gap = gaps.pop()
        body = text[: last_gap.start()]
        boost = [text[last_gap.end() :]]
        if _rubies(body) or (not gaps and _LIST_COMMA.search(last_gap[0])):
            return [body, *boost]
    for gap in gaps:
        word = body[: gap.start()]
        reading = body[gap.end() :]
        if (boost or not writing.is_reading(word)) and _is_loose_reading(word, reading, writing):
            return [word, reading, *boost]
    if _LIST_COMMA.search(text):
        raise InputError(f"{text[:40]!r} is no word with its reading; give each word a line, or put it in quotes")
    return [text]


def _is_loose_reading(word: str, reading: str, writing: Writing) -> bool:
    """A name's reading may be unlike any in a dictionary, so only what is a word in its own right is doubted."""
    parts = reading.split()
    if not word or not parts or not all(map(writing.is_reading, parts)):
        return False
    return not writing.is_in_dictionary(parts[0]) or _are_alike(word, reading, writing)


def _are_alike(word: str, reading: str, writing: Writing) -> bool:
    return writing.likeness(word, reading) >= _LEAST_LIKENESS


def _rubies(text: str) -> list[tuple[str, str]]:
    """Return what each pair of brackets holds, after the text that leads up to it."""
    pieces = _BRACKETED.split(text)
    return list(zip(pieces[::2], pieces[1::2], strict=False))


def _without_ruby(text: str, writing: Writing) -> tuple[str, str]:
    """If a text has readings in brackets, return it without them, and the reading of all of it."""
    rubies = _rubies(text)
    if not rubies or not all(base and writing.is_reading("".join(ruby.split())) for base, ruby in rubies):
        return text, ""
    reading = ""
    for base, ruby in rubies:
        # The brackets may give the reading of all that leads up to them, or only of its last words.
        terms = [entry.term for entry in writing.read(base, quickly=True)]
        tails = ["".join(term.text for term in terms[start:]) for start in range(len(terms))]
        likenesses = [writing.likeness(tail, ruby) for tail in tails[-_MOST_RUBY_WORDS:]]
        is_partial = max(likenesses, default=0) > max(writing.likeness(base, ruby), _LEAST_LIKENESS)
        if is_partial:
            covered = len(likenesses) - likenesses.index(max(likenesses))
            reading += "".join(term.reading for term in terms[:-covered])
        reading += ruby
    rest = _BRACKETED.split(text)[-1]
    reading += "".join(entry.term.reading for entry in writing.read(rest, quickly=True))
    return "".join(base for base, _ in rubies) + rest, reading
