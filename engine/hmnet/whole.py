"""Searching a recording as one segment, as alignment and calibration do."""

import numpy as np

from hmnet.arrays import Floats
from hmnet.audio.pcm import pieces
from hmnet.blas import one_thread
from hmnet.language.transcript import Transcript
from hmnet.listener import Listener
from hmnet.model.model import Model
from hmnet.options import Options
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


def search_transcript(model: Model, transcript: Transcript, samples: Floats, sample_rate: int) -> Lattice:
    options = Options(unit=next(iter(model.card.units)), voice=model.card.voices[0])
    return search_whole(Task(model, options, transcript), samples, sample_rate)


def search_whole(task: Task, samples: Floats, sample_rate: int) -> Lattice:
    search = WholeSearch(task, sample_rate)
    for piece in pieces(samples):
        search.feed(piece)
    return search.finish()
