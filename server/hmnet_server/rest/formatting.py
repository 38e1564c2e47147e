"""Writing a result that a client has kept, and perhaps corrected, in another format."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field, TypeAdapter, ValidationError

from hmnet.errors import InputError, LimitError, UnknownModelError, explain
from hmnet.formats import Format, RecordingInfo
from hmnet.model.model import Model
from hmnet.options import Options, Settings
from hmnet.pipeline.recordings import result_without_segments
from hmnet.results import Done, Phone, Result, Segment, Word
from hmnet.text.joining import Passage
from hmnet_server.options import settings_among
from hmnet_server.rest.responses import formatted_response
from hmnet_server.rest.uploads import Upload, result_upload
from hmnet_server.service import Service, TheService

router = APIRouter(prefix="/v1", tags=["recognition"])
_RESULT = TypeAdapter(Result)
_RESPONSES: dict[int | str, dict[str, Any]] = {200: {"model": Result, "content": {"text/plain": {}, "text/vtt": {}}}}
_BODY = {"required": True, "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Result"}}}}
_MAX_EXPLANATION = 500  # characters; a long result may have one fault thousands of times
_MOST_CHARACTERS_PER_SECOND = 25  # quicker than anyone speaks for long


class FormatQuery(Settings):
    """The query string of /v1/format."""

    format: Format = "json"
    name: str = Field("audio", min_length=1, max_length=200, description="The recording's, for formats that state it.")


@router.post("/format", responses=_RESPONSES, openapi_extra={"requestBody": _BODY})
async def format_result(
    query: Annotated[FormatQuery, Query()], service: TheService, upload: Annotated[Upload, Depends(result_upload)]
) -> Response:
    """Write a JSON result in any format. Its `text` is made again from its segments, so correct those."""
    options = Options.of(**settings_among(dict(query)))
    result = await asyncio.get_running_loop().run_in_executor(service.workers.setup, _read_result, upload.file.read())
    _check_length(result, service.settings.max_audio_seconds)
    if query.format == "slf" and not all(segment.lattice or segment.rejected for segment in result.segments):
        raise InputError("the result has no lattices; recognise with lattice=true")
    model = await _model_of(service, result)
    passages = map(Passage.of, result.segments)
    result = replace(result, text=result_without_segments(model, options, passages, Done(result.duration)).text)
    recording = RecordingInfo(query.name, model.writing, options)
    return await formatted_response(service, result, query.format, recording, from_client=True)


async def _model_of(service: Service, result: Result) -> Model:
    """The model says how its language is written. A kept result may outlive it."""
    try:
        return await service.registry.get(result.model)
    except UnknownModelError:
        return await service.registry.get(None)


def _read_result(data: bytes) -> Result:
    try:
        result = _RESULT.validate_json(data)
    except ValidationError as error:
        raise InputError(f"the body must be a result in JSON: {explain(error)[:_MAX_EXPLANATION]}") from None
    if not 0 <= result.duration < math.inf:
        raise InputError("the result's duration must be a number of seconds")
    _check_times(result.segments, "segment", result.duration)
    for segment in result.segments:
        _check_times(segment.words, "word", result.duration)
        for word in segment.words:
            _check_times(word.phones, "phone", result.duration)
    return result


def _check_length(result: Result, max_audio_seconds: float) -> None:
    """Breaking subtitles takes time in proportion to the text, and cannot be stopped."""
    limit = max_audio_seconds * _MOST_CHARACTERS_PER_SECOND
    if sum(len(segment.text) for segment in result.segments) > limit:
        raise LimitError(f"the result's text is longer than the limit of {limit:.0f} characters")


def _check_times(items: Sequence[Segment | Word | Phone], kind: str, duration: float) -> None:
    earliest = 0.0
    for item in items:
        if not earliest <= item.start <= item.end <= duration:
            raise InputError(
                f"the {kind} {item.text[:20]!r}, from {item.start:g} to {item.end:g} s, "
                f"is out of order or outside the recording's {duration:g} s"
            )
        earliest = item.start
