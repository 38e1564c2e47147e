"""What happens to a stream's segments after the first pass: the model's stages, and then any revision."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from hmnet.model.model import Model
from hmnet.options import Options
from hmnet.pipeline.finished import FinishedSegment
from hmnet.pipeline.stages.chain import final_result, run_stages
from hmnet.pipeline.stages.revision import revision_of
from hmnet.results import Final, Partial, Revision
from hmnet.search.effort import TRADES
from hmnet_server.sockets.backlog import Backlog
from hmnet_server.sockets.connection import Connection
from hmnet_server.workers import CpuMeter

_MAX_REVISIONS_DUE = 4


@dataclass(frozen=True)
class Endpoint:
    """The first pass has ended a segment. Its final follows, at once or after a second pass."""

    id: int
    start: float
    end: float


StreamEvent = Partial | Endpoint | Final | Revision


class _Staged(NamedTuple):
    """A segment that has been through its stages."""

    segment: FinishedSegment
    final: Final
    reviser: Model | None


class LaterPasses:
    """Emits one stream's finals in order, and its revisions in order, each after its final."""

    def __init__(self, connection: Connection, meter: CpuMeter, emit: Callable[[StreamEvent], Awaitable[None]]) -> None:
        self._workers = connection.service.workers
        self._emit = emit
        self._finals = Backlog[_Staged](meter, on_ready=connection.interrupt)
        self._revisions = Backlog[Revision](meter, on_ready=connection.interrupt)

    async def add(self, segment: FinishedSegment, reviser: Model | None, *, is_live: bool) -> None:
        result = segment.result
        await self._emit(Endpoint(result.id, result.start, result.end))
        pool = self._workers.live if is_live else self._workers.batch
        self._finals.add(segment, partial(_run_stages, reviser=reviser), pool)
        await self._wait_until(finals_due=0, revisions_due=_MAX_REVISIONS_DUE)

    async def emit_ready(self) -> None:
        while self._finals.ready or self._revisions.ready:
            if self._revisions.ready:
                await self._emit(self._revisions.take())
            else:
                await self._emit_final(self._finals.take())

    async def emit_all(self) -> None:
        await self._wait_until(finals_due=0, revisions_due=0)

    def cancel(self) -> None:
        self._finals.cancel()
        self._revisions.cancel()

    async def _wait_until(self, finals_due: int, revisions_due: int) -> None:
        """Meanwhile no audio is read, which holds back a client that sends faster than the passes work."""
        while len(self._finals) > finals_due:
            await self._finals.wait()
            await self.emit_ready()
        while len(self._revisions) > revisions_due:
            await self._revisions.wait()
            await self.emit_ready()

    async def _emit_final(self, staged: _Staged) -> None:
        await self._emit(staged.final)
        if staged.reviser:
            self._revisions.add(staged.segment, partial(revision_of, staged.reviser), self._workers.batch)


def _run_stages(segment: FinishedSegment, reviser: Model | None) -> _Staged:
    staged = run_stages(segment)
    return _Staged(staged, Final(final_result(staged)), reviser)


def cpu_cost(model: Model, options: Options, reviser: Model | None) -> float:
    """Return the CPU seconds that a stream takes for each second of audio."""
    cost = model.card.cpu_cost * TRADES[options.effort].cpu
    return cost + reviser.card.cpu_cost if reviser else cost
