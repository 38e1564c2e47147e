"""One admitted stream on one socket. A protocol gives it audio, and turns its events into messages."""

import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from starlette import status

from hmnet.audio.pcm import Encoding
from hmnet.model.model import Model
from hmnet.options import Options
from hmnet.pipeline.finished import FinishedSegment
from hmnet.pipeline.segment_stream import SegmentStream
from hmnet.results import Partial
from hmnet_server.admission import StreamSlot
from hmnet_server.errors import NoSpeechError
from hmnet_server.options import needs_compiling
from hmnet_server.sockets.connection import POLL_SECONDS, Connection, Message
from hmnet_server.sockets.input_buffer import InputBuffer
from hmnet_server.sockets.later_passes import LaterPasses, StreamEvent, cpu_cost
from hmnet_server.workers import CpuMeter

_SLICE_BYTES = 96_000  # a second at 48 kHz
_LEAD_SECONDS = 2  # a stream further ahead of the clock than this is not live, and waits behind those that are


@dataclass(frozen=True)
class StreamSetup:
    """What a stream is sent, and what it is recognised with."""

    model: Model
    options: Options
    sample_rate: int
    encoding: Encoding = "pcm16"
    reviser: Model | None = None
    no_input_timeout: float | None = None  # seconds of audio

    def open(self) -> SegmentStream:
        keep_audio = self.reviser is not None
        return SegmentStream(self.model, self.options, self.sample_rate, self.encoding, keep_audio=keep_audio)


class LiveStream:
    """Runs a stream's first pass on the workers, in slices, and gives each event to `emit`. `start` comes first."""

    setup: StreamSetup
    first_pass: SegmentStream

    def __init__(
        self, connection: Connection, slot: StreamSlot, emit: Callable[[StreamEvent], Awaitable[None]]
    ) -> None:
        self._connection = connection
        self._service = connection.service
        self._slot = slot
        self._emit = emit
        self._meter = CpuMeter()
        self._later_passes = LaterPasses(connection, self._meter, emit)
        self._input = InputBuffer()
        self._started_at: float | None = None
        self._last_speech = 0.0  # seconds into the audio

    async def start(self, setup: StreamSetup) -> None:
        """Begin; or finish what has been sent and begin again, with times and ids from 0."""
        first_pass = await self._open(setup)
        if self._started_at is not None:
            await self.finish()
            self._count_audio()
        self.setup = setup
        self.first_pass = first_pass
        self._input = InputBuffer()
        self._started_at = time.monotonic()
        self._last_speech = 0

    async def configure(self, changes: dict[str, Any]) -> None:
        """Change options from the next segment on."""
        setup = replace(self.setup, options=self.setup.options.changed(**changes))
        with self._cpu_reserved_for(setup):
            await self._meter.run(self._service.workers.setup, partial(self.first_pass.change_options, changes))
        self.setup = setup

    async def next_message(self) -> Message | None:
        """Wait for the client, emitting what becomes ready meanwhile. None means that a shutdown ends the stream."""
        while True:
            await self._later_passes.emit_ready()
            if self._must_end():
                self._connection.close_code = status.WS_1001_GOING_AWAY
                return None
            message = await self._connection.poll()
            if message is not None:
                return message

    async def feed(self, audio: bytes) -> None:
        self._input.append(audio)
        if not self._input.is_identified:
            await self._identify_input(ended=False)
        while self._has_enough_audio() and not self._service.shutdown.streams_must_end:
            await self._decode_slice()
            self._check_for_speech()

    async def flush(self) -> None:
        """End the open segment with the audio sent so far."""
        if not self._input.is_identified:
            await self._identify_input(ended=True)
        await self._decode_slice(then_flush=True)

    async def wait_for_results(self) -> None:
        """Emit the final, and any revision, of every segment that has ended."""
        await self._later_passes.emit_all()

    async def finish(self) -> None:
        await self.flush()
        await self.wait_for_results()

    def close(self) -> None:
        self._later_passes.cancel()
        if self._started_at is not None:
            self._count_audio()

    async def _open(self, setup: StreamSetup) -> SegmentStream:
        workers = self._service.workers
        pool = workers.setup if needs_compiling(setup.options) else workers.live
        with self._cpu_reserved_for(setup):
            return await self._meter.run(pool, setup.open)

    async def _identify_input(self, *, ended: bool) -> None:
        """A WAV header overrides the stream's settings."""
        self._input.identify(ended=ended)
        wav = self._input.wav
        if wav and wav.sample_rate != self.setup.sample_rate:
            self.setup = replace(self.setup, sample_rate=wav.sample_rate)
            self.first_pass = await self._open(self.setup)

    def _has_enough_audio(self) -> bool:
        """Less would give no event, and is not worth a worker's turn."""
        wanted = 1 if self._input.wav else max(self.first_pass.bytes_wanted, 1)
        return self._input.is_identified and len(self._input) >= wanted

    async def _decode_slice(self, *, then_flush: bool = False) -> None:
        audio = self._input.take(max(_SLICE_BYTES, self.first_pass.bytes_wanted))

        def decode() -> list[Partial | FinishedSegment]:
            outputs = self.first_pass.feed(audio)
            return outputs + self.first_pass.flush() if then_flush else outputs

        is_live = self._is_live()
        started = time.monotonic()
        outputs = await self._meter.run(self._service.workers.pool_for(live=is_live), decode)
        self._service.metrics.latency.observe(time.monotonic() - started)
        for output in outputs:
            if isinstance(output, Partial):
                await self._emit(output)
            else:
                self._last_speech = output.result.end
                await self._later_passes.add(output, self.setup.reviser, is_live=is_live)
        await self._later_passes.emit_ready()

    def _is_live(self) -> bool:
        assert self._started_at is not None
        return self.first_pass.duration < time.monotonic() - self._started_at + _LEAD_SECONDS

    def _must_end(self) -> bool:
        shutdown = self._service.shutdown
        has_paused = not self.first_pass.in_speech or self._connection.silent_seconds >= POLL_SECONDS
        return shutdown.streams_must_end or (shutdown.begun and has_paused)

    def _check_for_speech(self) -> None:
        limit = self.setup.no_input_timeout
        if limit and not self.first_pass.in_speech and self.first_pass.duration - self._last_speech > limit:
            raise NoSpeechError(f"there was no speech in {limit:g} seconds of audio")

    @contextmanager
    def _cpu_reserved_for(self, setup: StreamSetup) -> Iterator[None]:
        """Take a setup's cost from the budget, and give it back if the setup proves faulty."""
        before = self._slot.cpu_cost
        self._service.admission.reserve_cpu(self._slot, cpu_cost(setup.model, setup.options, setup.reviser))
        try:
            yield
        except Exception:
            self._service.admission.set_cpu(self._slot, before)
            raise

    def _count_audio(self) -> None:
        name = self.setup.model.card.name
        self._service.note_audio(self._connection.websocket, name, self.first_pass.duration, self._meter.cpu_seconds)
        self._meter.cpu_seconds = 0


@contextmanager
def admitted(connection: Connection, emit: Callable[[StreamEvent], Awaitable[None]]) -> Iterator[LiveStream]:
    with connection.service.admission.stream() as slot:
        stream = LiveStream(connection, slot, emit)
        try:
            yield stream
        finally:
            stream.close()
