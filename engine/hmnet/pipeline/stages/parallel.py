"""Running the slow stages of a recording's segments on several cores."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack

from hmnet._util.cores import usable_cores
from hmnet.pipeline.finished import FinishedSegment
from hmnet.pipeline.stages.chain import run_stages

_AHEAD_PER_JOB = 3  # segments, so that a long one does not leave the other cores idle

_Pending = tuple[FinishedSegment, Future[FinishedSegment]]


def run_stages_in_order(
    batches: Iterable[list[FinishedSegment]], jobs: int | None, pool: Executor | None
) -> Iterator[list[FinishedSegment]]:
    """Yield each segment after its stages, and an empty list for each batch, so that a caller can stop.

    `jobs` counts the calling thread; None is one for each core. The others run in `pool`, if one is given.
    """
    jobs = jobs or usable_cores()
    if jobs == 1:
        for batch in batches:
            yield []
            for segment in batch:
                yield [run_stages(segment)]
        return

    pending = deque[_Pending]()
    with ExitStack() as stack:
        pool = pool or stack.enter_context(ThreadPoolExecutor(jobs - 1))
        stack.callback(_cancel, pending)
        for batch in batches:
            yield []
            pending.extend((segment, pool.submit(run_stages, segment)) for segment in batch)
            while pending and (pending[0][1].done() or len(pending) > _AHEAD_PER_JOB * jobs):
                yield _advance(pending)
        while pending:
            yield _advance(pending)


def _advance(pending: deque[_Pending]) -> list[FinishedSegment]:
    """Return the oldest segment if it is ready. Otherwise work on one that no thread has started, or else wait.

    A pool may be busy with others' work, so nothing that it has not started is ever waited for.
    """
    _, oldest = pending[0]
    if not oldest.done():
        for place, (segment, future) in enumerate(pending):
            if future.cancel():
                done = Future[FinishedSegment]()
                done.set_result(run_stages(segment))
                pending[place] = (segment, done)
                return []
    pending.popleft()
    return [oldest.result()]


def _cancel(pending: deque[_Pending]) -> None:
    for _, future in pending:
        future.cancel()
