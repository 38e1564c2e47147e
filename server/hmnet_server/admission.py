"""Deciding at once whether there is room, so that what is admitted runs on time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from hmnet.errors import BusyError
from hmnet_server.settings import ServerSettings
from hmnet_server.shutdown import Shutdown
from hmnet_server.usage import Usage


@dataclass(eq=False)
class StreamSlot:
    """One stream's part of the CPU budget."""

    cpu_cost: float = 0  # CPU seconds per second of audio


@dataclass(eq=False)
class UploadSlot:
    """One upload's part of the disk quota."""

    size: int = 0  # bytes


class Admission:
    """Counts the streams and uploads in hand against the limits. Used from the event loop only.

    A claim is published before it is checked, so that two processes cannot both take the last place.
    """

    def __init__(self, settings: ServerSettings, usage: Usage, shutdown: Shutdown) -> None:
        self._settings = settings
        self._usage = usage
        self._shutdown = shutdown
        self._streams: set[StreamSlot] = set()
        self._uploads: set[UploadSlot] = set()

    @property
    def idle(self) -> bool:
        return not self._usage.total("uploads") and not self._usage.total("streams")

    @contextmanager
    def stream(self) -> Iterator[StreamSlot]:
        self.require_running()
        slot = StreamSlot()
        self._streams.add(slot)
        try:
            self._publish_streams()
            if self._usage.total("streams") > self._settings.max_streams:
                raise _no_room("streams")
            yield slot
        finally:
            self._streams.remove(slot)
            self._publish_streams()

    def reserve_cpu(self, slot: StreamSlot, cpu_cost: float) -> None:
        """Set a stream's cost. The only stream may cost anything, or a small server could not serve a large model."""
        before = slot.cpu_cost
        self.set_cpu(slot, cpu_cost)
        total = self._usage.total("cpu_cost")
        if cpu_cost > before and total > max(self._settings.stream_budget, cpu_cost):
            self.set_cpu(slot, before)
            raise _no_room("streams")

    def set_cpu(self, slot: StreamSlot, cpu_cost: float) -> None:
        """Set a stream's cost, whether or not it fits."""
        slot.cpu_cost = cpu_cost
        self._publish_streams()

    @contextmanager
    def upload(self) -> Iterator[UploadSlot]:
        self.require_running()
        slot = UploadSlot()
        self._uploads.add(slot)
        try:
            self._publish_uploads()
            if self._usage.total("uploads") > self._settings.max_uploads:
                raise _no_room("uploads")
            yield slot
        finally:
            self._uploads.remove(slot)
            self._publish_uploads()

    def reserve_disk(self, slot: UploadSlot, more_bytes: int) -> None:
        slot.size += more_bytes
        self._publish_uploads()
        if self._usage.total("spooled_bytes") > self._settings.max_spool_bytes:
            slot.size -= more_bytes
            self._publish_uploads()
            raise BusyError("the server has no room for more uploaded audio; try again shortly")

    def require_running(self) -> None:
        if self._shutdown.begun:
            raise BusyError("the server is shutting down")

    def _publish_streams(self) -> None:
        self._usage.set("streams", len(self._streams))
        self._usage.set("cpu_cost", sum(slot.cpu_cost for slot in self._streams))

    def _publish_uploads(self) -> None:
        self._usage.set("uploads", len(self._uploads))
        self._usage.set("spooled_bytes", sum(slot.size for slot in self._uploads))


def _no_room(what: str) -> BusyError:
    return BusyError(f"the server has as many {what} as it can serve; try again shortly")
