"""Words that join the vocabulary for one request."""

from hmnet.errors import InputError, LimitError
from hmnet.lm.reader import Reader
from hmnet.text import Writing, lists
from hmnet.text.terms import Entry

MAX_WORDS = 10_000
_COST = 8.0  # nats, of an added word with no boost, where the n-gram would use a unigram


def read_added_words(text: str, reader: Reader, writing: Writing) -> list[tuple[Entry, float]]:
    """Return every pronunciation with its cost, or raise one error that names the entries that cannot be read."""

    def with_costs(row: lists.Row) -> list[tuple[Entry, float]]:
        listed = lists.parse_word(row, writing)
        return [(entry, _COST - listed.boost) for entry in reader.entries_of(listed)]

    words = lists.convert_rows(_rows(text, writing), with_costs, "added words")
    return [pronunciation for word in words for pronunciation in word]


def unreadable_lines(text: str, reader: Reader, writing: Writing) -> set[int]:
    """Return the numbers, from 1, of the lines for which `read_added_words` would raise its error."""
    lines = set()
    for row in _rows(text, writing):
        try:
            reader.entries_of(lists.parse_word(row, writing))
        except InputError:
            lines.add(row.line)
    return lines


def _rows(text: str, writing: Writing) -> list[lists.Row]:
    line_count = len(text.splitlines())
    if line_count > MAX_WORDS:
        raise LimitError(f"there are {line_count} lines of added words; the limit is {MAX_WORDS}")
    return lists.rows_of(text, writing)
