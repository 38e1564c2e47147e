"""Two passes' words for the same speech, cut into spans where they agree and spans where they differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from hmnet.text.terms import Entry, Term


class Candidate(NamedTuple):
    """A word that one of the passes proposes."""

    entries: Sequence[Entry]  # the ways to say it, the usual one first; none if it cannot be read
    term: Term
    confidence: float | None = None  # the first pass's; None for the decoder's words
    mark: str = ""  # the punctuation that the decoder wrote after it


@dataclass
class Span:
    """The words of each pass for one stretch of speech. Either may have none."""

    first: list[Candidate]
    second: list[Candidate]
    agreed: bool  # both have the same letters, capitals aside
    log_odds: float = 0  # by which the decoder prefers its own


def compare(first: list[Candidate], second: list[Candidate], separator: str) -> list[Span]:
    """Align the two by their letters, and cut wherever both have a word boundary beside a letter that they share."""
    first_spellings = _spellings(first, separator)
    second_spellings = _spellings(second, separator)
    first_boundaries = _boundaries(first_spellings)
    second_boundaries = _boundaries(second_spellings)
    cuts = {(0, 0), (len(first), len(second))}
    for block in Levenshtein.opcodes("".join(first_spellings), "".join(second_spellings)).as_matching_blocks():
        for offset in range(block.size + 1):
            if block.a + offset in first_boundaries and block.b + offset in second_boundaries:
                cuts.add((first_boundaries[block.a + offset], second_boundaries[block.b + offset]))
    pieces = []
    for start, stop in pairwise(sorted(cuts)):
        in_first, in_second = map(slice, start, stop)
        agreed = "".join(first_spellings[in_first]) == "".join(second_spellings[in_second])
        pieces.append(Span(first[in_first], second[in_second], agreed))

    spans = []
    for agreed, members in groupby(pieces, lambda piece: piece.agreed):
        run = list(members)
        spans += run if agreed else [_joined(run)]
    return spans


def with_first_pass_in(disputed: Span, spans: Sequence[Span]) -> list[Candidate]:
    """Return the decoder's words, but for one span."""
    return [word for span in spans for word in (span.first if span is disputed else span.second)]


def _joined(spans: Sequence[Span]) -> Span:
    first = [word for span in spans for word in span.first]
    second = [word for span in spans for word in span.second]
    return Span(first, second, agreed=False)


def _spellings(words: Sequence[Candidate], separator: str) -> list[str]:
    return [word.term.text.casefold() + separator for word in words]


def _boundaries(spellings: Sequence[str]) -> dict[int, int]:
    """Map the number of letters before each word boundary to the number of words."""
    return {letters: words for words, letters in enumerate(accumulate(map(len, spellings), initial=0))}
