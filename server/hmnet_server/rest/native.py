"""Recognising and aligning uploaded recordings."""

import json
from collections.abc import AsyncIterator, Iterable
from pathlib import PurePath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from hmnet.errors import InputError
from hmnet.formats import WRITERS, AlignmentFormat, Format, RecordingInfo, to_json
from hmnet.formats.retiming import Subtitles
from hmnet.model.store import aligning_model
from hmnet.options import Options, Settings, TextType
from hmnet.results import Done, Result
from hmnet_server.errors import error_body
from hmnet_server.options import settings_among
from hmnet_server.rest.jobs import AudioChoice, Job
from hmnet_server.rest.responses import formatted_response, json_response, line_by_line_response
from hmnet_server.rest.uploads import TheUpload, Upload, describe_body
from hmnet_server.service import TheService

router = APIRouter(prefix="/v1", tags=["recognition"])
NDJSON = "application/x-ndjson"
_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"model": Result, "content": {"text/plain": {}, "text/vtt": {}, NDJSON: {}}}
}
_GRAMMAR = {"description": "JSGF, or one phrase on each line."}
_TEXT = {"description": "What is said in the recording; or SRT or VTT subtitles, to be retimed."}
_WORDS = {"description": "Lines of word, optional reading and optional boost."}
_PROFILE = {"format": "binary", "description": "A speaker's profile from `hmnet adapt`."}
_RECOGNIZE_FIELDS = {"grammar": _GRAMMAR, "words": _WORDS, "profile": _PROFILE}
_ALIGN_FIELDS = {"text": _TEXT, "words": _WORDS, "profile": _PROFILE}


class _Query(AudioChoice, Settings):
    """What both routes take in the query string."""

    model: str | None = Field(None, description="A name from /v1/models.")


class RecognizeQuery(_Query):
    """The query string of /v1/recognize."""

    format: Format | Literal["ndjson"] = Field("json", description="`ndjson` sends each segment when it is ready.")
    progress: bool = Field(False, description="With `ndjson`, also say how many seconds have been read.")


class AlignQuery(_Query):
    """The query string of /v1/align."""

    format: AlignmentFormat = "json"
    text_type: TextType = "text"


@router.post("/recognize", responses=_RESPONSES, openapi_extra=describe_body(_RECOGNIZE_FIELDS, raw=True))
async def recognize(
    query: Annotated[RecognizeQuery, Query()], request: Request, service: TheService, upload: TheUpload
) -> Response:
    """Transcribe one recording. Silence gives an empty result, not an error."""
    options = _options(query, upload, _RECOGNIZE_FIELDS)
    model = await service.registry.get(query.model)
    job = Job(service, request, upload, query, model, options)
    if query.format == "ndjson" or NDJSON in request.headers.get("accept", ""):
        lines = _event_lines(job, with_progress=query.progress)
        return await line_by_line_response(request, service, lines, _error_line, NDJSON)
    if query.format == "json":
        return await json_response(job)
    return await formatted_response(service, await job.recognize(), query.format, _recording_info(job))


@router.post("/align", responses=_RESPONSES, openapi_extra=describe_body(_ALIGN_FIELDS, required=("text",)))
async def align(
    query: Annotated[AlignQuery, Query()], request: Request, service: TheService, upload: TheUpload
) -> Response:
    """Find when each word and phone of a known text is said."""
    text = upload.text("text")
    if not text:
        raise InputError("the form needs the transcript in the field `text`")
    options = _options(query, upload, _ALIGN_FIELDS)
    usual_model = aligning_model(text if query.text_type == "text" else "", options.language)
    model = await service.registry.get(query.model or usual_model)
    job = Job(service, request, upload, query, model, options)
    result, subtitles = await job.align(text, query.text_type)
    return await formatted_response(service, result, query.format, _recording_info(job, subtitles))


def _options(query: RecognizeQuery | AlignQuery, upload: Upload, known_fields: Iterable[str]) -> Options:
    if unknown := set(upload.form) - {"file", *known_fields}:
        raise InputError(f"unknown form field `{min(unknown)[:40]}`; settings go in the query string")
    settings = settings_among(dict(query))
    if query.format != "ndjson":
        settings |= {name: settings.get(name) or value for name, value in WRITERS[query.format].needs.items()}
    fields = {"grammar": upload.text("grammar"), "words": upload.text("words"), "profile": upload.data("profile")}
    for name in ("grammar", "profile"):  # an empty list of words is still a list
        if name in upload.form and not fields[name]:
            raise InputError(f"the field `{name}` is empty")
    return Options.of(**settings, **fields)


def _recording_info(job: Job, subtitles: Subtitles | None = None) -> RecordingInfo:
    return RecordingInfo(PurePath(job.upload.name).stem, job.model.writing, job.options, subtitles)


async def _event_lines(job: Job, *, with_progress: bool) -> AsyncIterator[str]:
    async for events in job.events():
        lines = [to_json(event) for event in events]
        if with_progress and not any(isinstance(event, Done) for event in events):
            lines.append(json.dumps({"type": "progress", "seconds": round(job.position, 1)}))
        yield "".join(line + "\n" for line in lines)


def _error_line(error: Exception) -> str:
    return json.dumps({"type": "error"} | error_body(error)) + "\n"
