"""The socket of a Realtime session, and the events that its client sends."""

import base64

from fastapi import APIRouter, WebSocket

from hmnet.errors import HmnetError, InputError
from hmnet_server.errors import BadMessageError, error_body
from hmnet_server.service import TheService, header_key
from hmnet_server.sockets.connection import Connection, JsonObject, Message, accepted, offered_subprotocols
from hmnet_server.sockets.later_passes import StreamEvent
from hmnet_server.sockets.live import LiveStream, StreamSetup, admitted
from hmnet_server.sockets.realtime.config import AudioInput, Transcription
from hmnet_server.sockets.realtime.turns import Turns, new_id, server_event

router = APIRouter()
_KEY_SUBPROTOCOL = "openai-insecure-api-key."  # a browser can set no header, so the key follows this


@router.websocket("/v1/realtime")
async def realtime(websocket: WebSocket, service: TheService) -> None:
    async with accepted(service, websocket, _error_event) as connection:
        service.require_key(header_key(websocket) or _subprotocol_key(websocket))
        connection.allow_idling()  # agents send nothing while their user is muted
        session = _Session(connection)
        with admitted(connection, session.send_stream_event) as live:
            await session.run(live)


class _Session:
    """One transcription session. As at OpenAI, an event that is refused leaves it open and unchanged."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._id = new_id("sess")
        self._query = connection.websocket.query_params
        self._config = AudioInput(transcription=Transcription(model=self._query.get("model")))
        self._turns = Turns()
        self._has_audio = False  # since the last commit or clear

    async def send_stream_event(self, event: StreamEvent) -> None:
        await self._send(self._turns.translate(event))

    async def run(self, live: LiveStream) -> None:
        await live.start(await self._setup(self._config))
        await self._send_session("session.created")
        while True:
            message = None
            try:
                message = await live.next_message()
                if message is None:
                    break
                await self._handle(live, message)
            except BadMessageError as error:
                await self._refuse(message, error)

        await live.flush()  # the server is shutting down
        if self._turns.has_uncommitted_speech:
            await self._send(self._turns.commit())
        await live.wait_for_results()

    async def _handle(self, live: LiveStream, message: Message) -> None:
        if isinstance(message, bytes):
            raise BadMessageError("send audio in base64, in an input_audio_buffer.append event")
        match message.get("type"):
            case "session.update":
                await self._update(live, message)
            case "input_audio_buffer.append":
                await self._append(live, message)
            case "input_audio_buffer.commit":
                await self._commit(live, message)
            case "input_audio_buffer.clear":
                await self._clear(live)
            case _:
                raise BadMessageError(
                    "this server only transcribes: an event's type must be session.update, "
                    "or input_audio_buffer.append, .commit or .clear"
                )

    async def _update(self, live: LiveStream, event: JsonObject) -> None:
        try:
            config = self._config.updated(event)
            await self._apply(live, await self._setup(config))
        except HmnetError as error:
            await self._refuse(event, error)
            return
        self._config = config
        self._turns.detects_turns = config.turn_detection is not None
        await self._send_session("session.updated")

    async def _apply(self, live: LiveStream, setup: StreamSetup) -> None:
        """Another model or format needs a new stream, which ends the open segment."""
        if setup.model is live.setup.model and setup.encoding == live.setup.encoding:
            await live.configure(dict(setup.options))
            return
        earlier = live.first_pass
        await live.start(setup)
        self._turns.time_offset += earlier.duration

    async def _append(self, live: LiveStream, event: JsonObject) -> None:
        try:
            audio = base64.b64decode(event["audio"], validate=True)
        except (KeyError, TypeError, ValueError):
            raise BadMessageError("input_audio_buffer.append needs `audio` in base64") from None
        if audio:
            self._has_audio = True
            await live.feed(audio)

    async def _commit(self, live: LiveStream, event: JsonObject) -> None:
        if not self._has_audio:
            error = InputError("there is no audio to commit")
            await self._refuse(event, error, code="input_audio_buffer_commit_empty")
            return
        self._has_audio = False
        item_id = self._turns.open_id
        await live.flush()
        if self._turns.open_id == item_id:  # otherwise the flush has ended a turn, and so committed it
            await self._send(self._turns.commit())

    async def _clear(self, live: LiveStream) -> None:
        self._has_audio = False
        self._turns.begin_clearing()
        await live.flush()
        await self._send(self._turns.end_clearing())

    async def _setup(self, config: AudioInput) -> StreamSetup:
        return await config.stream_setup(self._connection.service, self._query)

    async def _refuse(self, message: Message | None, error: HmnetError, code: str | None = None) -> None:
        self._connection.service.note_error(self._connection.websocket, error)
        event = _error_event(error)
        event["error"]["code"] = code
        event_id = message.get("event_id") if isinstance(message, dict) else None
        if isinstance(event_id, str) and event_id.isprintable():  # half a surrogate pair cannot be sent back
            event["error"]["event_id"] = event_id
        await self._send([event])

    async def _send_session(self, kind: str) -> None:
        session = {
            "id": self._id,
            "object": "realtime.transcription_session",
            "type": "transcription",
            "audio": {"input": self._config.as_json()},
        }
        await self._send([server_event(kind, session=session)])

    async def _send(self, events: list[JsonObject]) -> None:
        for event in events:
            await self._connection.send(event)


def _error_event(error: Exception) -> JsonObject:
    return server_event("error", **error_body(error))


def _subprotocol_key(websocket: WebSocket) -> str | None:
    for name in offered_subprotocols(websocket):
        if name.startswith(_KEY_SUBPROTOCOL):
            return name.removeprefix(_KEY_SUBPROTOCOL)
    return None
