"""Hearing the finished segments of a stream again, with a slower and better model."""

from collections import deque
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from hmnet.arrays import Floats
from hmnet.options import Options
from hmnet.results import Phone, Revision, Segment, Word

if TYPE_CHECKING:
    from hmnet.recognizer import Recognizer

_MARGIN = 0.4  # seconds around the first model's words, in which it may have missed some


@dataclass(frozen=True)
class Excerpt:
    segment: Segment
    options: Options
    samples: Floats
    sample_rate: int
    start: float

    def revise(self, recognizer: "Recognizer") -> Revision:
        """If the recogniser hears nothing, the revision's text is empty."""
        options = dict(self.options.changed(voice="auto", profile=None, endpoint_silence=60, max_segment=120))
        heard = recognizer.recognize(self.samples, sample_rate=self.sample_rate, **options).segments
        if not heard:
            return Revision(replace(self.segment, text="", words=[], alternatives=[], confidence=0.0, lattice=None))
        segment = heard[0]
        for later in heard[1:]:
            segment = replace(segment, text=segment.text + later.text, words=segment.words + later.words, end=later.end)
        timed: list[Segment | Word | Phone] = [
            segment,
            *segment.words,
            *(p for word in segment.words for p in word.phones),
        ]
        for item in timed:
            item.start, item.end = round(item.start + self.start, 3), round(item.end + self.start, 3)
        return Revision(replace(segment, id=self.segment.id))


class Tape:
    """The audio of the open segment."""

    def __init__(self, sample_rate: int) -> None:
        self._rate, self._pieces, self._first = sample_rate, deque[Floats](), 0

    def record(self, samples: Floats) -> None:
        self._pieces.append(samples.copy())

    def excerpt(self, segment: Segment, options: Options, earliest: float, latest: float) -> Excerpt:
        start = max(round(max(segment.start - _MARGIN, earliest) * self._rate), self._first)
        stop = round(min(segment.end + _MARGIN, latest) * self._rate)
        samples = np.concatenate(self._pieces)[start - self._first : stop - self._first]
        return Excerpt(segment, options, samples, self._rate, start / self._rate)

    def erase(self, before: float) -> None:
        while len(self._pieces) > 1 and self._first + len(self._pieces[0]) <= before * self._rate:
            self._first += len(self._pieces.popleft())
