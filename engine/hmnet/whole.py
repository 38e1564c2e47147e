"""Searching a recording as one segment, as alignment and calibration do."""

import numpy as np

from hmnet.arrays import Floats
from hmnet.blas import one_thread
from hmnet.listener import Listener
from hmnet.search.lattice import Lattice
from hmnet.task import Task


class WholeSearch:
    def __init__(self, task: Task, sample_rate: int) -> None:
        self.listener, self._decoder, self._scores = Listener(task, sample_rate), task.decoder, task.scorer.start()
        self._decoder.restart()

    def feed(self, samples: Floats, *, last: bool = False) -> None:
        with one_thread:
            for features, ends in self.listener.blocks(samples, last=last):
                self._decoder.advance(self._scores.score(features, self._decoder.voices, last=ends))

    def finish(self) -> Lattice:
        self.feed(np.empty(0, np.float32), last=True)
        return self._decoder.finish()
