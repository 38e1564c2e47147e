"""Words that join the vocabulary for one request."""

from hmnet.errors import InputError, LimitError
from hmnet.lm.lexicon import number_phones
from hmnet.lm.reader import Reader
from hmnet.text import Writing, lists
from hmnet.text.terms import Entry

MAX_WORDS = 10_000
_COST = 8.0  # nats, of an added word with no boost, where the n-gram would use a unigram


def read_added_words(text: str, reader: Reader, writing: Writing) -> list[tuple[Entry, float]]:
    """Return every pronunciation with its cost, or raise one error that names the entries that cannot be read."""
    words = lists.convert_rows(_rows(text, writing), lambda row: _with_costs(row, reader, writing), "added words")
    return [pronunciation for word in words for pronunciation in word]


def unreadable_lines(text: str, reader: Reader, writing: Writing) -> set[int]:
    """Return the numbers, from 1, of the lines for which `read_added_words` would raise its error."""
    lines = set()
    for row in _rows(text, writing):
        try:
            _with_costs(row, reader, writing)
        except InputError:
            lines.add(row.line)
    return lines


def _with_costs(row: lists.Row, reader: Reader, writing: Writing) -> list[tuple[Entry, float]]:
    listed = lists.parse_word(row, writing)
    entries = reader.entries_of(listed)
    numbers = {phone: number for number, phone in enumerate(reader.phone_set)}
    for entry in entries:
        number_phones(entry, numbers)  # refuses phones that the model lacks
    return [(entry, _COST - listed.boost) for entry in entries]


def _rows(text: str, writing: Writing) -> list[lists.Row]:
    line_count = len(text.splitlines())
    if line_count > MAX_WORDS:
        raise LimitError(f"there are {line_count} lines of added words; the limit is {MAX_WORDS}")
    return lists.rows_of(text, writing)
