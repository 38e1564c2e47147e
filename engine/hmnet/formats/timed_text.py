"""When each character of a segment's text is said. The text has punctuation, and may have been corrected by hand."""

from collections.abc import Sequence
from typing import NamedTuple

from hmnet.results import Segment, Word


class TimedText(NamedTuple):
    """Text on one line, with a time for each offset in it."""

    text: str
    starts: list[float]  # (characters + 1,): when speech begins at or after this offset
    ends: list[float]  # (characters + 1,): when the speech before this offset ends
    within_words: set[int]  # offsets that lie inside a recognised word


def locate(words: Sequence[Word], text: str) -> list[int] | None:
    """Return the offset of each word, or None unless the text has them all in order."""
    offsets = []
    position = 0
    for word in words:
        position = text.find(word.text, position)
        if position < 0:
            return None
        offsets.append(position)
        position += len(word.text)
    return offsets


def timed_text(segment: Segment) -> TimedText:
    text = " ".join(segment.text.split())
    words = [word for word in segment.words if word.text and not word.filler]
    offsets = locate(words, text)
    found = _surviving(words, text) if offsets is None else dict(zip(offsets, words, strict=True))

    # Between words lie marks, which take no time, or corrections, which share the time between their neighbours.
    timed = TimedText(text, [segment.end] * (len(text) + 1), [segment.start] * (len(text) + 1), set())
    position = 0
    time = words[0].start if words else segment.start
    for offset, word in found.items():
        _time_others(timed, range(position, offset), time, word.start)
        position = offset + len(word.text)
        _spread(timed, range(offset, position), word.start, word.end)
        timed.within_words.update(range(offset + 1, position))
        time = word.end
    _time_others(timed, range(position, len(text)), time, words[-1].end if words else segment.end)
    return timed


def _surviving(words: Sequence[Word], text: str) -> dict[int, Word]:
    """Return the words that a correction left as they were, by their offsets."""
    from rapidfuzz.distance import Levenshtein

    moved: dict[int, int] = {}
    for block in Levenshtein.opcodes("".join(word.text for word in words), text).as_matching_blocks():
        moved |= {block.a + step: block.b + step for step in range(block.size)}
    found = {}
    position = 0
    free = 0
    for word in words:
        offset = moved.get(position, -1)
        if offset >= free and text.startswith(word.text, offset):
            found[offset] = word
            free = offset + len(word.text)
        position += len(word.text)
    return found


def _time_others(timed: TimedText, offsets: range, start: float, end: float) -> None:
    if any(timed.text[offset].isalnum() for offset in offsets):
        _spread(timed, offsets, start, max(start, end))
        return
    for offset in offsets:
        timed.starts[offset] = end
        timed.ends[offset + 1] = start


def _spread(timed: TimedText, offsets: range, start: float, end: float) -> None:
    step = (end - start) / len(offsets)
    for number, offset in enumerate(offsets):
        timed.starts[offset] = start + number * step
        timed.ends[offset + 1] = start + (number + 1) * step
