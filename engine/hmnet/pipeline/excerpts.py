"""Keeping the audio of the open segment, for the stages that listen to it again."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from hmnet._util.arrays import Floats


@dataclass(frozen=True)
class Excerpt:
    """A stretch of the input, at the input's sample rate."""

    samples: Floats
    sample_rate: int
    first_sample: int

    def between(self, start: float, end: float) -> "Excerpt":
        """Return as much as there is of the audio between two times of the input."""
        first = max(round(start * self.sample_rate), self.first_sample)
        stop = max(round(end * self.sample_rate), first)
        samples = self.samples[first - self.first_sample : stop - self.first_sample]
        return Excerpt(samples, self.sample_rate, first)


class AudioBuffer:
    """The part of the input that has been received and not yet discarded."""

    def __init__(self, sample_rate: int, first_sample: int = 0) -> None:
        self._sample_rate = sample_rate
        self._first_sample = first_sample
        self._pieces = deque[Floats]()

    def append(self, samples: Floats) -> None:
        self._pieces.append(samples.copy())  # a caller may fill its array again

    def excerpt(self, start: float, end: float) -> Excerpt:
        """Return a copy of the audio between two times."""
        parts = [np.empty(0, np.float32)]
        position = self._first_sample
        for piece in self._pieces:
            parts.append(Excerpt(piece, self._sample_rate, position).between(start, end).samples)
            position += len(piece)
        first = max(round(start * self._sample_rate), self._first_sample)
        return Excerpt(np.concatenate(parts), self._sample_rate, first)

    def discard_before(self, time: float) -> None:
        while self._pieces and self._first_sample + len(self._pieces[0]) <= time * self._sample_rate:
            self._first_sample += len(self._pieces.popleft())
