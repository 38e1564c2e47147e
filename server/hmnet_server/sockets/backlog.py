"""A stream's finished segments that wait for a worker, while its first pass goes on."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from hmnet.pipeline.finished import FinishedSegment
from hmnet_server.workers import CpuMeter

Value = TypeVar("Value")


class _Entry(NamedTuple, Generic[Value]):
    """A segment, and the work on it."""

    segment: FinishedSegment
    task: asyncio.Task[Value]


class Backlog(Generic[Value]):
    """Works on one segment at a time, so that results keep their order and a stream takes at most one worker."""

    def __init__(self, meter: CpuMeter, on_ready: Callable[[], None]) -> None:
        self._meter = meter
        self._on_ready = on_ready
        self._one_at_a_time = asyncio.Lock()  # it is granted in the order of asking
        self._entries = deque[_Entry[Value]]()

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def ready(self) -> bool:
        """Whether the oldest result can be taken."""
        return bool(self._entries) and self._entries[0].task.done()

    def add(self, segment: FinishedSegment, work: Callable[[FinishedSegment], Value], pool: Executor) -> None:
        task = asyncio.create_task(self._run(partial(work, segment), pool))
        task.add_done_callback(lambda _: self._on_ready())
        self._entries.append(_Entry(segment, task))

    async def wait(self, seconds: float) -> None:
        """Return when the oldest result is ready, or the time is up."""
        await asyncio.wait([self._entries[0].task], timeout=seconds)

    def take(self) -> Value:
        """Return the oldest result, or raise what its work raised."""
        return self._entries.popleft().task.result()

    def cancel(self) -> list[FinishedSegment]:
        """Return the segments whose results were not taken."""
        segments = [entry.segment for entry in self._entries]
        while self._entries:
            self._entries.pop().task.cancel()
        return segments

    async def _run(self, work: Callable[[], Value], pool: Executor) -> Value:
        async with self._one_at_a_time:
            return await self._meter.run(pool, work)
