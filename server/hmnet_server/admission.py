"""Deciding at once whether there is room, so that what is admitted runs on time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from hmnet.errors import BusyError
from hmnet_server.metrics import Metrics
from hmnet_server.settings import ServerSettings
from hmnet_server.shutdown import Shutdown


@dataclass(eq=False)
class StreamSlot:
    """One stream's part of the CPU budget."""

    cpu_cost: float = 0  # CPU seconds per second of audio


@dataclass(eq=False)
class UploadSlot:
    """One upload's part of the disk quota."""

    size: int = 0  # bytes


class Admission:
    """Counts the streams and uploads in hand against the limits. Used from the event loop only."""

    def __init__(self, settings: ServerSettings, metrics: Metrics, shutdown: Shutdown) -> None:
        self._settings = settings
        self._shutdown = shutdown
        self._cpu_budget = settings.workers * settings.stream_share
        self._streams: set[StreamSlot] = set()
        self._uploads: set[UploadSlot] = set()
        metrics.queue.set_function(lambda: len(self._uploads))
        metrics.streams.set_function(lambda: len(self._streams))
        metrics.load.set_function(lambda: sum(slot.cpu_cost for slot in self._streams) / self._cpu_budget)

    @property
    def idle(self) -> bool:
        return not self._uploads and not self._streams

    @contextmanager
    def stream(self) -> Iterator[StreamSlot]:
        self.require_running()
        if len(self._streams) >= self._settings.max_streams:
            raise _no_room("streams")
        slot = StreamSlot()
        self._streams.add(slot)
        try:
            yield slot
        finally:
            self._streams.remove(slot)

    def reserve_cpu(self, slot: StreamSlot, cpu_cost: float) -> None:
        """Set a stream's cost. The only stream may cost anything, or a small server could not serve a large model."""
        others = sum(other.cpu_cost for other in self._streams if other is not slot)
        if others and cpu_cost > slot.cpu_cost and others + cpu_cost > self._cpu_budget:
            raise _no_room("streams")
        slot.cpu_cost = cpu_cost

    @contextmanager
    def upload(self) -> Iterator[UploadSlot]:
        self.require_running()
        if len(self._uploads) >= self._settings.max_uploads:
            raise _no_room("uploads")
        slot = UploadSlot()
        self._uploads.add(slot)
        try:
            yield slot
        finally:
            self._uploads.remove(slot)

    def reserve_disk(self, slot: UploadSlot, more_bytes: int) -> None:
        spooled = sum(upload.size for upload in self._uploads)
        if spooled + more_bytes > self._settings.max_spool_bytes:
            raise BusyError("the server has no room for more uploaded audio; try again shortly")
        slot.size += more_bytes

    def require_running(self) -> None:
        if self._shutdown.begun:
            raise BusyError("the server is shutting down")


def _no_room(what: str) -> BusyError:
    return BusyError(f"the server has as many {what} as it can serve; try again shortly")
