"""Cutting a segment into cues and lines, at the least total cost, by dynamic programming over the places to break."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from hmnet.formats.cues import LONGEST_CUE, SHORTEST_CUE, Cue
from hmnet.formats.timed_text import TimedText, timed_text
from hmnet.results import Segment
from hmnet.text import Writing

# The cost of a break, by what it follows.
_AFTER_SENTENCE = 0
_AFTER_COMMA = 3
_AFTER_PHRASE = 6
_AFTER_WORD = 20
# These two are offered only within a stretch that no line could hold.
_BEFORE_PARTICLE = 200
_WITHIN_WORD = 1000

_PAUSE_GAIN = 8  # for each second of pause at a break
_LONGEST_PAUSE = 0.6  # seconds; a longer one gains no more
_LINE_SHARE = 0.5  # a break between lines costs this much of one between cues
_CUE = 1
_SECOND_LINE = 1
_UNEVEN_LINES = 3  # when one line is full and the other empty
_SENTENCE_IN_CUE = 3  # for each sentence that ends before its cue does
_PART_OF_SENTENCE = 6  # if such a cue also begins or ends in mid-sentence
_TOO_SHORT = 60  # for each second
_OVERFLOW = 10_000  # a number or a Latin word that is longer than a line
_LATIN_OR_NUMBER = re.compile(r"[0-9A-Za-z０-９]+(?:[-.,:'’．][0-9A-Za-z０-９]+)*")


class _Break(NamedTuple):
    """A place where a line may end and the next begin."""

    offset: int
    cost: float
    ends_sentence: bool


class _Layout(NamedTuple):
    """The best way to show the text up to some break."""

    cost: float
    cue_start: int  # the number of the break at which its last cue begins
    line_break: int | None  # and of the one between that cue's lines


def cues_of(segment: Segment, writing: Writing, line_length: int, label_length: int, next_start: float) -> list[Cue]:
    """Each cue's first line leaves room for a label. `next_start` is when other speech needs the screen."""
    timed = timed_text(segment)
    if not timed.text:
        return []
    breaks = _breaks(timed, writing, line_length - label_length)
    cues = _LineBreaker(timed, breaks, line_length, label_length, next_start).cues()
    for cue in cues:
        cue.speaker = segment.speaker
    return cues


def _breaks(timed: TimedText, writing: Writing, line_length: int) -> list[_Break]:
    text = timed.text
    unbreakable = {
        offset for match in _LATIN_OR_NUMBER.finditer(text) for offset in range(match.start() + 1, match.end())
    }
    costs = {0: _AFTER_SENTENCE, len(text): _AFTER_SENTENCE}
    for offset, starts_phrase in writing.line_breaks(text).items():
        splits_word = offset in timed.within_words and text[offset - 1] != " "
        if not splits_word and offset not in unbreakable:
            costs[offset] = _natural_cost(text, offset, starts_phrase, writing)

    for start, stop in pairwise(sorted(costs)):
        if len(text[start:stop].rstrip()) > line_length:
            for offset in range(start + 1, stop):
                if text[offset].isalnum() and offset not in unbreakable:
                    costs[offset] = _WITHIN_WORD if offset in timed.within_words else _BEFORE_PARTICLE

    breaks = []
    for offset, cost in sorted(costs.items()):
        pause = min(max(timed.starts[offset] - timed.ends[offset], 0), _LONGEST_PAUSE)
        breaks.append(_Break(offset, cost - _PAUSE_GAIN * pause, cost == _AFTER_SENTENCE))
    return breaks


def _natural_cost(text: str, offset: int, starts_phrase: bool, writing: Writing) -> int:
    before = text[max(offset - 8, 0) : offset].rstrip(writing.enclosing_marks + " ")
    if before.endswith(tuple(writing.sentence_ends)):
        return _AFTER_SENTENCE
    if before.endswith(tuple(writing.commas)):
        return _AFTER_COMMA
    return _AFTER_PHRASE if starts_phrase else _AFTER_WORD


class _LineBreaker:
    """Lays out one segment. Breaks are referred to by their numbers."""

    def __init__(
        self, timed: TimedText, breaks: list[_Break], line_length: int, label_length: int, next_start: float
    ) -> None:
        self._timed = timed
        self._breaks = breaks
        self._line_length = line_length
        self._first_line_length = line_length - label_length
        self._starts = [timed.starts[each.offset] for each in breaks[:-1]] + [next_start]
        self._ends = [timed.ends[each.offset] for each in breaks]

    def cues(self) -> list[Cue]:
        best = [_Layout(0, 0, None)]
        for stop in range(1, len(self._breaks)):
            best.append(min(self._layouts(best, stop), key=lambda layout: layout.cost))

        cues = []
        stop = len(self._breaks) - 1
        while stop:
            _, start, line_break = best[stop]
            edges = [start, stop] if line_break is None else [start, line_break, stop]
            lines = [self._line(first, last) for first, last in pairwise(edges)]
            end = min(self._ends[stop], self._starts[start] + LONGEST_CUE)
            cues.append(Cue(self._starts[start], end, lines))
            stop = start
        return cues[::-1]

    def _layouts(self, best: list[_Layout], stop: int) -> Iterator[_Layout]:
        """Yield the best layout for each place at which the last cue could begin."""
        sentences_within = 0
        for start in range(stop - 1, -1, -1):
            lines_cost, line_break = self._best_lines(start, stop)
            too_long = self._ends[stop] - self._starts[start] > LONGEST_CUE
            if start < stop - 1 and (too_long or len(self._line(start, stop)) > 2 * self._line_length + 1):
                return
            cost = _CUE + self._breaks[stop].cost + lines_cost
            cost += _TOO_SHORT * max(SHORTEST_CUE - (self._starts[stop] - self._starts[start]), 0)
            cost += _SENTENCE_IN_CUE * sentences_within
            if sentences_within and not (self._breaks[start].ends_sentence and self._breaks[stop].ends_sentence):
                cost += _PART_OF_SENTENCE
            yield _Layout(best[start].cost + cost, start, line_break)
            if self._breaks[start].ends_sentence:
                sentences_within += 1

    def _best_lines(self, start: int, stop: int) -> tuple[float, int | None]:
        """Return the cost of a cue's lines, and the break between them if there are two."""
        if len(self._line(start, stop)) <= self._first_line_length:
            return 0, None
        least = _OVERFLOW if stop == start + 1 else math.inf
        chosen = None
        for middle in range(start + 1, stop):
            first = len(self._line(start, middle))
            second = len(self._line(middle, stop))
            if first > self._first_line_length:
                break
            unevenness = abs(first - second) / self._line_length
            cost = _SECOND_LINE + _LINE_SHARE * self._breaks[middle].cost + _UNEVEN_LINES * unevenness
            if second <= self._line_length and cost < least:
                least = cost
                chosen = middle
        return least, chosen

    def _line(self, start: int, stop: int) -> str:
        return self._timed.text[self._breaks[start].offset : self._breaks[stop].offset].strip()
