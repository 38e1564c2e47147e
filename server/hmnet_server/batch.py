"""Working through an uploaded recording in slices, so that uploads take turns and stop when their client leaves."""

import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from typing import TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.responses import StreamingResponse

from hmnet._util.arrays import Floats
from hmnet.audio.files import Recording, open_audio
from hmnet.errors import HmnetError, LimitError
from hmnet_server.service import Service
from hmnet_server.uploads import Upload
from hmnet_server.workers import Meter

Value = TypeVar("Value")
# Yields at least once for each block of the recording, if only an empty list.
Job = Callable[[Recording], Iterator[list[Value]]]
_SLICE_SECONDS = 0.1


class Batch:
    def __init__(
        self, service: Service, request: Request, upload: Upload, model: str, channel: int | None = None
    ) -> None:
        self._service, self._request, self._upload, self._model, self._channel = (
            service,
            request,
            upload,
            model,
            channel,
        )
        self._meter, self._seconds = Meter(), 0.0

    async def prepare(self, work: Callable[[], Value]) -> Value:
        """Run what cannot be sliced, such as compiling a grammar."""
        return await self._meter.run(self._service.workers.setup, work)

    async def run(self, job: Job[Value]) -> AsyncGenerator[list[Value], None]:
        with closing(self._slices(job)) as slices:
            try:
                done = False
                while not done:
                    values, done = await self._meter.run(self._service.workers.batch, slices.__next__)
                    yield values
                    if not done and await self._request.is_disconnected():
                        raise ClientDisconnect
            finally:
                self._service.metrics.count_audio(self._model, self._seconds, self._meter.cpu_seconds)
                self._request.state.model, self._request.state.audio_seconds = self._model, round(self._seconds, 2)

    async def gather(self, job: Job[Value]) -> list[Value]:
        return [value async for values in self.run(job) for value in values]

    def _slices(self, job: Job[Value]) -> Generator[tuple[list[Value], bool], None, None]:
        values: list[Value] = []
        deadline = time.monotonic() + _SLICE_SECONDS
        with open_audio(self._upload.file, channel=self._channel, name=self._upload.name) as recording:
            self._check(recording.stated_seconds)
            for found in job(replace(recording, blocks=self._counted(recording))):
                values += found
                if time.monotonic() > deadline:
                    yield values, False
                    values, deadline = [], time.monotonic() + _SLICE_SECONDS
        yield values, True

    def _counted(self, recording: Recording) -> Iterator[Floats]:
        for block in recording.blocks:
            self._seconds += len(block) / recording.sample_rate
            self._check(self._seconds)
            yield block

    def _check(self, seconds: float) -> None:
        if seconds > (limit := self._service.settings.max_audio_seconds):
            raise LimitError(f"{self._upload.name} is longer than the limit of {limit:g} seconds")


async def streamed(
    request: Request, service: Service, lines: AsyncIterator[str], failure: Callable[[Exception], str], media_type: str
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
            yield failure(error)

    headers = {"X-Accel-Buffering": "no", "Cache-Control": "no-store"}
    return StreamingResponse(body(), media_type=media_type, headers=headers)
