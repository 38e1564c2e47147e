"""Messages on standard error while many recordings are worked through."""

import os
import sys
import time
from collections.abc import Sequence
from datetime import timedelta

from hmnet.results import Skipped

ERASE_LINE = "\r\033[K"
_SKIPS_SHOWN = 3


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
    stretches = [f"{each.start:.1f} to {each.end:.1f} s ({each.reason})" for each in skipped[:_SKIPS_SHOWN]]
    if len(skipped) > _SKIPS_SHOWN:
        stretches.append(f"and {len(skipped) - _SKIPS_SHOWN} more")
    return "skipped " + ", ".join(stretches)


def _size(path: str) -> int:
    try:
        return max(os.path.getsize(path), 1)
    except OSError:
        return 1
