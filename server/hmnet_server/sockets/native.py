"""hmnet's own stream protocol."""

import base64
from functools import partial
from typing import Any

from fastapi import APIRouter, WebSocket
from pydantic import BaseModel, ConfigDict, Field

from hmnet.audio.pcm import Encoding
from hmnet.errors import InputError, LimitError
from hmnet.formats import to_json
from hmnet.options import Options
from hmnet.results import Done, Ready
from hmnet_server.errors import error_body
from hmnet_server.options import validated
from hmnet_server.service import Service, TheService, header_key
from hmnet_server.sockets.connection import Connection, JsonObject, Message, accepted
from hmnet_server.sockets.later_passes import Endpoint, StreamEvent
from hmnet_server.sockets.live import LiveStream, StreamSetup, admitted

router = APIRouter()
_START_PATIENCE = 0.25  # seconds to wait for a `start`, which may never come, before saying `ready`


class StreamSettings(BaseModel):
    """The settings that only a stream has."""

    model_config = ConfigDict(allow_inf_nan=False)

    model: str | None = None
    sample_rate: int = 16000
    encoding: Encoding = "pcm16"
    no_input_timeout: float | None = Field(None, gt=0)
    revise_with: str | None = None


@router.websocket("/v1/stream")
async def stream(websocket: WebSocket, service: TheService) -> None:
    async with accepted(service, websocket, _error_message) as connection:
        query: JsonObject = dict(websocket.query_params)
        if "api_key" in query:
            raise InputError("send api_key in the start message: addresses end up in logs")
        message = await _message_before_ready(connection)
        start = _start_settings(message)
        key = start.get("api_key") if start else None
        service.require_key(str(key) if key else header_key(websocket))

        with admitted(connection, partial(_send_event, connection)) as live:
            await live.start(await _setup(service, query | (start or {})))
            card = live.setup.model.card
            await connection.send(to_json(Ready(card.name, card.version)))

            if message is None or start is not None:
                message = await live.next_message()
            if start is None and (late_start := _start_settings(message)) is not None:
                await live.start(await _setup(service, query | late_start))
                message = await live.next_message()
            while message is not None and _type_of(message) != "end":
                await _handle(service, live, message)
                message = await live.next_message()

            await live.finish()
            await connection.send(to_json(Done(live.first_pass.duration)))


async def _message_before_ready(connection: Connection) -> Message | None:
    """Wait for a `start` as long as it takes if it must bring the key, and briefly if it may bring the settings."""
    websocket = connection.websocket
    if not connection.service.accepts(header_key(websocket)):
        return await connection.receive()
    if not websocket.query_params:
        return await connection.poll(_START_PATIENCE)
    return None


async def _handle(service: Service, live: LiveStream, message: Message) -> None:
    if isinstance(message, bytes):
        await live.feed(message)
    elif _type_of(message) == "flush":
        await live.flush()
    elif _type_of(message) == "configure":
        await live.configure(_checked_options(service, _settings_of(message)))
    else:
        raise InputError("a message's type must be flush, configure or end; start comes only first")


async def _send_event(connection: Connection, event: StreamEvent) -> None:
    if not isinstance(event, Endpoint):
        await connection.send(to_json(event))


def _error_message(error: Exception) -> JsonObject:
    return {"type": "error"} | error_body(error)


def _type_of(message: Message | None) -> Any:
    return message.get("type") if isinstance(message, dict) else None


def _settings_of(message: JsonObject) -> JsonObject:
    return {name: value for name, value in message.items() if name != "type"}


def _start_settings(message: Message | None) -> JsonObject | None:
    if isinstance(message, dict) and _type_of(message) == "start":
        return _settings_of(message)
    return None


async def _setup(service: Service, settings: JsonObject) -> StreamSetup:
    own = validated(StreamSettings, settings)
    not_options = {"api_key", *StreamSettings.model_fields}
    given_options = {name: value for name, value in settings.items() if name not in not_options}
    options = Options.of(**_checked_options(service, given_options))
    model = await service.registry.get(own.model)
    reviser = await service.registry.get(own.revise_with) if own.revise_with else None
    return StreamSetup(model, options, own.sample_rate, own.encoding, reviser, own.no_input_timeout)


def _checked_options(service: Service, given: JsonObject) -> JsonObject:
    """Return options as the engine takes them, if their names and sizes are allowed."""
    limit = service.settings.max_field_bytes
    if any(len(str(value)) > limit for value in given.values()):
        raise LimitError(f"a setting is larger than the limit of {limit} bytes")
    if unknown := set(given) - set(Options.model_fields):
        raise InputError(f"`{min(unknown)[:40]}` is not a setting that can be given here")
    if not given.get("profile"):
        return given
    try:
        return given | {"profile": base64.b64decode(given["profile"], validate=True)}
    except (TypeError, ValueError):
        raise InputError("profile must be in base64") from None
