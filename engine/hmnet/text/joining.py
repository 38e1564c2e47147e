"""Making one text of segments' texts, which may be in several languages."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple, Self

from hmnet.results import Segment
from hmnet.text import Writing, writing_for


class Passage(NamedTuple):
    """A text, and the language in which it ends."""

    text: str = ""
    language: str = "und"

    @classmethod
    def of(cls, segment: Segment) -> Self:
        return cls(segment.text, segment.language)

    def followed_by(self, other: "Passage") -> "Passage":
        return Passage(join([self, other]), other.language) if other.text else self


def join(passages: Iterable[Passage], usual: Writing | None = None) -> str:
    """Put a space wherever the language on either side wants one. `usual` is for a language without conventions."""
    pieces = []
    for before, after in pairwise([Passage(), *(passage for passage in passages if passage.text)]):
        gap = max(writing_for(side.language, usual).gap(before.text, after.text) for side in (before, after))
        pieces.append(gap + after.text)
    return "".join(pieces)
