"""Putting decoded frames where a player would play them."""

from collections.abc import Iterable, Iterator

import numpy as np

from hmnet.audio.decoding import Damage, Frame
from hmnet.results import Skipped

_JITTER = 0.1  # seconds by which a packet's time may be off without meaning a gap
_RESTART = 0.5  # seconds; a clock that goes back further has been restarted
_LONGEST_GAP = 3600  # seconds; a longer jump is a change of clock
_SHORTEST_LOST_END = 0.5  # seconds; less is padding, a tag, or the packet that a cut went through
_SILENCE_PIECE = 32768  # samples

DAMAGED = "the audio is damaged"
MISSING = "the file has no audio here"
CLOCK_JUMP = "the clock jumps by more than an hour, which later times leave out"
CUT_OFF = "the file ends early"


class Timeline:
    """Fills gaps and damage with silence, so that what follows keeps its time. It never drops audio."""

    def __init__(self) -> None:
        self.position = 0.0  # seconds
        self.skipped: list[Skipped] = []
        self._clock_zero = 0.0  # the position at which the present file's clock shows 0

    def place(self, frames: Iterable[Frame | Damage], *, first_time: float, stated_end: float) -> Iterator[Frame]:
        """Append one file, whose frames are given from `first_time` on its own clock."""
        self._clock_zero = self.position
        self.position += first_time
        damage: list[Damage] = []
        started = False
        for frame in frames:
            if isinstance(frame, Damage):
                damage.append(frame)
                continue
            gap = self._gap_before(frame, damage, started)
            if damage:
                self.note(gap, DAMAGED)
            elif gap and started:
                self.note(gap, MISSING)
            if gap:
                yield from _silence(gap, like=frame)
            yield frame
            self.position += gap + frame.seconds
            damage = []
            started = True

        unread = self._clock_zero + stated_end - self.position
        lost = unread if stated_end else _seconds_of(damage)
        if lost >= _SHORTEST_LOST_END:
            self.note(lost, DAMAGED if _seconds_of(damage) >= _SHORTEST_LOST_END else CUT_OFF)

    def note(self, seconds: float, reason: str) -> None:
        """Record that so much was skipped from the present position."""
        start = round(self.position, 3)
        end = round(self.position + seconds, 3)
        if self.skipped and self.skipped[-1].reason == reason and start - self.skipped[-1].end < _JITTER:
            start = self.skipped.pop().start
        self.skipped.append(Skipped(start, end, reason))

    def _gap_before(self, frame: Frame, damage: list[Damage], started: bool) -> float:
        if frame.time is None:
            return min(_seconds_of(damage), _LONGEST_GAP)
        gap = self._clock_zero + frame.time - self.position
        if not -_RESTART < gap < _LONGEST_GAP:
            if gap > 0:
                self.note(0, CLOCK_JUMP)
            self._clock_zero -= gap
            return 0
        tolerance = _JITTER if started and not damage else 0
        return gap if gap > tolerance else 0


def _seconds_of(damage: list[Damage]) -> float:
    return sum(each.seconds for each in damage)


def _silence(seconds: float, like: Frame) -> Iterator[Frame]:
    count = round(seconds * like.sample_rate)
    channels = like.samples.shape[1]
    for start in range(0, count, _SILENCE_PIECE):
        yield Frame(np.zeros((min(_SILENCE_PIECE, count - start), channels), np.float32), like.sample_rate)
