"""A Realtime session's configuration, and the stream that it stands for."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, Field

from hmnet.audio.pcm import Encoding
from hmnet.errors import InputError
from hmnet.options import Options
from hmnet_server import openai_fields
from hmnet_server.options import settings_among, validated
from hmnet_server.service import Service
from hmnet_server.sockets.connection import JsonObject
from hmnet_server.sockets.live import StreamSetup

_MAX_KEYWORDS = 1000
_SHORTEST_SILENCE = 0.1  # seconds; the engine's least


class _Samples(NamedTuple):
    """What one of OpenAI's audio formats means."""

    rate: int
    encoding: Encoding


_FORMATS = {
    "audio/pcm": _Samples(24000, "pcm16"),
    "audio/pcmu": _Samples(8000, "mulaw"),
    "audio/pcma": _Samples(8000, "alaw"),
}


class AudioFormat(BaseModel):
    """How the appended audio is encoded. The type fixes the rate."""

    type: Literal["audio/pcm", "audio/pcmu", "audio/pcma"] = "audio/pcm"
    rate: int | None = None


class Transcription(BaseModel):
    """The model, and hints for it."""

    model: str | None = None
    language: str | None = None
    languages: list[str] | None = None
    keywords: list[str] | None = Field(None, max_length=_MAX_KEYWORDS)


class TurnDetection(BaseModel):
    """When the server ends a turn. Whichever type is asked for, a pause after recognised words does."""

    type: Literal["server_vad", "semantic_vad"] = "server_vad"
    silence_duration_ms: int = Field(500, ge=0, le=60_000)


class AudioInput(BaseModel):
    """The part of a session that matters here. Other fields, such as `noise_reduction`, are ignored."""

    format: AudioFormat = AudioFormat(rate=24000)
    transcription: Transcription = Transcription()
    turn_detection: TurnDetection | None = TurnDetection()  # None leaves it to the client to commit

    def updated(self, event: JsonObject) -> Self:
        """Apply a `session.update`. What it leaves out stays as it was."""
        session = validated(_SessionUpdate, event).session
        changes = session.audio.input
        transcription = changes.pop("transcription", None) or {}
        if isinstance(transcription, dict):
            kept = self.transcription.model_dump()
            if "language" in transcription or "languages" in transcription:  # either replaces both
                kept |= {"language": None, "languages": None}
            transcription = kept | transcription
        return validated(type(self), self.model_dump() | changes | {"transcription": transcription})

    def as_json(self) -> JsonObject:
        turn_detection = self.turn_detection and self.turn_detection.model_dump() | {"type": "server_vad"}
        return self.model_dump(exclude_none=True) | {"turn_detection": turn_detection}

    async def stream_setup(self, service: Service, query: Mapping[str, str]) -> StreamSetup:
        """hmnet's own settings may come in the query string."""
        samples = _FORMATS[self.format.type]
        if self.format.rate not in (None, samples.rate):
            raise InputError(f"{self.format.type} has a rate of {samples.rate}; /v1/stream takes any")
        wanted = self.transcription
        model = await service.registry.get(openai_fields.model_name(service, wanted.model))
        hints = [wanted.language or "", *(wanted.languages or ())]
        language = openai_fields.chosen_language(model, hints)
        settings: JsonObject = {**query, "language": language}
        if self.turn_detection:
            settings["endpoint_silence"] = max(self.turn_detection.silence_duration_ms / 1000, _SHORTEST_SILENCE)
        words = await openai_fields.added_words(service, model, language, wanted.keywords or [])
        options = Options.of(**settings_among(settings), words=words)
        return StreamSetup(model, options, samples.rate, samples.encoding)


class _Audio(BaseModel):
    """The `audio` of an update."""

    input: JsonObject = {}


class _Session(BaseModel):
    """The `session` of an update. Conversations, of type `realtime`, are refused."""

    type: Literal["transcription"]
    audio: _Audio = _Audio()


class _SessionUpdate(BaseModel):
    """A `session.update` event."""

    session: _Session
