"""Choosing the mark after each word, from the wording and the pause that follows."""

import json
import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from hmnet._util.arrays import Doubles
from hmnet.text.mark_model import BEFORE, COMMA_SYMBOL, END_OF_SEGMENT, SENTENCE_SYMBOL, Mark, MarkModel, window

WORDING_FILE = "punctuation.safetensors"
PAUSES_FILE = "punctuation.json"

CUES = ("comma_log_odds", "sentence_end_log_odds", "bias", "any_pause", "log_pause", "end_of_segment")
FILLER_SECONDS = 0.3  # a filler, which the text leaves out, counts as a pause of this length
_TYPICAL_PAUSE = 0.3  # seconds
_LONGEST_PAUSE = 1.0  # seconds; a longer one says no more, and by default ends the segment
_LONGEST_CLAUSE = 30  # characters; the mark model tells no longer ones apart
_REMEMBERED = 4096  # boundaries; a stream asks about the same ones at every partial


class Boundary(NamedTuple):
    """A word, and what is known of the place after it."""

    word: str
    next_word: str | None  # None at the end of a segment
    pause: float = 0.0  # seconds until the next word
    least_mark: Mark = Mark.NONE  # as between two numbers
    given_mark: Mark = Mark.NONE  # by a second pass that writes its own


class Context:
    """The end of the text so far, as a mark model sees it."""

    def __init__(self) -> None:
        self.text = SENTENCE_SYMBOL
        self.clause_length = 0  # characters since the last mark

    def add_word(self, word: str) -> None:
        self.text = (self.text + word)[-BEFORE:]
        self.clause_length = min(self.clause_length + len(word), _LONGEST_CLAUSE)

    def add_mark(self, mark: Mark) -> None:
        if mark != Mark.NONE:
            self.text += COMMA_SYMBOL if mark == Mark.COMMA else SENTENCE_SYMBOL
            self.clause_length = 0


class Punctuator:
    """Goes from left to right, so that no mark depends on anything after the next word."""

    def __init__(self, wording: MarkModel, cue_weights: Doubles) -> None:
        """`cue_weights` is (2, len(CUES)): they give the scores of a comma and a sentence end against no mark."""
        self._wording = wording
        self._cue_weights = cue_weights
        self._choose = lru_cache(_REMEMBERED)(self._choose_anew)

    @classmethod
    def load(cls, folder: Path) -> Self:
        named = json.loads((folder / PAUSES_FILE).read_text())
        cue_weights = [[named[mark][cue] for cue in CUES] for mark in ("comma", "sentence_end")]
        return cls(MarkModel.load(folder / WORDING_FILE), np.array(cue_weights))

    def marks(self, boundaries: Sequence[Boundary]) -> list[Mark]:
        context = Context()
        marks = []
        for boundary in boundaries:
            context.add_word(boundary.word)
            mark = boundary.given_mark or self._choose(context.text, context.clause_length, boundary)
            mark = max(mark, boundary.least_mark)
            context.add_mark(mark)
            marks.append(mark)
        return marks

    def _choose_anew(self, before: str, clause_length: int, boundary: Boundary) -> Mark:
        comma_score, end_score = self._cue_weights @ cues_at(self._wording, before, clause_length, boundary)
        if max(comma_score, end_score) <= 0:
            return Mark.NONE
        if comma_score > end_score:
            return Mark.COMMA
        # Whether a sentence asks does not depend on the next one.
        _, full_stop, question = self._wording.log_odds(window(before, END_OF_SEGMENT), clause_length)
        return Mark.QUESTION if question > full_stop else Mark.FULL_STOP


def cues_at(wording: MarkModel, before: str, clause_length: int, boundary: Boundary) -> Doubles:
    """Return the value of each of CUES."""
    characters = window(before, boundary.next_word or END_OF_SEGMENT)
    comma, full_stop, question = wording.log_odds(characters, clause_length).tolist()
    cues = dict.fromkeys(CUES, 0.0)
    cues["comma_log_odds"] = comma
    cues["sentence_end_log_odds"] = np.logaddexp(full_stop, question)
    cues["bias"] = 1
    if boundary.next_word is None:
        cues["end_of_segment"] = 1
    elif boundary.pause > 0:
        cues["any_pause"] = 1
        cues["log_pause"] = math.log(min(boundary.pause, _LONGEST_PAUSE) / _TYPICAL_PAUSE)
    return np.array(list(cues.values()))
