"""From samples to blocks of features, at positions that do not depend on how the samples arrive."""

from collections.abc import Iterator

import numpy as np

from hmnet.arrays import Floats
from hmnet.audio.pcm import Resampler
from hmnet.frontend.pipeline import FeatureStream
from hmnet.model.model import Model


class Listener:
    """Audio comes in runs. `last` ends one: every sample is accounted for, and frames count from 0 again."""

    def __init__(self, model: Model, sample_rate: int) -> None:
        self._model, self.sample_rate = model, sample_rate
        self._features = FeatureStream(model.front_end)
        self.sample_count = 0
        self.begin_run()

    def begin_run(self) -> None:
        self._resampler = Resampler(self.sample_rate, self._model.card.analysis.sample_rate)
        self._run_start = self.sample_count
        self._waiting = np.empty((0, self._model.front_end.dimension), np.float32)

    @property
    def duration(self) -> float:
        return round(self.sample_count / self.sample_rate, 3)

    def time_of(self, frame: int) -> float:
        return round(min(self._run_start / self.sample_rate + frame / self._model.frame_rate, self.duration), 3)

    def blocks(self, samples: Floats, *, last: bool = False) -> Iterator[tuple[Floats, bool]]:
        """Yield blocks of features, each with whether it ends the run."""
        size = self._model.scorer.block
        self.sample_count += len(samples)
        features = self._features.push(self._resampler.push(samples, last=last), last=last)
        features = np.concatenate([self._waiting, features])
        whole = len(features) - len(features) % size
        self._waiting = features[whole:].copy()
        for start in range(0, whole, size):
            yield features[start : start + size], False
        if last:
            yield self._waiting, True
