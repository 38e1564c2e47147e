"""OpenAI's transcription API."""

import json
import math
import zlib
from collections.abc import AsyncIterator
from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from hmnet.errors import InputError
from hmnet.formats import Format, RecordingInfo
from hmnet.model.model import Model
from hmnet.options import Options
from hmnet.results import Done, Final, Result, Segment, Skipped
from hmnet.text.joining import Passage
from hmnet_server import openai_fields
from hmnet_server.errors import NoRouteError, error_body
from hmnet_server.options import settings_among, validated
from hmnet_server.rest.jobs import AudioChoice, Job
from hmnet_server.rest.responses import formatted_response, line_by_line_response
from hmnet_server.rest.uploads import TheUpload, Upload, describe_body
from hmnet_server.service import TheService

router = APIRouter(prefix="/v1", tags=["OpenAI"])
_FILE_FORMATS: dict[str, Format] = {"text": "text", "srt": "srt", "vtt": "vtt"}
_FORMATS = ("json", "verbose_json", "diarized_json", *_FILE_FORMATS)
_FIELDS: dict[str, dict[str, Any]] = {
    "model": {"description": "One of ours. OpenAI's names mean the default model."},
    "language": {"description": "Refused unless it is the model's."},
    "languages[]": {"type": "array", "items": {"type": "string"}, "description": "One must be the model's."},
    "response_format": {"enum": list(_FORMATS)},
    "stream": {"type": "boolean"},
    "timestamp_granularities[]": {"type": "array", "items": {"enum": ["word", "segment"]}},
    "keywords[]": {"type": "array", "items": {"type": "string"}, "description": "Added to the vocabulary."},
}
_EVENT_STREAM = "text/event-stream"
_RESPONSES: dict[int | str, dict[str, Any]] = {200: {"content": {"text/plain": {}, "text/vtt": {}, _EVENT_STREAM: {}}}}
_KEEP_ALIVE = ":\n\n"  # a comment, in an event stream
_LEAST_CONFIDENCE = 1e-3  # keeps its logarithm finite


@router.post("/audio/transcriptions", responses=_RESPONSES, openapi_extra=describe_body(_FIELDS))
async def transcribe(request: Request, service: TheService, upload: TheUpload) -> Response:
    """Transcribe as OpenAI does. Fields that mean nothing here, such as `prompt` and `temperature`, are ignored."""
    form = upload.text("response_format") or "json"
    if form not in _FORMATS:
        raise InputError(f"response_format must be one of {', '.join(_FORMATS)}")
    model = await service.registry.get(openai_fields.model_name(service, upload.text("model")))
    fields = _text_fields(request, upload)
    fields["language"] = openai_fields.chosen_language(model, upload.texts("language") + upload.texts("languages"))
    if form == "diarized_json":
        fields.setdefault("speakers", "auto")
    words = await openai_fields.added_words(service, model, fields["language"], upload.texts("keywords"))
    options = Options.of(**settings_among(fields), words=words)
    job = Job(service, request, upload, validated(AudioChoice, fields), model, options)

    if (upload.text("stream") or "").lower() in ("true", "1"):
        return await line_by_line_response(request, service, _deltas(job), _error_event, _EVENT_STREAM)
    result = await job.recognize()
    if form in _FILE_FORMATS:
        return await formatted_response(service, result, _FILE_FORMATS[form], RecordingInfo("", model.writing, options))
    body = {"text": result.text, "usage": {"type": "duration", "seconds": math.ceil(result.duration)}}
    body |= _skipped_field(result.skipped)
    if form == "verbose_json":
        body |= _verbose_fields(result, _main_language(result, model), upload.texts("timestamp_granularities"))
    elif form == "diarized_json":
        body |= diarized_fields(result)
    return JSONResponse(body)


@router.post("/audio/translations", include_in_schema=False)
async def translate() -> None:
    raise NoRouteError("hmnet does not translate; /v1/audio/transcriptions gives the text in the language spoken")


def _text_fields(request: Request, upload: Upload) -> dict[str, str]:
    """hmnet's own settings may come beside OpenAI's, as the client's `extra_query` or `extra_body`."""
    form = {name: value for name, value in upload.form.items() if isinstance(value, str) and value}
    return dict(request.query_params) | form


async def _deltas(job: Job) -> AsyncIterator[str]:
    sent = Passage()
    skipped = None
    async for events in job.events():
        lines = ""
        for event in events:
            if isinstance(event, Final) and event.segment.text:
                longer = sent.followed_by(Passage.of(event.segment))
                delta = longer.text.removeprefix(sent.text)
                sent = longer
                lines += _event({"type": "transcript.text.delta", "delta": delta})
            elif isinstance(event, Done):
                skipped = event.skipped
        yield lines or _KEEP_ALIVE
    yield _event({"type": "transcript.text.done", "text": sent.text} | _skipped_field(skipped))


def _skipped_field(skipped: list[Skipped] | None) -> dict[str, Any]:
    """OpenAI has no such field, but its clients keep those that they do not know."""
    return {"skipped": [asdict(stretch) for stretch in skipped]} if skipped else {}


def _event(body: dict[str, Any]) -> str:
    return f"data: {json.dumps(body)}\n\n"


def _error_event(error: Exception) -> str:
    return _event(error_body(error))


def _main_language(result: Result, model: Model) -> str:
    """OpenAI's result has one language. Take that which is spoken for longest."""
    seconds = dict.fromkeys([model.card.language], 0.0)
    for segment in result.segments:
        seconds[segment.language] = seconds.get(segment.language, 0) + segment.end - segment.start
    return max(seconds, key=seconds.__getitem__)


def _verbose_fields(result: Result, language: str, granularities: list[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "task": "transcribe",
        "language": openai_fields.language_name(language),
        "duration": result.duration,
        "segments": [_verbose_segment(segment) for segment in result.segments],
    }
    if "word" in granularities:
        spoken = (word for word in result.words if not word.filler)
        fields["words"] = [{"word": word.text, "start": word.start, "end": word.end} for word in spoken]
    return fields


def _verbose_segment(segment: Segment) -> dict[str, Any]:
    text = segment.text.encode()
    return {
        "id": segment.id,
        "start": segment.start,
        "end": segment.end,
        "text": segment.text,
        "seek": 0,
        "tokens": [],
        "temperature": 0.0,
        "avg_logprob": math.log(max(segment.confidence, _LEAST_CONFIDENCE)),
        "compression_ratio": len(text) / len(zlib.compress(text)),
        "no_speech_prob": 0.0,
    }


def diarized_fields(result: Result) -> dict[str, Any]:
    segments = [
        {
            "type": "transcript.text.segment",
            "id": f"seg_{segment.id}",
            "start": segment.start,
            "end": segment.end,
            "text": segment.text,
            "speaker": segment.speaker,
        }
        for segment in result.segments
    ]
    return {"task": "transcribe", "duration": result.duration, "segments": segments}
