"""One WebSocket, whichever protocol it speaks: reading, writing, and closing with a reason."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect
from starlette import status
from starlette.requests import ClientDisconnect

from hmnet_server.errors import BadMessageError, TooSlowError, refusal_of
from hmnet_server.liveness import PING_EXTENSION, PingingProtocol
from hmnet_server.service import Service

JsonObject = dict[str, Any]
Message = bytes | JsonObject
POLL_SECONDS = 1  # how soon a silent socket notices a shutdown
_PING_AFTER = 0.25  # of the idle limit
_ASTERISK_SUBPROTOCOL = "ws"
_KNOWN_SUBPROTOCOLS = (_ASTERISK_SUBPROTOCOL, "realtime")


class Connection:
    """Reads and writes with the idle limit. Nothing is read while a message is being handled: that is back-pressure."""

    def __init__(self, service: Service, websocket: WebSocket) -> None:
        self.service = service
        self.websocket = websocket
        self.close_code = status.WS_1000_NORMAL_CLOSURE
        self.silent_seconds = 0.0  # spent waiting since the last message
        self._waiting: asyncio.Timeout | None = None
        self._pinger: PingingProtocol | None = None

    def allow_idling(self) -> None:
        """From now on, keep a client that sends nothing for as long as it is alive."""
        extension = self.websocket.scope.get("extensions", {}).get(PING_EXTENSION)
        self._pinger = extension["protocol"] if extension else None

    async def receive(self) -> Message:
        """Return audio or a JSON object. This is for messages that come before a stream: a shutdown refuses them."""
        while (message := await self.poll()) is None:
            self.service.admission.require_running()
        return message

    async def poll(self, patience: float = POLL_SECONDS) -> Message | None:
        """Return audio or a JSON object; or None after `patience` seconds, or on `interrupt`."""
        ping_after = self.service.settings.idle_timeout * _PING_AFTER
        started = time.monotonic()
        try:
            async with asyncio.timeout(min(patience, ping_after)) as self._waiting:
                frame = await self.websocket.receive()
        except TimeoutError:
            self.silent_seconds += time.monotonic() - started
            self._check_idle_limit()
            return None
        finally:
            self._waiting = None
        self.silent_seconds = 0
        if frame["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        if frame.get("bytes") is not None:
            return bytes(frame["bytes"])
        return parse_object(frame["text"])

    def interrupt(self) -> None:
        """End the `poll` that is waiting, if there is one."""
        if self._waiting and not self._waiting.expired():
            self._waiting.reschedule(0)

    async def send(self, message: str | JsonObject) -> None:
        text = message if isinstance(message, str) else json.dumps(message, ensure_ascii=False)
        try:
            await self.websocket.send_text(text)
        except (ClientDisconnect, RuntimeError):  # it has stopped reading, or has gone
            raise WebSocketDisconnect from None

    async def close(self, reason: str) -> None:
        with suppress(ClientDisconnect, RuntimeError):
            await self.websocket.close(self.close_code, reason)

    def _check_idle_limit(self) -> None:
        idle_timeout = self.service.settings.idle_timeout
        silence = self.silent_seconds
        if self._pinger:
            # Asterisk reads only while it sends audio, so it cannot answer. Worse, after a ping it blocks until
            # text comes, and then hangs up. TCP's probes find out if it has gone.
            if _ASTERISK_SUBPROTOCOL in offered_subprotocols(self.websocket):
                return
            silence = min(silence, time.monotonic() - self._pinger.last_data_at)
            if silence >= idle_timeout * _PING_AFTER:
                self._pinger.ping()
        if silence >= idle_timeout:
            raise TooSlowError(f"nothing arrived for {idle_timeout:g} seconds")


def offered_subprotocols(websocket: WebSocket) -> list[str]:
    return list(websocket.scope.get("subprotocols", ()))


def parse_object(text: str | bytes) -> JsonObject:
    with suppress(ValueError, RecursionError):
        if isinstance(message := json.loads(text), dict):
            return message
    raise BadMessageError("a text message must be a JSON object")


@asynccontextmanager
async def accepted(
    service: Service, websocket: WebSocket, error_message: Callable[[Exception], JsonObject]
) -> AsyncIterator[Connection]:
    """Accept a socket, and close it with the code that fits how the block ends, after a message if it failed."""
    known = (name for name in offered_subprotocols(websocket) if name in _KNOWN_SUBPROTOCOLS)
    await websocket.accept(next(known, None))
    connection = Connection(service, websocket)
    reason = ""
    with suppress(WebSocketDisconnect):
        try:
            yield connection
        except WebSocketDisconnect:
            raise
        except Exception as error:
            service.note_error(websocket, error)
            connection.close_code = refusal_of(error).close_code
            reason = refusal_of(error).type
            await connection.send(error_message(error))
        await connection.close(reason)
