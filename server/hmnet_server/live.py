"""One admitted stream on one socket, whichever protocol it speaks."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect

from hmnet.audio.pcm import Encoding
from hmnet.errors import InputError
from hmnet.options import Options
from hmnet.pipeline.stream import Reviser, Stream
from hmnet.recognizer import Recognizer
from hmnet.results import Event
from hmnet.search.effort import TRADES
from hmnet_server.errors import TooSlowError, error_body, refusal_of
from hmnet_server.service import Service
from hmnet_server.workers import Meter

GOING_AWAY = 1001
_SLICE_BYTES = 96_000  # a second at 48 kHz
_LEAD_SECONDS = 2  # a stream further ahead of the clock than this is not live, and waits behind those that are
_POLL_SECONDS = 1  # how soon a silent socket notices a shutdown


class Socket:
    """Reads and writes with the idle limit. Nothing is read while a message is being handled: that is back-pressure."""

    def __init__(self, service: Service, websocket: WebSocket) -> None:
        self.service, self.websocket, self.close_code = service, websocket, 1000

    async def receive(self, patience: float | None = None) -> bytes | dict[str, Any] | None:
        """Return audio or a JSON object; or None if nothing comes within `patience`, or while shutting down."""
        waited, limit = 0.0, self.service.settings.idle_timeout
        while waited < limit:
            try:
                async with asyncio.timeout(step := min(patience or _POLL_SECONDS, limit)):
                    message = await self.websocket.receive()
            except TimeoutError:
                if patience or self.service.admission.draining.is_set():
                    return None
                waited += step
                continue
            if message["type"] == "websocket.disconnect":
                raise WebSocketDisconnect
            return parse_object(message["text"]) if message.get("bytes") is None else bytes(message["bytes"])
        raise TooSlowError(f"nothing arrived for {limit:g} seconds")

    async def send(self, text: str) -> None:
        try:
            async with asyncio.timeout(self.service.settings.idle_timeout):
                await self.websocket.send_text(text)
        except (TimeoutError, RuntimeError):  # it has stopped reading, or has gone
            raise WebSocketDisconnect from None


def parse_object(text: str | bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(message := json.loads(text), dict):
            return message
    raise InputError("a text message must be a JSON object")


@asynccontextmanager
async def accepted(service: Service, websocket: WebSocket, failure_fields: dict[str, str]) -> AsyncIterator[Socket]:
    """Accept a socket, and close it with the code that fits how the block ends, after a message if it failed."""
    await websocket.accept("ws" if "ws" in websocket.scope.get("subprotocols", ()) else None)  # Asterisk offers it
    socket, reason = Socket(service, websocket), ""
    with suppress(WebSocketDisconnect):
        try:
            yield socket
        except WebSocketDisconnect:
            raise
        except Exception as error:
            service.note_error(websocket, error)
            socket.close_code, reason = refusal_of(error).close_code, refusal_of(error).type
            await socket.send(json.dumps(failure_fields | error_body(error), ensure_ascii=False))
        with suppress(RuntimeError, TimeoutError):
            await asyncio.wait_for(websocket.close(socket.close_code, reason), service.settings.idle_timeout)


class Live:
    def __init__(self, service: Service, stream: Stream, meter: Meter) -> None:
        self._service, self.stream, self._meter = service, stream, meter
        self._gathered, self._started = bytearray(), time.monotonic()

    async def feed(self, data: bytes) -> AsyncIterator[list[Event]]:
        self._gathered += data
        while self._gathered and len(self._gathered) >= self.stream.bytes_wanted:
            yield await self.call(list)

    async def call(self, action: Callable[[], list[Event] | None], *, slow: bool = False) -> list[Event]:
        """Feed a slice of the gathered audio on a worker, then act."""
        size = max(_SLICE_BYTES, self.stream.bytes_wanted)
        audio, started, workers = bytes(self._gathered[:size]), time.monotonic(), self._service.workers
        del self._gathered[:size]
        is_live = self.stream.duration < started - self._started + _LEAD_SECONDS
        pool = workers.setup if slow else workers.live if is_live else workers.batch
        events = await self._meter.run(pool, lambda: self.stream.feed(audio) + (action() or []))
        self._service.metrics.latency.observe(time.monotonic() - started)
        return events


@asynccontextmanager
async def admitted(
    socket: Socket,
    recognizer: Recognizer,
    options: Options,
    sample_rate: int,
    encoding: Encoding = "pcm16",
    *,
    extra_cost: float = 0,
    revise: Reviser | None = None,
) -> AsyncIterator[Live]:
    service, meter, state = socket.service, Meter(), socket.websocket.state
    with service.admission.stream(recognizer.model.card.cpu_cost * TRADES[options.effort].cpu + extra_cost):
        pool = service.workers.setup if options.words or options.grammar or options.profile else service.workers.live
        stream = await meter.run(pool, partial(Stream, recognizer.model, options, sample_rate, encoding, revise=revise))
        try:
            yield Live(service, stream, meter)
        finally:
            service.metrics.count_audio(recognizer.name, stream.duration, meter.cpu_seconds)
            state.model, state.audio_seconds = recognizer.name, stream.duration
