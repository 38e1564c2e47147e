"""Turning lines of text into numbered terms."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from hmnet._util.arrays import Ints, offsets_of
from hmnet.text import writing_for
from hmnet.text.terms import Entry
from hmnet_training.jobs import batched, each

BREAK = -1  # after every sentence
_LINES_PER_JOB = 2000


@dataclass(frozen=True)
class Text:
    """Sentences of terms, each with the way that it is said there."""

    entries: list[Entry]
    tokens: Ints  # indices into `entries`, and BREAK

    @classmethod
    def of(cls, sentences: Iterable[Iterable[Entry]]) -> Self:
        numbers: dict[Entry, int] = {}
        tokens = []
        for sentence in sentences:
            tokens += [numbers.setdefault(entry, len(numbers)) for entry in sentence]
            tokens.append(BREAK)
        return cls(list(numbers), np.array(tokens, np.int32))

    @classmethod
    def joined(cls, texts: Iterable["Text"]) -> Self:
        """Put texts end to end, and give equal entries one number."""
        numbers: dict[Entry, int] = {}
        tokens = [np.empty(0, np.int32)]
        for text in texts:
            new_numbers = [numbers.setdefault(entry, len(numbers)) for entry in text.entries]
            tokens.append(np.array([*new_numbers, BREAK], np.int32)[text.tokens])
        return cls(list(numbers), np.concatenate(tokens))

    def counts(self) -> dict[Entry, int]:
        counts = Counter[Entry]()
        uses = np.bincount(self.tokens[self.tokens != BREAK], minlength=len(self.entries))
        for entry, count in zip(self.entries, uses.tolist(), strict=True):
            counts[entry] += count
        return counts

    def sentence_numbers(self) -> Ints:
        """Return the sentence of each token. A BREAK belongs to the sentence that it ends."""
        return offsets_of(self.tokens == BREAK)[:-1]

    def selected(self, sentences: Ints) -> "Text":
        """Return the text that has these sentences, in this order."""
        lengths = np.bincount(self.sentence_numbers()).astype(np.int32)
        return Text(self.entries, _runs(self.tokens, lengths, sentences))

    def run_together(self, chance: float) -> "Text":
        """Join sentences to the next ones at random, as speakers do who leave no pause between them."""
        breaks = np.flatnonzero(self.tokens == BREAK)[:-1]
        dropped = np.random.default_rng(0).random(len(breaks)) < chance
        return Text(self.entries, np.delete(self.tokens, breaks[dropped]))


def read_lines(lines: Sequence[str], language: str, in_bulk: bool = False) -> Text:
    """Split lines into terms, one sentence for each line."""
    return Text.joined(each(_read_batch, batched(lines, _LINES_PER_JOB), language, in_bulk))


def substitute(tokens: Ints, replacements: Sequence[Sequence[int]]) -> Ints:
    """Replace each token by a run of tokens. BREAK, being -1, takes the last run."""
    lengths = np.array([len(run) for run in replacements])
    flat = np.array([token for run in replacements for token in run], np.int32)
    return _runs(flat, lengths, tokens)


def _runs(flat: Ints, lengths: Ints, chosen: Ints) -> Ints:
    """`flat` holds runs of these lengths, end to end. Return the chosen ones, end to end."""
    old_starts = offsets_of(lengths)[:-1][chosen]
    new_starts = offsets_of(lengths[chosen])
    shifts = np.repeat(old_starts - new_starts[:-1], lengths[chosen])
    return np.asarray(flat[np.arange(new_starts[-1]) + shifts])


def _read_batch(lines: Sequence[str], language: str, in_bulk: bool) -> Text:
    writing = writing_for(language)
    return Text.of(map(writing.read_in_bulk if in_bulk else writing.read, lines))
