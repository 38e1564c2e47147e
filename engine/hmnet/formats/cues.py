"""A cue of a subtitle file, and when it is shown."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

SHORTEST_CUE = 1.0  # seconds
LONGEST_CUE = 7.0  # seconds
_LONGEST_LEAD = 0.5  # seconds by which a cue may come before its speech
_FLASH = 0.1  # seconds; players drop a cue with no length


@dataclass
class Cue:
    """Lines that are shown together. Times are in seconds."""

    start: float
    end: float
    lines: list[str]
    speaker: str | None = None


def for_display(spoken: Iterable[Cue], duration: float) -> list[Cue]:
    """Given cues at the times of their speech, make them last long enough to read, and never overlap."""
    cues = [replace(cue, end=max(cue.end, cue.start + _FLASH)) for cue in spoken]
    for cue, following in pairwise(cues):
        if following.start < cue.end:  # two people speak at once
            length = min(following.end - following.start, SHORTEST_CUE)
            cue.end = max(following.start, min(cue.end, cue.start + SHORTEST_CUE))
            following.start = cue.end
            following.end = max(following.end, following.start + length)

    previous_end = 0.0
    for number, cue in enumerate(cues, 1):
        limit = cues[number].start if number < len(cues) else duration
        cue.end = max(cue.end, min(cue.start + SHORTEST_CUE, limit))
        cue.start = min(cue.start, max(cue.end - SHORTEST_CUE, cue.start - _LONGEST_LEAD, previous_end))
        previous_end = cue.end
    return cues


def timestamp(seconds: float, decimal_mark: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    minutes, whole = divmod(whole, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{whole:02}{decimal_mark}{milliseconds:03}"


def time_range(cue: Cue, decimal_mark: str) -> str:
    return f"{timestamp(cue.start, decimal_mark)} --> {timestamp(cue.end, decimal_mark)}"
