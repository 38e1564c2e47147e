"""One WebSocket, whichever protocol it speaks: reading, writing, and closing with a reason."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect
from starlette import status

from hmnet.errors import InputError
from hmnet_server.errors import TooSlowError, refusal_of
from hmnet_server.service import Service

JsonObject = dict[str, Any]
Message = bytes | JsonObject
POLL_SECONDS = 1  # how soon a silent socket notices a shutdown
_ASTERISK_SUBPROTOCOL = "ws"


class Connection:
    """Reads and writes with the idle limit. Nothing is read while a message is being handled: that is back-pressure."""

    def __init__(self, service: Service, websocket: WebSocket) -> None:
        self.service = service
        self.websocket = websocket
        self.close_code = status.WS_1000_NORMAL_CLOSURE
        self.silent_seconds = 0.0  # spent waiting since the last message
        self._waiting: asyncio.Timeout | None = None

    async def receive(self) -> Message:
        """Return audio or a JSON object. This is for messages that come before a stream: a shutdown refuses them."""
        while (message := await self.poll()) is None:
            self.service.admission.require_running()
        return message

    async def poll(self, patience: float = POLL_SECONDS) -> Message | None:
        """Return audio or a JSON object; or None after `patience` seconds, or on `interrupt`."""
        idle_timeout = self.service.settings.idle_timeout
        started = time.monotonic()
        try:
            async with asyncio.timeout(min(patience, idle_timeout)) as self._waiting:
                frame = await self.websocket.receive()
        except TimeoutError:
            self.silent_seconds += time.monotonic() - started
            if self.silent_seconds >= idle_timeout:
                raise TooSlowError(f"nothing arrived for {idle_timeout:g} seconds") from None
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
            async with asyncio.timeout(self.service.settings.idle_timeout):
                await self.websocket.send_text(text)
        except (TimeoutError, RuntimeError):  # it has stopped reading, or has gone
            raise WebSocketDisconnect from None

    async def close(self, reason: str) -> None:
        with suppress(RuntimeError, TimeoutError):
            async with asyncio.timeout(self.service.settings.idle_timeout):
                await self.websocket.close(self.close_code, reason)


def parse_object(text: str | bytes) -> JsonObject:
    with suppress(ValueError, RecursionError):
        if isinstance(message := json.loads(text), dict):
            return message
    raise InputError("a text message must be a JSON object")


@asynccontextmanager
async def accepted(
    service: Service, websocket: WebSocket, error_message: Callable[[Exception], JsonObject]
) -> AsyncIterator[Connection]:
    """Accept a socket, and close it with the code that fits how the block ends, after a message if it failed."""
    offered = websocket.scope.get("subprotocols", ())
    await websocket.accept(_ASTERISK_SUBPROTOCOL if _ASTERISK_SUBPROTOCOL in offered else None)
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
