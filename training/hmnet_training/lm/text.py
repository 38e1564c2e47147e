"""Turning lines of text into numbered terms."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hmnet._util.arrays import Ints
from hmnet.text import writing_for
from hmnet.text.terms import Entry
from hmnet_training.jobs import batched, each

BREAK = -1  # after every sentence
_LINES_PER_JOB = 2000


@dataclass(frozen=True)
class Text:
    entries: list[Entry]
    tokens: Ints  # indices into `entries`, and BREAK

    def counts(self) -> dict[Entry, int]:
        counts = Counter[Entry]()
        uses = np.bincount(self.tokens[self.tokens != BREAK], minlength=len(self.entries))
        for entry, count in zip(self.entries, uses.tolist(), strict=True):
            counts[entry] += count
        return counts


def read_lines(lines: Sequence[str], language: str) -> Text:
    """Split lines into terms, one sentence for each line."""
    numbers: dict[Entry, int] = {}
    tokens = [np.empty(0, np.int32)]
    for part in each(_read_batch, batched(lines, _LINES_PER_JOB), language):
        renumber = np.array([*(numbers.setdefault(entry, len(numbers)) for entry in part.entries), BREAK], np.int32)
        tokens.append(renumber[part.tokens])
    return Text(list(numbers), np.concatenate(tokens))


def _read_batch(lines: Sequence[str], language: str) -> Text:
    writing = writing_for(language)
    numbers: dict[Entry, int] = {}
    tokens = []
    for line in lines:
        tokens += [numbers.setdefault(entry, len(numbers)) for entry in writing.read(line)]
        tokens.append(BREAK)
    return Text(list(numbers), np.array(tokens, np.int32))
