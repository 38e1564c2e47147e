"""Scoring punctuation: a mark is right if the transcript has one of its class at the same place."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from hmnet.text import Writing
from hmnet.text.mark_model import Mark
from hmnet_training.evaluation.scoring import align

_SYMBOLS = re.compile(r"((?:(?!(?<=\d)[.,，．]\d)[^\w\s'’-])+)")  # not those inside 1,200 or 3.5


class Punctuated(NamedTuple):
    """A text as it is scored."""

    units: list[str]
    marks: dict[int, Mark]  # by the number of units before the mark; a question mark counts as a full stop


class Matches(NamedTuple):
    """Counts of one class of mark."""

    right: int
    in_reference: int
    in_hypothesis: int

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.in_reference + self.in_hypothesis, 1)


class MarkMatches(NamedTuple):
    """The counts of one utterance."""

    commas: Matches
    sentence_ends: Matches


def split_marks(text: str, writing: Writing) -> Punctuated:
    units: list[str] = []
    marks: dict[int, Mark] = {}
    pieces = _SYMBOLS.split(text)
    for words, symbols in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        units += writing.scoring_units(words)
        if units and (mark := min(writing.mark_of(symbols), Mark.FULL_STOP)):
            marks[len(units)] = max(mark, marks.get(len(units), Mark.NONE))
    return Punctuated(units, marks)


def reference_places(reference: Sequence[str], hypothesis: Sequence[str]) -> list[range]:
    """For each place in the hypothesis, from before its first unit to after its last, return the reference's places.

    There are several where units of the reference were deleted.
    """
    places = [range(1)]
    for reference_unit, hypothesis_unit in align(reference, hypothesis):
        place = places[-1][-1] + (1 if reference_unit else 0)
        if hypothesis_unit:
            places.append(range(place, place + 1))
        else:
            places[-1] = range(places[-1].start, place + 1)
    return places


def count_matches(transcript: str, text: str, writing: Writing) -> MarkMatches | None:
    """Return None if the transcript has no marks. Each of its marks can be matched once."""
    reference = split_marks(transcript, writing)
    if not reference.marks:
        return None
    hypothesis = split_marks(text, writing)
    places = reference_places(reference.units, hypothesis.units)

    def count(mark: Mark) -> Matches:
        wanted = {place for place, other in reference.marks.items() if other == mark}
        written = [place for place, other in hypothesis.marks.items() if other == mark]
        unmatched = set(wanted)
        for place in written:
            if candidates := unmatched.intersection(places[place]):
                unmatched.remove(min(candidates))
        return Matches(len(wanted) - len(unmatched), len(wanted), len(written))

    return MarkMatches(count(Mark.COMMA), count(Mark.FULL_STOP))
