"""Vosk's WebSocket protocol: no greeting, no reply to a config, and exactly one reply to anything else."""

import json
import re

from fastapi import APIRouter, WebSocket
from pydantic import BaseModel, ConfigDict, Field

from hmnet.errors import InputError
from hmnet.options import Options
from hmnet.results import Final, Segment, Word
from hmnet_server.errors import error_body
from hmnet_server.options import settings_among, validated
from hmnet_server.service import Service, TheService, header_key
from hmnet_server.sockets.connection import Connection, JsonObject, Message, accepted, parse_object
from hmnet_server.sockets.later_passes import StreamEvent
from hmnet_server.sockets.live import LiveStream, StreamSetup, admitted

router = APIRouter()
UNKNOWN = "[unk]"
_COMMAND_AS_AUDIO = re.compile(rb'\s*\{\s*"(eof|reset)"\s*:\s*1\s*\}\s*')  # websocat sends them so
_LONGEST_COMMAND = 64  # bytes
_LONE_WORD_WEIGHT = 0.01
_MAX_ALTERNATIVES = 100


class Config(BaseModel):
    """Vosk's settings, with Vosk's defaults."""

    model_config = ConfigDict(allow_inf_nan=False)

    model: str | None = None
    sample_rate: float = 8000
    words: bool = True
    max_alternatives: int = Field(0, ge=0)
    phrase_list: list[str] | None = None

    def grammar(self) -> str | None:
        """As in Vosk, any run of the phrases may be said, and at some cost any run of their words."""
        phrases = [phrase.replace(UNKNOWN, "").split() for phrase in self.phrase_list or ()]
        weights = {word: _LONE_WORD_WEIGHT for words in phrases for word in words}
        weights |= {" ".join(words): 1 for words in phrases if words}
        choices = [f"/{weight}/ {json.dumps(text, ensure_ascii=False)}" for text, weight in weights.items()]
        return f"public <phrases> = ({' | '.join(choices)})+;" if choices else None


@router.websocket("/")
@router.websocket("/vosk")
@router.websocket("/vosk/{rest:path}")
@router.websocket("/asr")
@router.websocket("/asr/{rest:path}")
async def vosk(websocket: WebSocket, service: TheService) -> None:
    async with accepted(service, websocket, _error_message) as connection:
        # These clients can be given nothing but an address.
        service.require_key(header_key(websocket) or websocket.query_params.get("api_key"))
        connection.allow_idling()  # a telephone switch keeps its socket between prompts, and never reconnects
        session = _Session(connection)
        with admitted(connection, session.keep_final) as live:
            await session.run(live)


class _Session:
    """One socket's exchange of frames and replies."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._config = Config()
        self._unreported: list[Segment] = []  # those that have ended since the last reply

    async def keep_final(self, event: StreamEvent) -> None:
        if isinstance(event, Final):
            self._unreported.append(event.segment)

    async def run(self, live: LiveStream) -> None:
        settings: JsonObject = dict(self._connection.websocket.query_params)
        message = await self._connection.receive()
        while isinstance(message, dict) and isinstance(message.get("config"), dict):
            settings |= message["config"]
            message = await self._connection.receive()
        self._config = validated(Config, settings)
        await live.start(await _setup(self._connection.service, self._config, settings))

        next_message: Message | None = message
        while next_message is not None and await self._answer(live, _as_command(next_message)):
            next_message = await live.next_message()
        await live.finish()
        await self._send_final()

    async def _answer(self, live: LiveStream, message: Message) -> bool:
        """Return whether the stream goes on."""
        if isinstance(message, bytes):
            await self._answer_audio(live, message)
        elif "eof" in message:
            return False
        elif "reset" in message:
            await live.finish()
            await self._send_final()
        elif "config" not in message:  # a late config is ignored, as in Vosk
            raise InputError("a text message must be a config, eof or reset")
        return True

    async def _answer_audio(self, live: LiveStream, audio: bytes) -> None:
        await live.feed(audio)
        await live.wait_for_results()  # a final can go only in the reply to a frame, and this may be the last
        if self._unreported:
            await self._send_final()
        else:
            await self._connection.send({"partial": " ".join(live.first_pass.partial_words())})

    async def _send_final(self) -> None:
        await self._connection.send(_final_reply(self._unreported, self._config))
        self._unreported.clear()


def _error_message(error: Exception) -> JsonObject:
    return {"text": ""} | error_body(error)


def _as_command(message: Message) -> Message:
    if isinstance(message, bytes) and len(message) <= _LONGEST_COMMAND and _COMMAND_AS_AUDIO.fullmatch(message):
        return parse_object(message)
    return message


async def _setup(service: Service, config: Config, settings: JsonObject) -> StreamSetup:
    n_best = min(config.max_alternatives or 1, _MAX_ALTERNATIVES)
    options = Options.of(**settings_among(settings) | {"n_best": n_best}, grammar=config.grammar())
    return StreamSetup(await service.registry.get(config.model), options, round(config.sample_rate))


def _final_reply(segments: list[Segment], config: Config) -> JsonObject:
    """One large frame may end several segments, but gets one reply."""
    words = [word for segment in segments for word in segment.words if not word.filler]
    text = " ".join(word.text for word in words)
    rejected = any(segment.rejected for segment in segments)
    if not text and rejected and UNKNOWN in (config.phrase_list or ()):
        text = UNKNOWN
    best: JsonObject = {"text": text}
    if words and config.words:
        best = {"result": [_timed_word(word) for word in words]} | best
    if not config.max_alternatives:
        return best
    if not text:
        return {"alternatives": [{"confidence": 1.0} | best]}
    confidence = min(segment.confidence for segment in segments)
    return {"alternatives": [{"confidence": confidence} | best, *_other_alternatives(segments)]}


def _timed_word(word: Word) -> JsonObject:
    return {"conf": word.confidence, "end": word.end, "start": word.start, "word": word.text}


def _other_alternatives(segments: list[Segment]) -> list[JsonObject]:
    if len(segments) > 1:
        return []
    # FreeSWITCH takes any "" in a reply to mean that there was no speech.
    return [{"confidence": other.confidence, "text": other.text} for other in segments[0].alternatives if other.text]
