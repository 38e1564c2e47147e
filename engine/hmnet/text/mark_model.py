"""Which mark the wording calls for between two words: a log-linear model over hashed character n-grams.

It sees characters and no vocabulary, so it serves the text of any recogniser.
"""

from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from hmnet._util.arrays import Floats


class Mark(IntEnum):
    """What may follow a word."""

    NONE = 0
    COMMA = 1
    FULL_STOP = 2
    QUESTION = 3


BEFORE = 7  # characters of the text so far, in which earlier marks stand as the two symbols below
AFTER = 4  # characters of the next word; looking no further lets a stream settle a mark as soon as that word
COMMA_SYMBOL = "\x01"
SENTENCE_SYMBOL = "\x02"
END_OF_SEGMENT = "\x03"  # in place of the next word
BUCKET_BITS = 19

# Columns of a context, after its characters.
SCRIPTS = BEFORE + AFTER  # the script of each character
CLAUSE_LENGTH = 2 * SCRIPTS  # characters since the last mark, coarsely
COLUMNS = CLAUSE_LENGTH + 1

_SCRIPT_STARTS = np.array([0x1, 0x20, 0x30, 0x3A, 0x3041, 0x30A0, 0x3100])  # code points
_LENGTH_STEPS = np.array([2, 3, 4, 6, 9, 13, 19, 28])

Codes = NDArray[np.uint64]


def contexts_of(characters: NDArray[np.uint32], clause_lengths: NDArray[np.int64]) -> Codes:
    """Turn code points (n, BEFORE + AFTER), with 0 for none, and clause lengths (n,) into contexts (n, COLUMNS)."""
    scripts = _SCRIPT_STARTS.searchsorted(characters, "right")
    lengths = _LENGTH_STEPS.searchsorted(clause_lengths, "right")
    return np.column_stack([characters, scripts, lengths]).astype(np.uint64) + np.uint64(1)


def buckets_of(contexts: Codes, templates: Codes) -> Codes:
    """Hash each template's columns of each context, by multiplying and shifting. The result is (n, templates)."""
    return np.asarray(contexts @ templates >> np.uint64(64 - BUCKET_BITS))


def window(before: str, next_word: str) -> str:
    """Return the characters that the model sees."""
    return before[-BEFORE:].rjust(BEFORE, "\0") + next_word[:AFTER].ljust(AFTER, "\0")


def code_points(windows: str) -> NDArray[np.uint32]:
    """Return windows that are laid end to end as rows of code points. All digits count as one."""
    codes = np.frombuffer(windows.encode("utf-32-le", "replace"), np.uint32).reshape(-1, BEFORE + AFTER)
    is_digit = (codes >= ord("0")) & (codes <= ord("9"))
    return np.where(is_digit, np.uint32(ord("0")), codes)


@dataclass(frozen=True, eq=False)
class MarkModel:
    """The weights of the n-grams."""

    templates: Codes  # (COLUMNS, templates); a random odd number for each column that a template uses, else 0
    weights: NDArray[np.int8]  # (2 ** BUCKET_BITS, 3), for the marks after NONE
    scale: Floats  # (1,); nats for each step of a weight

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**load_file(path))

    def save(self, path: Path) -> None:
        save_file(vars(self), path)

    def log_odds(self, characters: str, clause_length: int) -> Floats:
        """Return the log odds of a comma, a full stop and a question mark against no mark, for one `window`."""
        context = contexts_of(code_points(characters), np.array([clause_length]))
        buckets = buckets_of(context, self.templates)[0]
        return np.asarray(self.weights[buckets].sum(axis=0, dtype=np.float32) * self.scale)
