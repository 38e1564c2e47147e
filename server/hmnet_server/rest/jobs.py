"""Working through an uploaded recording in slices, so that uploads take turns and stop when their client leaves."""

import time
from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from fastapi import Request
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

from hmnet._util.arrays import Floats
from hmnet.audio.files import Recording, open_audio
from hmnet.errors import BusyError, LimitError
from hmnet.formats.retiming import Subtitles
from hmnet.model.model import Model
from hmnet.options import Options, TextType
from hmnet.pipeline.alignment import Aligner
from hmnet.pipeline.recordings import gather_result, recording_events
from hmnet.pipeline.stages.chain import is_slow
from hmnet.pipeline.task import Task
from hmnet.results import Event, Result
from hmnet_server.options import needs_compiling
from hmnet_server.rest.uploads import Upload
from hmnet_server.service import Service
from hmnet_server.workers import CpuMeter, MeteredPool

Value = TypeVar("Value")
# Yields at least once for each block of the recording, if only an empty list.
Steps = Callable[[Recording], Iterator[list[Value]]]
_SLICE_SECONDS = 0.1
_SLOW_SLICE_SECONDS = 2  # each turn may be a long wait, so a short upload should need few


class AudioChoice(BaseModel):
    """Which of a file's audio to use."""

    channel: int | None = Field(None, ge=0, description="The channel to use, from 0. Otherwise they are mixed.")
    track: int | None = Field(None, ge=0, description="The audio track to use, from 0. Otherwise the file's default.")


class Alignment(NamedTuple):
    """The result of aligning, and the text's cues if it was subtitles."""

    result: Result
    subtitles: Subtitles | None


class _Slice(NamedTuple, Generic[Value]):
    """What one turn on a worker has found."""

    values: list[Value]
    is_last: bool


class Job:
    """One upload with the model and the options that it is to be recognised or aligned with."""

    def __init__(
        self, service: Service, request: Request, upload: Upload, choice: AudioChoice, model: Model, options: Options
    ) -> None:
        self.model = model
        self.options = options
        self._service = service
        self._request = request
        self.upload = upload
        self._choice = choice
        self._meter = CpuMeter()
        self._audio_seconds = 0.0
        self.position = 0.0  # seconds that have been read; with channels apart, of the present one

    async def events(self) -> AsyncGenerator[list[Event], None]:
        """Recognise the recording, yielding the events of each slice."""
        workers = self._service.workers
        task = await self._task()
        spare = MeteredPool(workers.spare, self._meter)
        steps = partial(recording_events, task, jobs=workers.count, pool=spare)
        slices = self._run(steps, slow=is_slow(task))
        self.upload.cleanup.push_async_callback(slices.aclose)  # a response that fails leaves it unfinished
        async for events in slices:
            yield events

    async def recognize(self) -> Result:
        events = [event async for events in self.events() for event in events]
        return gather_result(self.model, self.options, events)

    async def align(self, text: str, text_type: TextType) -> Alignment:
        workers = self._service.workers
        subtitles = await self._meter.run(workers.setup, partial(Subtitles.parse, text))
        transcript = subtitles.transcript if subtitles else text
        make_aligner = partial(Aligner, self.model, transcript, text_type, self.options)
        aligner = await self._meter.run(workers.setup, make_aligner)
        [result] = [result async for results in self._run(aligner.progress) for result in results]
        if subtitles:
            result = await self._meter.run(workers.setup, partial(subtitles.retime, result))
        return Alignment(result, subtitles)

    async def _task(self) -> Task:
        workers = self._service.workers
        pool = workers.setup if needs_compiling(self.options) else workers.batch
        return await self._meter.run(pool, partial(Task, self.model, self.options))

    async def _run(self, steps: Steps[Value], *, slow: bool = False) -> AsyncGenerator[list[Value], None]:
        pool = self._service.workers.pool_for(live=False, slow=slow)
        with closing(self._slices(steps, _SLOW_SLICE_SECONDS if slow else _SLICE_SECONDS)) as slices:
            try:
                while True:
                    piece = await self._meter.run(pool, slices.__next__)
                    yield piece.values
                    if piece.is_last:
                        return
                    if await self._request.is_disconnected():
                        raise ClientDisconnect
                    if self._service.shutdown.overdue:
                        raise BusyError("the server is shutting down")
            finally:
                name = self.model.card.name
                self._service.note_audio(self._request, name, self._audio_seconds, self._meter.cpu_seconds)

    def _slices(self, steps: Steps[Value], seconds: float) -> Generator[_Slice[Value], None, None]:
        upload = self.upload
        choice = self._choice
        values: list[Value] = []
        deadline = time.monotonic() + seconds
        with open_audio(upload.file, name=upload.name, channel=choice.channel, track=choice.track) as recording:
            self._check_length(recording.stated_seconds)
            for found in steps(self._counted(recording)):
                values += found
                if time.monotonic() > deadline:
                    yield _Slice(values, is_last=False)
                    values = []
                    deadline = time.monotonic() + seconds
        yield _Slice(values, is_last=True)

    def _counted(self, recording: Recording) -> Recording:
        """Channels that are recognised apart each count towards the limit."""
        channels = map(self._counted, recording.channels)
        return replace(recording, blocks=self._counted_blocks(recording), channels=channels)

    def _counted_blocks(self, recording: Recording) -> Iterator[Floats]:
        self.position = 0
        for block in recording.blocks:
            seconds = len(block) / recording.sample_rate
            self.position += seconds
            self._audio_seconds += seconds
            self._check_length(self._audio_seconds)
            yield block

    def _check_length(self, seconds: float) -> None:
        limit = self._service.settings.max_audio_seconds
        if seconds > limit:
            raise LimitError(f"{self.upload.name} is longer than the limit of {limit:g} seconds")
