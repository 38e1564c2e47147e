"""Choosing the mark after each word, from the wording and the pause that follows."""

import json
import math
import re
import zlib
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
_WORD_SYMBOLS = range(0x10000, 0x110000)  # code points
_REMEMBERED = 4096  # boundaries; a stream asks about the same ones at every partial


class Boundary(NamedTuple):
    """A word, and what is known of the place after it."""

    word: str
    next_word: str | None  # None at the end of a segment
    pause: float = 0.0  # seconds until the next word
    least_mark: Mark = Mark.NONE  # as between two numbers
    given_mark: Mark = Mark.NONE  # by a second pass that writes its own
    is_bound: bool = False  # to the next word, as a title is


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

    def seen(self, boundary: Boundary) -> Boundary:
        """Return a boundary whose next word is as the model sees it."""
        return boundary._replace(next_word=boundary.next_word and self.symbols_of(boundary.next_word))

    @staticmethod
    def symbols_of(word: str) -> str:
        """Return a word as the model sees it."""
        return word


class WordContext(Context):
    """For a language with long words, each of which becomes one symbol, and whose questions show it at their start.

    The text is the first two words of the sentence, those of the clause, the word or mark before the last word, and
    the last word's ending and symbol. The length of a clause is in words.
    """

    def __init__(self) -> None:
        super().__init__()
        self._sentence = ""
        self._clause = ""
        self._last = SENTENCE_SYMBOL

    def add_word(self, word: str) -> None:
        symbol, ending = list(self.symbols_of(word))
        self._sentence = (self._sentence + symbol)[:2]
        self._clause = (self._clause + symbol)[:2]
        self.text = f"{self._sentence:2}{self._clause:2}{self._last}{ending}{symbol}"
        self._last = symbol
        self.clause_length = min(self.clause_length + 1, _LONGEST_CLAUSE)

    def add_mark(self, mark: Mark) -> None:
        if mark != Mark.NONE:
            self._sentence = self._sentence if mark == Mark.COMMA else ""
            self._clause = ""
            self._last = COMMA_SYMBOL if mark == Mark.COMMA else SENTENCE_SYMBOL
            self.clause_length = 0

    @staticmethod
    @lru_cache(_REMEMBERED)
    def symbols_of(word: str) -> str:
        """Return a symbol for the word and one for its ending. Capitals would give sentences away in training."""
        plain = re.sub(r"\d[\d,]*", "0", word.lower().replace("’", "'").lstrip("$€£¥").rstrip("%"))
        hashes = (zlib.crc32(part.encode(errors="replace")) for part in (plain, plain[-2:]))
        return "".join(chr(_WORD_SYMBOLS[number % len(_WORD_SYMBOLS)]) for number in hashes)


class Punctuator:
    """Goes from left to right, so that no mark depends on anything after the next word."""

    def __init__(self, wording: MarkModel, cue_weights: Doubles, context: type[Context] = Context) -> None:
        """`cue_weights` is (2, len(CUES)): they give the scores of a comma and a sentence end against no mark."""
        self._wording = wording
        self._cue_weights = cue_weights
        self._context = context
        self._choose = lru_cache(_REMEMBERED)(self._choose_anew)

    @classmethod
    def load(cls, folder: Path, context: type[Context] = Context) -> Self:
        named = json.loads((folder / PAUSES_FILE).read_text())
        cue_weights = [[named[mark][cue] for cue in CUES] for mark in ("comma", "sentence_end")]
        return cls(MarkModel.load(folder / WORDING_FILE), np.array(cue_weights), context)

    def marks(self, boundaries: Sequence[Boundary]) -> list[Mark]:
        context = self._context()
        marks = []
        for boundary in boundaries:
            context.add_word(boundary.word)
            mark = Mark.NONE
            if not boundary.is_bound:
                mark = boundary.given_mark or self._choose(context.text, context.clause_length, context.seen(boundary))
                mark = max(mark, boundary.least_mark)
            context.add_mark(mark)
            marks.append(mark)
        return marks

    def last_mark(self, words: Sequence[str], marks_between: Sequence[Mark]) -> Mark:
        """Return the mark that ends a segment whose other marks are known."""
        known = [
            Boundary(word, "", given_mark=mark, is_bound=mark == Mark.NONE)
            for word, mark in zip(words, marks_between, strict=False)
        ]
        return self.marks([*known, Boundary(words[-1], None)])[-1]

    def sentence_end_log_odds(self, words: Sequence[str]) -> float:
        """Return how much likelier it is that these words end a sentence than that it goes on."""
        context = self._context()
        for word in words:
            context.add_word(word)
        cues = cues_at(self._wording, context.text, context.clause_length, Boundary(words[-1], None))
        comma_score, end_score = self._cue_weights @ cues
        return float(end_score - np.logaddexp(comma_score, 0))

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
