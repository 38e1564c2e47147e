"""Results as HTTP responses: in a file format, as JSON of any size, or line by line."""

import asyncio
from collections.abc import AsyncIterator, Callable
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO

from fastapi import Request
from starlette.responses import Response, StreamingResponse

from hmnet.errors import HmnetError
from hmnet.formats import WRITERS, Format, RecordingInfo, to_json
from hmnet.pipeline.recordings import result_without_segments
from hmnet.results import Done, Final, Result
from hmnet.text.joining import Passage
from hmnet_server.errors import MismatchError
from hmnet_server.rest.jobs import Job
from hmnet_server.rest.uploads import IN_MEMORY_BYTES
from hmnet_server.service import Service

_CHUNK_BYTES = 1 << 16
_SHORT_SECONDS = 30  # a result this short is written in less time than handing it to a worker would take
_NO_SEGMENTS = '"segments":[]'


async def formatted_response(
    service: Service, result: Result, form: Format, recording: RecordingInfo, *, from_client: bool = False
) -> Response:
    """The duration of a result that is `from_client` says nothing about its size."""
    writer = WRITERS[form]
    if result.mismatch and not writer.carries_mismatch:
        raise MismatchError("the text does not fit the audio; format=json gives the alignment all the same")
    write = partial(writer.write, result, recording)
    if result.duration <= _SHORT_SECONDS and not from_client:
        text = write()
    else:
        text = await asyncio.get_running_loop().run_in_executor(service.workers.setup, write)
    return Response(text, media_type=writer.media_type)


async def json_response(job: Job) -> Response:
    """The segments wait in a temporary file, so that memory does not grow with the recording."""
    spool = job.upload.cleanup.enter_context(SpooledTemporaryFile(IN_MEMORY_BYTES))  # noqa: SIM115
    result = await _spool_segments(job, spool)
    before, _, after = to_json(result).partition(_NO_SEGMENTS)
    head = (before + '"segments":[').encode()
    tail = ("]" + after).encode()
    size = spool.tell()
    spool.seek(0)
    if size < IN_MEMORY_BYTES:
        return Response(head + spool.read() + tail, media_type="application/json")

    async def body() -> AsyncIterator[bytes]:
        yield head
        while chunk := spool.read(_CHUNK_BYTES):
            yield chunk
        yield tail

    return StreamingResponse(body(), media_type="application/json")


async def _spool_segments(job: Job, spool: IO[bytes]) -> Result:
    """Write the segments with commas between them, and return the rest of the result."""
    passages: list[Passage] = []
    done = Done(0)
    async for events in job.events():
        for event in events:
            if isinstance(event, Final):
                if passages:
                    spool.write(b",")
                spool.write(to_json(event.segment).encode())
                passages.append(Passage.of(event.segment))
            elif isinstance(event, Done):
                done = event
    return result_without_segments(job.model, job.options, passages, done)


async def line_by_line_response(
    request: Request,
    service: Service,
    lines: AsyncIterator[str],
    error_line: Callable[[Exception], str],
    media_type: str,
) -> StreamingResponse:
    """Send lines as they come. An error before the first has its usual status; a later one becomes the last line."""
    first = await anext(lines)

    async def body() -> AsyncIterator[str]:
        yield first
        try:
            async for text in lines:
                yield text
        except HmnetError as error:
            service.note_error(request, error)
            yield error_line(error)

    headers = {"X-Accel-Buffering": "no", "Cache-Control": "no-store"}
    return StreamingResponse(body(), media_type=media_type, headers=headers)
