"""Messages on standard error while many recordings are worked through."""

import os
import sys
import time
from collections.abc import Sequence
from datetime import timedelta

from hmnet.results import Segment, Skipped

ERASE_LINE = "\r\033[K"
_STRETCHES_SHOWN = 3


class Progress:
    """Counts recordings, and estimates the time left from their sizes. On a terminal, it keeps to one line."""

    def __init__(self, paths: Sequence[str], *, shown: bool) -> None:
        self._sizes = {path: _size(path) for path in paths}
        self._total_count = len(paths)
        self._total_size = sum(self._sizes.values())
        self._count = 0
        self._size = 0
        self._shown = shown
        self._started = time.monotonic()
        self._line_open = False

    def start(self) -> None:
        self._show(f"0/{self._total_count} done")

    def advance(self, path: str) -> None:
        self._count += 1
        self._size += self._sizes[path]
        elapsed = time.monotonic() - self._started
        left = elapsed * max(self._total_size - self._size, 0) / self._size
        self._show(f"{self._count}/{self._total_count} done, about {timedelta(seconds=round(left))} left")

    def say(self, message: str) -> None:
        self._print(message + "\n")
        self._line_open = False

    def _show(self, line: str) -> None:
        if self._shown and sys.stderr.isatty():
            self._print(line)
            self._line_open = True
        elif self._shown:
            self.say(line)

    def _print(self, text: str) -> None:
        print(ERASE_LINE + text if self._line_open else text, end="", file=sys.stderr, flush=True)


def describe_skipped(skipped: Sequence[Skipped]) -> str:
    return "skipped " + _first_few([f"{each.start:.1f} to {each.end:.1f} s ({each.reason})" for each in skipped])


def describe_other_languages(segments: Sequence[Segment]) -> str:
    """Return nothing unless some speech was rejected for its language."""
    rejected = [segment for segment in segments if segment.rejected and segment.language == "und"]
    if not rejected:
        return ""
    stretches = _first_few([f"{segment.start:.1f} to {segment.end:.1f} s" for segment in rejected])
    return f"left out {stretches}: the speech is in no language of the model. If it is, name it with --language"


def _first_few(stretches: Sequence[str]) -> str:
    more = len(stretches) - _STRETCHES_SHOWN
    return ", ".join(stretches[:_STRETCHES_SHOWN]) + (f", and {more} more" if more > 0 else "")


def _size(path: str) -> int:
    try:
        return max(os.path.getsize(path), 1)
    except OSError:
        return 1
