"""Deciding at once whether there is room, so that what is admitted runs on time."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from hmnet.errors import BusyError
from hmnet_server.metrics import Metrics
from hmnet_server.settings import ServerSettings


class Admission:
    """Used from the event loop only."""

    def __init__(self, settings: ServerSettings, metrics: Metrics) -> None:
        self._settings, self._budget = settings, settings.workers * settings.stream_share
        self._stream_costs: list[float] = []
        self._uploads = self._spooled = 0
        self.draining = asyncio.Event()
        metrics.queue.set_function(lambda: self._uploads)
        metrics.streams.set_function(lambda: len(self._stream_costs))
        metrics.load.set_function(lambda: sum(self._stream_costs) / self._budget)

    @property
    def idle(self) -> bool:
        return not self._uploads and not self._stream_costs

    @contextmanager
    def stream(self, cpu_cost: float) -> Iterator[None]:
        costs = self._stream_costs
        self._require(
            len(costs) < self._settings.max_streams and (not costs or sum(costs) + cpu_cost <= self._budget), "streams"
        )
        costs.append(cpu_cost)
        try:
            yield
        finally:
            costs.remove(cpu_cost)

    @contextmanager
    def upload(self) -> Iterator["Spool"]:
        self._require(self._uploads < self._settings.max_uploads, "uploads")
        self._uploads += 1
        spool = Spool(self)
        try:
            yield spool
        finally:
            self._uploads -= 1
            self._spooled -= spool.size

    def reserve(self, size: int) -> None:
        if self._spooled + size > self._settings.max_spool_bytes:
            raise BusyError("the server has no room for more uploaded audio; try again shortly")
        self._spooled += size

    def _require(self, room: bool, what: str) -> None:
        if self.draining.is_set():
            raise BusyError("the server is shutting down")
        if not room:
            raise BusyError(f"the server has as many {what} as it can serve; try again shortly")


class Spool:
    """One upload's part of the disk quota."""

    def __init__(self, admission: Admission) -> None:
        self._admission, self.size = admission, 0

    def grow(self, size: int) -> None:
        self._admission.reserve(size)
        self.size += size
