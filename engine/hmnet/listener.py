"""From samples to blocks of features, at positions that do not depend on how the samples arrive."""

from collections.abc import Iterator

import numpy as np

from hmnet.arrays import Floats
from hmnet.audio.pcm import Resampler
from hmnet.frontend.pipeline import FeatureStream
from hmnet.task import Task


class Listener:
    """Audio comes in runs. `last` ends one: every sample is accounted for, and frames count from 0 again."""

    def __init__(self, task: Task, sample_rate: int) -> None:
        self._model, self._block, self.sample_rate = task.model, task.scorer.block, sample_rate
        self._features = FeatureStream(task.front_end)
        self.sample_count, self._frame_samples = 0, sample_rate / task.model.frame_rate
        front_end = task.front_end
        self._look_ahead = front_end.span // 2 + (front_end.mean.look_ahead if front_end.mean else 0)
        # A block's last window overhangs it. Without a head start, a block of round length would end just after a
        # client's packet does, and wait for the whole of the next.
        self._head_start = 0 if self._look_ahead else task.scorer.stride
        self._lateness = (task.model.card.lateness + self._head_start / front_end.analysis.frame_rate) * sample_rate
        self.begin_run()

    def begin_run(self) -> None:
        self._resampler = Resampler(self.sample_rate, self._model.card.analysis.sample_rate)
        self._run_start, self._frames_given = self.sample_count, 0
        self._waiting = np.empty((0, self._model.front_end.dimension), np.float32)

    @property
    def duration(self) -> float:
        return self._seconds(self.sample_count)

    @property
    def samples_wanted(self) -> int:
        """At least this many more samples must come before the next block is complete."""
        analysis = self._model.card.analysis
        frames = self._frames_given + self._block + self._look_ahead - self._head_start
        return frames * analysis.shift * self.sample_rate // analysis.sample_rate + self._run_start - self.sample_count

    def time_of(self, frame: int) -> float:
        sample = self._run_start + max(frame * self._frame_samples - self._lateness, 0)
        return self._seconds(min(sample, self.sample_count))

    def _seconds(self, samples: float) -> float:
        return int(samples * 1000 / self.sample_rate + 0.5) / 1000  # round() is slow, and every phone needs this

    def blocks(self, samples: Floats, *, last: bool = False) -> Iterator[tuple[Floats, bool]]:
        """Yield blocks of features, each with whether it ends the run."""
        size = self._block
        self.sample_count += len(samples)
        features = self._features.push(self._resampler.push(samples, last=last), last=last)
        if not self._frames_given and not len(self._waiting):
            self._waiting = np.repeat(features[:1], self._head_start, axis=0)
        features = np.concatenate([self._waiting, features])
        whole = len(features) - len(features) % size
        self._waiting, self._frames_given = features[whole:].copy(), self._frames_given + whole
        for start in range(0, whole, size):
            yield features[start : start + size], False
        if last:
            yield self._waiting, True
