"""OpenAI's transcription API."""

import json
import math
import zlib
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from hmnet.errors import InputError
from hmnet.formats import WRITERS, RecordingInfo
from hmnet.options import Options
from hmnet.pipeline.recordings import gather_result
from hmnet.results import Final, Result, Segment
from hmnet_server.batch import Batch, streamed
from hmnet_server.errors import error_body
from hmnet_server.service import TheService
from hmnet_server.uploads import TheUpload, Upload, describe_body

router = APIRouter(prefix="/v1", tags=["OpenAI"])
_FORMATS = ("json", "verbose_json", "text", "srt", "vtt")
_THEIR_MODELS = ("whisper-", "gpt-")
_LANGUAGE_NAMES = {"ja": "japanese", "en": "english"}
_FIELDS: dict[str, dict[str, Any]] = {
    "model": {"description": "One of ours. OpenAI's names mean the default model."},
    "language": {"description": "Refused unless it is the model's."},
    "response_format": {"enum": list(_FORMATS)},
    "stream": {"type": "boolean"},
    "timestamp_granularities[]": {"type": "array", "items": {"enum": ["word", "segment"]}},
    "keywords[]": {"type": "array", "items": {"type": "string"}, "description": "Added to the vocabulary."},
}
_ANSWERS: dict[int | str, dict[str, Any]] = {
    200: {"content": {"text/plain": {}, "text/vtt": {}, "text/event-stream": {}}}
}


@router.post("/audio/transcriptions", responses=_ANSWERS, openapi_extra=describe_body(_FIELDS))
async def transcribe(request: Request, service: TheService, upload: TheUpload) -> Response:
    """Transcribe as OpenAI does. Fields that mean nothing here, such as `prompt` and `temperature`, are ignored."""
    name, form = upload.text("model") or "", upload.text("response_format") or "json"
    if form not in _FORMATS:
        raise InputError(f"response_format must be one of {', '.join(_FORMATS)}")
    recognizer = await service.registry.get(None if name.startswith(_THEIR_MODELS) else name)
    language, writing = recognizer.model.card.language, recognizer.model.writing
    if (wanted := upload.text("language")) and language not in ("und", wanted.lower().split("-")[0]):
        raise InputError(f"{recognizer.name} recognises {language!r}, not {wanted[:20]!r}")
    options = Options.of(words=_keywords(upload))
    batch, job = Batch(service, request, upload, recognizer.name), service.workers.recognition(recognizer, options)
    if options.words:
        await batch.prepare(partial(recognizer.prepare, options))

    async def deltas() -> AsyncIterator[str]:
        text = ""
        async for events in batch.run(job):
            lines = ""
            for segment in (event.segment for event in events if isinstance(event, Final) and event.segment.text):
                delta = writing.separator * bool(text) + segment.text
                text, lines = text + delta, lines + _event({"type": "transcript.text.delta", "delta": delta})
            yield lines or ":\n\n"
        yield _event({"type": "transcript.text.done", "text": text})

    if (upload.text("stream") or "").lower() in ("true", "1"):
        return await streamed(request, service, deltas(), lambda error: _event(error_body(error)), "text/event-stream")
    result = gather_result(recognizer.model, options, await batch.gather(job))
    if form in WRITERS and form != "json":
        return Response(WRITERS[form].write(result, RecordingInfo("", writing)), media_type=WRITERS[form].media_type)
    body = {"text": result.text, "usage": {"type": "duration", "seconds": math.ceil(result.duration)}}
    return JSONResponse(
        body if form == "json" else body | _verbose(result, language, upload.texts("timestamp_granularities"))
    )


def _keywords(upload: Upload) -> str:
    """Quote each keyword as a table cell, so that its commas and spaces stay part of it."""
    return "".join('"{}"\t\n'.format(" ".join(word.split()).replace('"', '""')) for word in upload.texts("keywords"))


def _event(body: dict[str, Any]) -> str:
    return f"data: {json.dumps(body)}\n\n"


def _verbose(result: Result, language: str, granularities: list[str]) -> dict[str, Any]:
    body: dict[str, Any] = {
        "task": "transcribe",
        "language": _LANGUAGE_NAMES.get(language, language),
        "duration": result.duration,
    }
    body["segments"] = [_segment(segment) for segment in result.segments]
    if "word" in granularities:
        body["words"] = [
            {"word": word.text, "start": word.start, "end": word.end} for word in result.words if not word.filler
        ]
    return body


def _segment(segment: Segment) -> dict[str, Any]:
    text = segment.text.encode()
    return {
        **{name: getattr(segment, name) for name in ("id", "start", "end", "text")},
        "seek": 0,
        "tokens": [],
        "temperature": 0.0,
        "avg_logprob": math.log(max(segment.confidence, 1e-3)),
        "compression_ratio": len(text) / len(zlib.compress(text)),
        "no_speech_prob": 0.0,
    }
