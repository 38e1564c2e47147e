"""Vosk's WebSocket protocol: no greeting, no reply to a config, and exactly one reply to anything else."""

import json
import re
from typing import Any

from fastapi import APIRouter, WebSocket
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hmnet.audio.wav_header import split_header
from hmnet.errors import InputError, explain
from hmnet.options import Options
from hmnet.results import Event, Final, Segment
from hmnet_server.live import GOING_AWAY, Live, Socket, accepted, admitted, parse_object
from hmnet_server.service import TheService, header_key

router = APIRouter()
UNKNOWN = "[unk]"
_COMMAND_AS_AUDIO = re.compile(rb'\s*\{\s*"(eof|reset)"\s*:\s*1\s*\}\s*')  # websocat sends them so
_LONE_WORD_WEIGHT = 0.01


class Config(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    model: str | None = None
    sample_rate: float = 8000
    words: bool = True
    max_alternatives: int = Field(0, ge=0)
    phrase_list: list[str] | None = None

    def grammar(self) -> str | None:
        """As in Vosk, any run of the phrases may be said, and at some cost any run of their words."""
        phrases = [" ".join(phrase.replace(UNKNOWN, "").split()) for phrase in self.phrase_list or ()]
        weights = {word: _LONE_WORD_WEIGHT for phrase in phrases for word in phrase.split()} | dict.fromkeys(phrases, 1)
        choices = [f"/{weight}/ {json.dumps(text, ensure_ascii=False)}" for text, weight in weights.items() if text]
        return f"public <phrases> = ({' | '.join(choices)})+;" if choices else None


@router.websocket("/")
@router.websocket("/vosk")
@router.websocket("/asr/{rest:path}")
async def vosk(websocket: WebSocket, service: TheService) -> None:
    async with accepted(service, websocket, {"text": ""}) as socket:
        # These clients can be given nothing but an address.
        service.require_key(header_key(websocket) or websocket.query_params.get("api_key"))
        settings: dict[str, Any] = dict(websocket.query_params)
        while isinstance(message := await _receive(socket), dict) and isinstance(message.get("config"), dict):
            settings |= message["config"]
        try:
            config = Config.model_validate(settings)
        except ValidationError as error:
            raise InputError(explain(error)) from None
        rate = round(config.sample_rate)
        if isinstance(message, bytes) and message.startswith(b"RIFF"):
            rate, message = await _strip_header(socket, message)
        options = Options.of(n_best=min(max(config.max_alternatives, 1), 100), grammar=config.grammar())
        async with admitted(socket, await service.registry.get(config.model), options, rate) as live:
            while await _answer(socket, live, config, message):
                message = await _receive(socket)


async def _receive(socket: Socket) -> bytes | dict[str, Any] | None:
    message = await socket.receive()
    return (
        parse_object(message) if isinstance(message, bytes) and _COMMAND_AS_AUDIO.fullmatch(message[:64]) else message
    )


async def _strip_header(socket: Socket, data: bytes) -> tuple[int, bytes]:
    """Many clients send a whole WAV file. Return its rate and its first samples."""
    while not (found := split_header(data)):
        await socket.send(json.dumps({"partial": ""}))
        if not isinstance(more := await _receive(socket), bytes):
            raise InputError("the audio ends within its WAV header")
        data += more
    return found


async def _answer(socket: Socket, live: Live, config: Config, message: bytes | dict[str, Any] | None) -> bool:
    """Return whether the stream goes on."""
    command = message if isinstance(message, dict) else {}
    if "config" in command:  # too late to count, as in Vosk
        return True
    if isinstance(message, dict) and not {"eof", "reset"} & set(command):
        raise InputError("a text message must be a config, eof or reset")
    events: list[Event] = (
        [e async for events in live.feed(message) for e in events] if isinstance(message, bytes) else []
    )
    between_segments = message is None or not live.stream.in_speech
    if socket.service.admission.draining.is_set() and between_segments and "eof" not in command:
        socket.close_code, command = GOING_AWAY, {"eof": 1}
    if command:
        events += await live.call(live.stream.flush)
    segments = [event.segment for event in events if isinstance(event, Final)]
    reply = _final(segments, config) if segments or command else {"partial": " ".join(live.stream.partial_words())}
    await socket.send(json.dumps(reply, ensure_ascii=False))
    return "eof" not in command


def _final(segments: list[Segment], config: Config) -> dict[str, Any]:
    """One large frame may end several segments, but gets one reply."""
    words = [word for segment in segments for word in segment.words if not word.filler]
    text = " ".join(word.text for word in words)
    if not text and any(segment.rejected for segment in segments) and UNKNOWN in (config.phrase_list or ()):
        text = UNKNOWN
    timed = [{"conf": word.confidence, "end": word.end, "start": word.start, "word": word.text} for word in words]
    best = ({"result": timed} if timed and config.words else {}) | {"text": text}
    if not config.max_alternatives:
        return best
    # FreeSWITCH takes any "" in a reply to mean that nothing was heard.
    rivals = [rival for rival in segments[0].alternatives if rival.text] if len(segments) == 1 and text else []
    first = {"confidence": min((segment.confidence for segment in segments if text), default=1.0)} | best
    return {"alternatives": [first, *({"confidence": rival.confidence, "text": rival.text} for rival in rivals)]}
