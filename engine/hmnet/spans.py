"""One long recording on several cores, with the same result as on one.

Helpers start on later spans as if a segment began there. When the true search reaches a span, it goes on until it has
started a segment at the same frame as the helper did. From there on the two are alike, so it takes the helper's work.
"""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice, pairwise

import numpy as np

from hmnet.arrays import Floats
from hmnet.audio.files import Recording
from hmnet.audio.pcm import as_samples, pieces
from hmnet.blas import one_thread
from hmnet.cores import usable_cores
from hmnet.listener import Listener
from hmnet.results import Done, Event, Final
from hmnet.segmenter import Segmenter
from hmnet.task import Clock, Task

Block = tuple[Floats, bool]
_OPENING, _SHORTEST_SPAN, _SPAN = 20, 20, 150  # seconds; the opening needs no reading ahead
_SPAN_PER_LEAD_IN = 10


class _Head:
    """A helper's start on one span. It is never waited for: what it has not done, the true search does."""

    def __init__(self, task: Task, clock: Clock, first: int, lead_in: Sequence[Block], span: Sequence[Block]) -> None:
        self._start, self._span = (task, clock, first, lead_in), span
        self.segmenter: Segmenter | None = None
        self.found: list[tuple[int, list[Event]]] = []  # after each block: where its segment began, and any finals
        self._stopped, self._busy = False, threading.Lock()

    def run(self) -> None:
        task, clock, first, lead_in = self._start
        segmenter = Segmenter(Task(task.model, task.options), clock)
        with one_thread:
            segmenter.begin_run(first, [features for features, _ in lead_in])
            for block in self._span:
                with self._busy:
                    if self._stopped:
                        return
                    self.segmenter = None  # until it is known to have come through the block
                    events = segmenter.hear(*block)
                    self.found.append((segmenter.first_frame, events))
                    self.segmenter = segmenter

    def stop(self) -> None:
        self._stopped = True
        with self._busy:
            pass


class Spans:
    def __init__(self, task: Task, recording: Recording, jobs: int | None, pool: Executor | None = None) -> None:
        """`jobs` counts the calling thread; None is one for each core. Helpers run in `pool`, if one is given."""
        self._task, self._listener = task, Listener(task, recording.sample_rate)
        self._jobs, self._pool = jobs, pool
        self._true, self._blocks = Segmenter(task, self._listener.time_of), self._read(recording)

    def events(self) -> Iterator[list[Event]]:
        """Yield the finals in order, and often an empty list, so that a caller can stop. `Done` comes last."""
        number = 0
        for events in self._finals():
            for segment in (event.segment for event in events if isinstance(event, Final)):
                segment.lattice = segment.lattice and segment.lattice.replace(f"={segment.id}\n", f"={number}\n", 1)
                segment.id, number = number, number + 1
            yield events
        yield [Done(self._listener.duration)]

    def _read(self, recording: Recording) -> Iterator[Block]:
        for block in recording.blocks:
            for piece in pieces(as_samples(block)):
                yield from self._listener.blocks(piece)
        yield from self._listener.blocks(np.empty(0, np.float32), last=True)

    def _finals(self) -> Iterator[list[Event]]:
        scorer, alone = self._task.scorer, self._task.scorer.memory is None or self._jobs == 1
        per_second, memory = self._task.model.frame_rate * scorer.stride / scorer.block, scorer.memory or 0
        shortest = _SHORTEST_SPAN * per_second + 2 * memory
        longest = max(_SPAN * per_second, _SPAN_PER_LEAD_IN * memory)
        done = round(_OPENING * per_second) + 1
        yield from map(self._hear, islice(self._blocks, None if alone else done))
        while ahead := list(islice(self._blocks, 1)):
            jobs = self._jobs or usable_cores()
            for block in islice(self._blocks, round(longest * jobs)):
                ahead.append(block)
                yield []
            ends = np.linspace(0, len(ahead), 1 + int(np.clip(len(ahead) // shortest, 1, jobs))).astype(int)
            yield from self._round(done, ahead, ends[1:].tolist())
            done += len(ahead)

    def _round(self, first: int, blocks: list[Block], ends: list[int]) -> Iterator[list[Event]]:
        memory, heads = self._task.scorer.memory or 0, []
        with ExitStack() as stack:
            pool = self._pool or stack.enter_context(ThreadPoolExecutor(len(ends)))
            for start, stop in pairwise(ends):
                lead_in, span = blocks[start - memory : start], blocks[start:stop]
                heads.append((span, head := _Head(self._task, self._listener.time_of, first + start, lead_in, span)))
                stack.callback(head.stop)
                stack.callback(pool.submit(head.run).cancel)
            yield from map(self._hear, blocks[: ends[0]])
            for span, head in heads:
                yield from self._join(span, head)

    def _join(self, span: list[Block], head: _Head) -> Iterator[list[Event]]:
        for number, block in enumerate(span):
            yield self._hear(block)
            if number >= len(head.found):
                head.stop()  # it has been overtaken
            elif head.found[number][0] == self._true.first_frame:
                head.stop()
                if head.segmenter:
                    self._true = head.segmenter
                    yield from (events for _, events in head.found[number + 1 :])
                    yield from map(self._hear, span[len(head.found) :])
                    return

    def _hear(self, block: Block) -> list[Event]:
        with one_thread:
            return self._true.hear(*block)
