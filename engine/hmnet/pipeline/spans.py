"""One long recording on several cores, with the same result as on one.

Other threads search later spans speculatively, as if a segment began at the start of each. When the main search reaches
a span, it goes on until it has begun a segment at the same frame, and in the same language, as the speculative one did.
From there on the two are alike, so it takes over the other's segments and state.
"""

import threading
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from hmnet._util.cores import usable_cores
from hmnet.pipeline.blocks import Block, FeatureBlocks
from hmnet.pipeline.finished import FinishedSegment
from hmnet.pipeline.segmenter import Segmenter
from hmnet.pipeline.task import Task

_OPENING = 20  # seconds that are searched before any reading ahead, so that short recordings need none
_SHORTEST_SPAN = 20  # seconds
_SPAN = 150  # seconds
_SPAN_PER_CONTEXT = 10  # a span is at least this many times as long as the left context that is scored twice


class _Progress(NamedTuple):
    """Where a speculative search stood after one block."""

    state: Hashable  # the segmenter's
    finished: list[FinishedSegment]


class _SpeculativeSearch:
    """The search of one later span. It is never waited for: what it has not done, the main search does."""

    def __init__(self, task: Task, source: FeatureBlocks, span: Sequence[Block]) -> None:
        self.span = span
        self.progress: list[_Progress] = []
        self.segmenter: Segmenter | None = None  # as it stood after the last block of `progress`
        self._task = task
        self._source = source
        self._stopped = False
        self._busy = threading.Lock()

    def run(self, first_block: int, left_context: Sequence[Block]) -> None:
        segmenter = Segmenter(Task(*self._task.requested), self._source)
        segmenter.first_pass.begin_run(first_block, left_context)
        for block in self.span:
            with self._busy:
                if self._stopped:
                    return
                self.segmenter = None  # until it is known to have come through the block
                finished = _finished_by(segmenter, block)
                self.progress.append(_Progress(segmenter.state, finished))
                self.segmenter = segmenter

    def stop(self) -> None:
        """Return once the block in hand is done."""
        self._stopped = True
        with self._busy:
            pass


class SpanSearch:
    """The first pass over a whole recording."""

    def __init__(self, task: Task, source: FeatureBlocks, jobs: int | None, pool: Executor | None = None) -> None:
        """`jobs` counts the calling thread; None is one for each core. The others run in `pool`, if one is given."""
        self._task = task
        self._source = source
        self._jobs = jobs
        self._pool = pool
        self._main = Segmenter(task, source)

    def segments(self, blocks: Iterator[Block]) -> Iterator[list[FinishedSegment]]:
        """Yield the segments in order, and often an empty list, so that a caller can stop."""
        scorer = self._task.scorer
        if scorer.memory is None or self._jobs == 1:
            yield from map(self._decode, blocks)
            return
        blocks_per_second = self._task.model.frame_rate * scorer.stride / scorer.block
        shortest_span = _SHORTEST_SPAN * blocks_per_second + 2 * scorer.memory
        longest_span = max(_SPAN * blocks_per_second, _SPAN_PER_CONTEXT * scorer.memory)

        blocks_done = round(_OPENING * blocks_per_second) + 1
        yield from map(self._decode, islice(blocks, blocks_done))
        while read_ahead := list(islice(blocks, 1)):
            jobs = self._jobs or usable_cores()
            for block in islice(blocks, round(longest_span * jobs)):
                read_ahead.append(block)
                yield []
            span_count = int(np.clip(len(read_ahead) // shortest_span, 1, jobs))
            yield from self._search_spans(read_ahead, blocks_done, span_count)
            blocks_done += len(read_ahead)

    def _search_spans(self, blocks: list[Block], first_block: int, count: int) -> Iterator[list[FinishedSegment]]:
        """Divide blocks that have been read ahead into spans, of which the main search starts on the first."""
        context = self._task.scorer.memory or 0
        ends = np.linspace(0, len(blocks), count + 1).astype(int)[1:].tolist()
        searches = []
        with ExitStack() as stack:
            pool = self._pool or stack.enter_context(ThreadPoolExecutor(count))
            for start, stop in pairwise(ends):
                search = _SpeculativeSearch(self._task, self._source, blocks[start:stop])
                searches.append(search)
                stack.callback(search.stop)
                future = pool.submit(search.run, first_block + start, blocks[start - context : start])
                stack.callback(future.cancel)
            yield from map(self._decode, blocks[: ends[0]])
            for search in searches:
                yield from self._catch_up_with(search)

    def _catch_up_with(self, search: _SpeculativeSearch) -> Iterator[list[FinishedSegment]]:
        for number, block in enumerate(search.span):
            yield self._decode(block)
            if number >= len(search.progress):
                search.stop()  # it has been overtaken
            elif search.progress[number].state == self._main.state:
                search.stop()
                if search.segmenter:
                    self._main = search.segmenter
                    yield from (progress.finished for progress in search.progress[number + 1 :])
                    yield from map(self._decode, search.span[len(search.progress) :])
                    return

    def _decode(self, block: Block) -> list[FinishedSegment]:
        self._source.discard_audio(before_frame=self._main.first_pass.first_frame)
        return _finished_by(self._main, block)


def _finished_by(segmenter: Segmenter, block: Block) -> list[FinishedSegment]:
    return [output for output in segmenter.decode(block) if isinstance(output, FinishedSegment)]
