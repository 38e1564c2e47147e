"""What happens to a stream's segments after the first pass: the model's stages, and then any revision."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from hmnet.model.model import Model
from hmnet.options import Options
from hmnet.pipeline.finished import FinishedSegment
from hmnet.pipeline.stages.chain import final_results, is_slow, run_stages, second_pass_cost
from hmnet.pipeline.stages.revision import reviser_options, revisions_of
from hmnet.pipeline.stages.written_form import write_out
from hmnet.results import Final, Partial, Revision
from hmnet.search.effort import TRADES
from hmnet_server.sockets.backlog import Backlog
from hmnet_server.sockets.connection import POLL_SECONDS, Connection
from hmnet_server.workers import CpuMeter

_MAX_FINALS_DUE = 2
_MAX_REVISIONS_DUE = 4
_SPEAKERS_CPU_COST = 0.01  # seconds for each second of audio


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
    finals: list[Final]
    reviser: Model | None
    is_live: bool


class LaterPasses:
    """Emits one stream's finals in order, and its revisions in order, each after its final."""

    def __init__(self, connection: Connection, meter: CpuMeter, emit: Callable[[StreamEvent], Awaitable[None]]) -> None:
        self._workers = connection.service.workers
        self._shutdown = connection.service.shutdown
        self._emit = emit
        self._finals = Backlog[_Staged](meter, on_ready=connection.interrupt)
        self._revisions = Backlog[list[Revision]](meter, on_ready=connection.interrupt)

    async def add(self, segment: FinishedSegment, reviser: Model | None, *, is_live: bool) -> None:
        """Quick stages are waited for, so that their final precedes the next partial. Slow ones are not."""
        result = segment.result
        spans = [(turn.start, turn.end) for turn in segment.turns] or [(result.start, result.end)]
        await self._emit_each(Endpoint(result.id + number, *span) for number, span in enumerate(spans))
        slow = is_slow(segment.task)
        work = partial(_run_stages, reviser=reviser, is_live=is_live)
        self._finals.add(segment, work, self._workers.pool_for(live=is_live, slow=slow))
        await self._wait_until(finals_due=_MAX_FINALS_DUE if slow else 0, revisions_due=_MAX_REVISIONS_DUE)

    async def emit_ready(self) -> None:
        while self._finals.ready or self._revisions.ready:
            if self._revisions.ready:
                await self._emit_each(self._revisions.take())
            else:
                await self._emit_final(self._finals.take())

    async def emit_all(self) -> None:
        await self._wait_until(finals_due=0, revisions_due=0)

    def cancel(self) -> None:
        self._finals.cancel()
        self._revisions.cancel()

    async def _wait_until(self, finals_due: int, revisions_due: int) -> None:
        """Meanwhile no audio is read, which holds back a client that sends faster than the passes work."""
        while len(self._finals) > finals_due or len(self._revisions) > revisions_due:
            backlog = self._finals if len(self._finals) > finals_due else self._revisions
            await backlog.wait(POLL_SECONDS)
            if not backlog.ready and self._shutdown.overdue:
                await self._give_up()
            await self.emit_ready()

    async def _give_up(self) -> None:
        """The first pass's text is better than none."""
        self._revisions.cancel()
        for segment in self._finals.cancel():
            await self._emit_each(map(Final, final_results(write_out(segment))))

    async def _emit_each(self, events: Iterable[StreamEvent]) -> None:
        for event in events:
            await self._emit(event)

    async def _emit_final(self, staged: _Staged) -> None:
        await self._emit_each(staged.finals)
        if staged.reviser:
            pool = self._workers.pool_for(live=staged.is_live, slow=True)
            self._revisions.add(staged.segment, partial(revisions_of, staged.reviser), pool)


def _run_stages(segment: FinishedSegment, reviser: Model | None, is_live: bool) -> _Staged:
    staged = run_stages(segment)
    return _Staged(staged, list(map(Final, final_results(staged))), reviser, is_live)


def cpu_cost(model: Model, options: Options, reviser: Model | None = None) -> float:
    """Return the CPU seconds that a stream takes for each second of audio."""
    cost = model.card.cpu_cost * TRADES[options.effort].cpu + second_pass_cost(model, options)
    if options.speakers:
        cost += _SPEAKERS_CPU_COST
    if reviser:
        cost += cpu_cost(reviser, reviser_options(options))
    return cost
