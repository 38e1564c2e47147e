"""How loud each frame of a recording is."""

from collections.abc import Iterable, Iterator

import numpy as np

from hmnet._util.arrays import Floats
from hmnet.audio.pcm import as_samples


class LevelMeter:
    """Notes the power of each frame as the samples pass through it."""

    def __init__(self, sample_rate: int, frame_rate: float) -> None:
        self._samples_per_frame = sample_rate / frame_rate
        self._window = int(self._samples_per_frame)
        self._powers: list[Floats] = [np.empty(0, np.float32)]

    @property
    def powers(self) -> Floats:
        """Shaped (frames,), for the whole frames so far."""
        return np.concatenate(self._powers)

    def watch(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """Yield the blocks as they are."""
        waiting = np.empty(0, np.float32)
        first_sample = 0  # of those waiting
        first_frame = 0
        for block in blocks:
            waiting = np.concatenate([waiting, as_samples(block)])
            frame_count = int((first_sample + len(waiting)) / self._samples_per_frame)
            edges = (np.arange(first_frame, frame_count + 1) * self._samples_per_frame).astype(int) - first_sample
            self._powers.append(waiting[edges[:-1, None] + np.arange(self._window)].var(axis=1))
            waiting = waiting[edges[-1] :]
            first_sample += edges[-1]
            first_frame = frame_count
            yield block
