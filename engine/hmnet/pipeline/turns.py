"""Dividing a finished segment's result among its speakers' turns."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from hmnet.pipeline.finished import Turn, mean_confidence
from hmnet.pipeline.task import Task
from hmnet.results import Segment, Word


def spoken_by(segment: Segment, speaker: str) -> Segment:
    words = [replace(word, speaker=speaker) for word in segment.words]
    return replace(segment, words=words, speaker=speaker)


def split_into_turns(segment: Segment, turns: Sequence[Turn], task: Task) -> list[Segment]:
    """Return a segment for each turn, with ids from the segment's own on. Without turns, it stays as it is.

    Words are placed by their times, so they may be those of a later pass than the turns were found in.
    """
    if not turns:
        return [segment]
    if len(turns) == 1:
        return [spoken_by(segment, turns[0].speaker)]
    changes = [(before.end + after.start) / 2 for before, after in pairwise(turns)]
    words_of_turns: list[list[Word]] = [[] for _ in turns]
    for word in segment.words:
        words_of_turns[bisect_right(changes, (word.start + word.end) / 2)].append(replace(word))

    parts = []
    for number, (turn, words) in enumerate(zip(turns, words_of_turns, strict=True)):
        _write_edges(words, task)
        part = replace(
            segment,
            id=segment.id + number,
            text=_text_of(words, task),
            start=words[0].start if words else turn.start,
            end=words[-1].end if words else turn.end,
            confidence=mean_confidence(words),
            words=words,
        )
        parts.append(spoken_by(part, turn.speaker))
    return parts


def _text_of(words: Sequence[Word], task: Task) -> str:
    return task.writing.separator.join(word.text + word.punctuation for word in words if not word.filler)


def _write_edges(words: Sequence[Word], task: Task) -> None:
    """A turn starts and ends as a segment would. It was written as if one speaker went on."""
    written = [word for word in words if not word.filler]
    if not written:
        return
    written[0].text = task.writing.opening(written[0].text)
    last = written[-1]
    last.punctuation = last.punctuation.strip()
    punctuator = task.writing.punctuator() if task.options.punctuation else None
    if punctuator is None:
        return
    marks = [task.writing.mark_of(word.punctuation) for word in written]
    mark = punctuator.last_mark([word.text for word in written], marks[:-1])
    if mark > marks[-1]:
        last.punctuation = task.writing.mark_symbols[mark]
