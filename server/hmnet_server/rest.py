"""Recognising and aligning uploaded recordings."""

import json
from collections.abc import AsyncIterator
from functools import partial
from pathlib import PurePath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from hmnet.errors import InputError
from hmnet.formats import WRITERS, Format, RecordingInfo, to_json
from hmnet.model.store import ALIGNING_MODEL
from hmnet.options import Options, PhoneLabels, Settings, TextType, Voice
from hmnet.pipeline.alignment import Aligner
from hmnet.pipeline.recordings import gather_result
from hmnet.recognizer import Recognizer
from hmnet.results import Result
from hmnet_server.batch import Batch, streamed
from hmnet_server.errors import error_body
from hmnet_server.service import TheService
from hmnet_server.spooled_result import json_result
from hmnet_server.uploads import TheUpload, Upload, describe_body

router = APIRouter(prefix="/v1", tags=["recognition"])
NDJSON = "application/x-ndjson"
_ANSWERS: dict[int | str, dict[str, Any]] = {
    200: {"model": Result, "content": {"text/plain": {}, "text/vtt": {}, NDJSON: {}}}
}
_WORDS = {"description": "Lines of word, optional reading and optional boost."}
_PROFILE = {"format": "binary", "description": "A speaker's profile from `hmnet adapt`."}
_FIELDS = {"grammar": {"description": "JSGF, or one phrase on each line."}, "words": _WORDS, "profile": _PROFILE}


class _Source(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str | None = Field(None, description="A name from /v1/models.")
    channel: int | None = Field(None, ge=0, description="The channel to use, from 0. Otherwise they are mixed.")


class RecognizeQuery(_Source, Settings):
    format: Format | Literal["ndjson"] = Field(
        "json", description="`ndjson` sends each segment as soon as it is ready."
    )


class AlignQuery(_Source):
    format: Literal["json", "text", "ctm", "srt", "vtt", "textgrid"] = "json"
    text_type: TextType = "text"
    voice: Voice = "auto"
    phone_labels: PhoneLabels = "atr"


@router.post("/recognize", responses=_ANSWERS, openapi_extra=describe_body(_FIELDS, raw=True))
async def recognize(
    query: Annotated[RecognizeQuery, Query()], request: Request, service: TheService, upload: TheUpload
) -> Response:
    """Transcribe one recording. Silence gives an empty result, not an error."""
    options = _options(query, upload, (), lattice=query.lattice or query.format == "slf")
    recognizer = await service.registry.get(query.model)
    batch = Batch(service, request, upload, recognizer.name, query.channel)
    job = service.workers.recognition(recognizer, options)
    if options.words or options.grammar or options.profile:
        await batch.prepare(partial(recognizer.prepare, options))
    if query.format != "ndjson" and NDJSON not in request.headers.get("accept", ""):
        if query.format == "json":
            return await json_result(batch.run(job), recognizer, options)
        return await _answer(
            batch, gather_result(recognizer.model, options, await batch.gather(job)), query.format, upload, recognizer
        )

    async def lines() -> AsyncIterator[str]:
        async for events in batch.run(job):
            yield "".join(to_json(event) + "\n" for event in events)

    return await streamed(
        request, service, lines(), lambda error: json.dumps({"type": "error"} | error_body(error)) + "\n", NDJSON
    )


@router.post(
    "/align",
    responses=_ANSWERS,
    openapi_extra=describe_body({"text": {}, "words": _WORDS, "profile": _PROFILE}, ("text",)),
)
async def align(
    query: Annotated[AlignQuery, Query()], request: Request, service: TheService, upload: TheUpload
) -> Response:
    """Find when each word and phone of a known text is said."""
    if not (text := upload.text("text")):
        raise InputError("the form needs the transcript in the field `text`")
    options = _options(query, upload, ("text",))
    recognizer = await service.registry.get(query.model or ALIGNING_MODEL)
    batch = Batch(service, request, upload, recognizer.name, query.channel)
    aligner = await batch.prepare(partial(Aligner, recognizer.model, text, query.text_type, options))
    [result] = await batch.gather(aligner.progress)
    return await _answer(batch, result, query.format, upload, recognizer)


def _options(query: BaseModel, upload: Upload, other_fields: tuple[str, ...], **values: Any) -> Options:
    if unknown := set(upload.form) - {"file", *_FIELDS, *other_fields}:
        raise InputError(f"unknown form field `{min(unknown)[:40]}`; settings go in the query string")
    fields = {"grammar": upload.text("grammar"), "words": upload.text("words"), "profile": upload.data("profile")}
    return Options.of(**query.model_dump(include=set(Settings.model_fields)) | fields | values)


async def _answer(batch: Batch, result: Result, form: Format, upload: Upload, recognizer: Recognizer) -> Response:
    writer = WRITERS[form]
    write = partial(writer.write, result, RecordingInfo(PurePath(upload.name).stem, recognizer.model.writing))
    return Response(await batch.prepare(write) if result.duration > 30 else write(), media_type=writer.media_type)
