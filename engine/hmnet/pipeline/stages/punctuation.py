"""The part of the written form that puts marks between words. It serves finals and partials alike."""

from collections.abc import Sequence

from hmnet.pipeline.task import Task
from hmnet.text.mark_model import Mark
from hmnet.text.punctuation import FILLER_SECONDS, Boundary
from hmnet.text.writing import Group

UNMARKED = " "  # what a second pass gives after a word that it chose to leave without a mark


def marks_after(
    task: Task, groups: Sequence[Group], pauses: Sequence[float], given: Sequence[str], *, finished: bool
) -> list[str]:
    """Return what follows each written word: a mark, a space that keeps it from the next word, or nothing.

    For each term, `pauses` has the seconds before it, and `given` any mark that a second pass wrote after it.
    Unless the segment is `finished`, its last word has none yet.
    """
    places = [place for place, group in enumerate(groups) if not group.filler]
    boundaries = []
    following = [""] * len(groups)
    for place, next_place in zip(places, [*places[1:], None], strict=False):
        if next_place is None and not finished:
            break
        boundaries.append(_boundary(task, groups, place, next_place, pauses, given))
        if next_place is not None and groups[next_place].gap and not task.writing.separator:
            following[place] = " "
    if task.options.punctuation:
        for place, mark in zip(places, _marks(task, boundaries), strict=False):
            following[place] = task.writing.mark_symbols[mark] or following[place]
    return following


def with_capitals(task: Task, groups: Sequence[Group], marks: Sequence[str]) -> list[str]:
    """Return each word's text, as it is written after the marks before it."""
    texts = []
    opens_sentence = True
    for group, mark in zip(groups, marks, strict=True):
        texts.append(task.writing.opening(group.text) if opens_sentence and not group.filler else group.text)
        if not group.filler:
            opens_sentence = mark in task.writing.mark_symbols[Mark.FULL_STOP :]
    return texts


def _boundary(
    task: Task,
    groups: Sequence[Group],
    place: int,
    next_place: int | None,
    pauses: Sequence[float],
    given: Sequence[str],
) -> Boundary:
    word = groups[place]
    next_term = len(pauses) if next_place is None else groups[next_place].terms.start
    symbols = "".join(given[word.terms.stop - 1 : next_term])  # a filler's mark passes to the word before it
    given_mark = task.writing.mark_of(symbols) if symbols else Mark.NONE
    if next_place is None:
        return Boundary(word.text, None, given_mark=given_mark)
    next_word = groups[next_place]
    fillers = next_place - place - 1
    pause = sum(pauses[word.terms.stop : next_term + 1]) + fillers * FILLER_SECONDS
    least_mark = Mark.COMMA if next_word.gap == "comma" else Mark.NONE
    is_unmarked = UNMARKED in symbols and not (given_mark or least_mark)
    return Boundary(word.text, next_word.text, pause, least_mark, given_mark, word.is_title or is_unmarked)


def _marks(task: Task, boundaries: Sequence[Boundary]) -> list[Mark]:
    if punctuator := task.writing.punctuator():
        return punctuator.marks(boundaries)
    return [max(boundary.given_mark, boundary.least_mark) for boundary in boundaries]
