"""hmnet's own stream protocol."""

import asyncio
import base64
import binascii
from collections import deque
from contextlib import AsyncExitStack
from functools import partial
from typing import Any

from fastapi import APIRouter, WebSocket
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hmnet.audio.pcm import Encoding
from hmnet.errors import InputError, LimitError, explain
from hmnet.formats import to_json
from hmnet.options import Options
from hmnet.pipeline.finished import FinishedSegment
from hmnet.pipeline.stages.revision import revision_of
from hmnet.recognizer import Recognizer
from hmnet.results import Done, Event, Final, Ready
from hmnet_server.errors import NoSpeechError
from hmnet_server.live import GOING_AWAY, Live, Socket, accepted, admitted
from hmnet_server.service import TheService, header_key
from hmnet_server.workers import Meter

router = APIRouter()
_START_PATIENCE = 0.25  # seconds to wait for a `start`, which may never come, before saying `ready`
_MAX_REVISIONS_DUE = 4


class Opening(BaseModel):
    """The settings that only a stream has."""

    model_config = ConfigDict(allow_inf_nan=False)

    model: str | None = None
    sample_rate: int = 16000
    encoding: Encoding = "pcm16"
    no_input_timeout: float | None = Field(None, gt=0)
    revise_with: str | None = None


@router.websocket("/v1/stream")
async def stream(websocket: WebSocket, service: TheService) -> None:
    async with accepted(service, websocket, {"type": "error"}) as socket, AsyncExitStack() as stack:
        query: dict[str, Any] = dict(websocket.query_params)
        if "api_key" in query:
            raise InputError("send api_key in the start message: addresses end up in logs")
        key, message = header_key(websocket), None
        if not service.accepts(key) or not query:
            message = await socket.receive(_START_PATIENCE if service.accepts(key) else None)
        start = _start_of(message)
        service.require_key(str(start.pop("api_key", None) or key or "") if start else key)
        session = await Session.open(socket, query | (start or {}), stack)
        await session.send([Ready(session.recognizer.name, session.recognizer.version)])

        message = await socket.receive() if message is None or start is not None else message
        if start is None and (late := _start_of(message)) is not None:
            late.pop("api_key", None)
            await stack.aclose()
            session, message = await Session.open(socket, query | late, stack), await socket.receive()
        while await session.handle(message):
            message = await socket.receive()


def _start_of(message: bytes | dict[str, Any] | None) -> dict[str, Any] | None:
    return _settings_of(message) if isinstance(message, dict) and message.get("type") == "start" else None


def _settings_of(message: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in message.items() if name != "type"}


class Session:
    def __init__(self, socket: Socket, opening: Opening, recognizer: Recognizer, reviser: Recognizer | None) -> None:
        self._socket, self._opening, self.recognizer, self._reviser = socket, opening, recognizer, reviser
        self._excerpts, self._revisions = deque[FinishedSegment](), deque[asyncio.Task[None]]()
        self._last_speech, self._segments = 0.0, 0
        self._live: Live

    @classmethod
    async def open(cls, socket: Socket, settings: dict[str, Any], stack: AsyncExitStack) -> "Session":
        try:
            opening = Opening.model_validate(settings)
        except ValidationError as error:
            raise InputError(explain(error)) from None
        options = Options.of(**_options(socket, {k: v for k, v in settings.items() if k not in Opening.model_fields}))
        registry = socket.service.registry
        reviser = await registry.get(opening.revise_with) if opening.revise_with else None
        session = cls(socket, opening, await registry.get(opening.model), reviser)
        revising: dict[str, Any] = (
            {"extra_cost": reviser.model.card.cpu_cost, "revise": session._keep} if reviser else {}
        )
        live = admitted(socket, session.recognizer, options, opening.sample_rate, opening.encoding, **revising)
        session._live = await stack.enter_async_context(live)
        stack.callback(lambda: [task.cancel() for task in session._revisions])
        return session

    async def handle(self, message: bytes | dict[str, Any] | None) -> bool:
        """Return whether the stream goes on."""
        live, segments = self._live, self._segments
        kind = message.get("type") if isinstance(message, dict) else None
        if isinstance(message, bytes):
            async for events in live.feed(message):
                await self.send(events)
                self._check_for_speech()
        elif kind in ("flush", "end"):
            await self.send(await live.call(live.stream.flush if kind == "flush" else live.stream.finish))
        elif kind == "configure" and message:
            changes = _options(self._socket, _settings_of(message))
            await self.send(await live.call(partial(live.stream.change_options, changes), slow=True))
        elif message is not None:
            raise InputError("a message's type must be flush, configure or end; start comes only first")
        between_segments = message is None or self._segments > segments or not live.stream.in_speech
        if kind != "end" and self._socket.service.admission.draining.is_set() and between_segments:
            await self.send(await live.call(live.stream.finish))
            self._socket.close_code, kind = GOING_AWAY, "end"
        return kind != "end"

    async def send(self, events: list[Event]) -> None:
        for event in events:
            while self._revisions and (
                isinstance(event, Done) or self._revisions[0].done() or len(self._revisions) > _MAX_REVISIONS_DUE
            ):
                await self._revisions.popleft()
            await self._socket.send(to_json(event))
            if isinstance(event, Final):
                self._segments, self._last_speech = self._segments + 1, event.segment.end
                if self._reviser:
                    before = self._revisions[-1] if self._revisions else None
                    self._revisions.append(
                        asyncio.create_task(self._revise(self._excerpts.popleft(), self._reviser, before))
                    )

    def _keep(self, excerpt: FinishedSegment) -> list[Event]:
        self._excerpts.append(excerpt)
        return []

    async def _revise(self, excerpt: FinishedSegment, reviser: Recognizer, before: asyncio.Task[None] | None) -> None:
        if before:
            await before
        revision = await Meter().run(self._socket.service.workers.batch, partial(revision_of, reviser.model, excerpt))
        await self._socket.send(to_json(revision))

    def _check_for_speech(self) -> None:
        stream, limit = self._live.stream, self._opening.no_input_timeout
        if limit and not stream.in_speech and stream.duration - self._last_speech > limit:
            raise NoSpeechError(f"no speech was heard in {limit:g} seconds of audio")


def _options(socket: Socket, settings: dict[str, Any]) -> dict[str, Any]:
    limit = socket.service.settings.max_field_bytes
    if any(len(str(value)) > limit for value in settings.values()):
        raise LimitError(f"a setting is larger than the limit of {limit} bytes")
    if unknown := set(settings) - set(Options.model_fields):
        raise InputError(f"`{min(unknown)[:40]}` is not a setting that can be given here")
    try:
        return settings | (
            {"profile": base64.b64decode(settings["profile"], validate=True)} if settings.get("profile") else {}
        )
    except (binascii.Error, TypeError, ValueError):
        raise InputError("profile must be in base64") from None
