"""Words as the language model knows them, and the ways to say them."""

from typing import Literal, NamedTuple

PAUSE = "-"  # the report's symbol; always phone 0

# A "spelling" is one letter of a word that the lexicon lacks.
Kind = Literal["word", "number", "counter", "filler", "spelling"]
Phones = tuple[str, ...]


class Term(NamedTuple):
    """A word as the language model knows it."""

    text: str
    reading: str = ""
    kind: Kind = "word"


class Entry(NamedTuple):
    """One way to say a term."""

    term: Term
    phones: Phones
