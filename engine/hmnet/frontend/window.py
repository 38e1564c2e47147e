"""Neighbouring frames, for frames that arrive in pieces."""

import numpy as np

from hmnet._util.arrays import Floats


class Window:
    """Gives each frame `before` and `after` neighbours, and so runs `after` frames late. The ends are repeated."""

    def __init__(self, before: int, after: int) -> None:
        self._before = before
        self._after = after
        self._held: Floats | None = None

    def push(self, frames: Floats, last: bool) -> Floats:
        """Return the frames that are new or still needed, end to end."""
        earlier = np.repeat(frames[:1], self._before, 0) if self._held is None else self._held
        frames = np.concatenate([earlier, frames])
        if last:
            self._held = None
            return np.concatenate([frames, np.repeat(frames[-1:], self._after, 0)])
        if len(frames):
            first_needed = max(len(frames) - self._before - self._after, 0)
            self._held = frames[first_needed:].copy()
        return frames
