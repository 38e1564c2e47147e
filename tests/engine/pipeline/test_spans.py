from concurrent.futures import Future
from itertools import chain

import numpy as np
import pytest

from hmnet.audio.files import Recording
from hmnet.options import Options
from hmnet.pipeline.recordings import gather_result, recording_events
from hmnet.pipeline.segmenter import Segmenter
from hmnet.pipeline.task import Task
from synthetic import HOTEL, RATE, THANKS, WEATHER, talk


class Pool:
    """Runs a helper before it returns, or never. What the helper adds to the log is taken out."""

    def __init__(self, works, log=()):
        self.works, self.log = works, log

    def submit(self, work, *arguments):
        if self.works:
            logged = len(self.log)
            work(*arguments)
            del self.log[logged:]
        return Future()


@pytest.fixture(scope="module")
def speech():
    samples = np.concatenate(
        [talk(HOTEL, THANKS, pause=pause) for pause in (1.1, 0.2, 6.3, 1.4)] + [talk(WEATHER)] * 16
    )
    return (samples / 32768 + np.random.default_rng(0).normal(0, 1e-3, len(samples))).astype(np.float32)


@pytest.fixture(autouse=True)
def _short_spans(monkeypatch):
    for name, seconds in {"_OPENING": 2, "_SHORTEST_SPAN": 1, "_SPAN": 19, "_SPAN_PER_CONTEXT": 2.3}.items():
        monkeypatch.setattr(f"hmnet.pipeline.spans.{name}", seconds)


def test_helpers_change_nothing_and_their_work_is_used(recognizer, speech, monkeypatch):
    options, heard, hear = Options(lattice=True), [], Segmenter.decode
    alone = recognizer.recognize(speech, sample_rate=RATE, jobs=1, lattice=True)
    monkeypatch.setattr(Segmenter, "decode", lambda self, *block: heard.append(self) or hear(self, *block))
    slices = recording_events(
        Task(recognizer.model, options), Recording(RATE, iter([speech])), 2, Pool(works=True, log=heard)
    )
    assert gather_result(recognizer.model, options, chain.from_iterable(slices)) == alone
    assert len(heard) < 0.95 * len(speech) / 160 / recognizer.model.scorer.block


def test_helpers_that_never_start_or_that_race_change_nothing(gaussian, speech):
    alone = gaussian.recognize(speech, sample_rate=RATE, jobs=1)
    slices = recording_events(Task(gaussian.model, Options()), Recording(RATE, iter([speech])), 3, Pool(works=False))
    assert gather_result(gaussian.model, Options(), chain.from_iterable(slices)) == alone
    assert gaussian.recognize(speech, sample_rate=RATE, jobs=4) == alone
