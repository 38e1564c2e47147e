"""Recognition as a stream. How the audio is divided cannot change the words."""

from collections.abc import Callable, Iterator
from typing import Any

from numpy.typing import ArrayLike

from hmnet.audio.pcm import Encoding, PcmDecoder, as_samples
from hmnet.errors import InputError
from hmnet.model.model import Model
from hmnet.options import Options, refuse_file_names
from hmnet.pipeline.blocks import Block, FeatureBlocks
from hmnet.pipeline.finished import FinishedSegment
from hmnet.pipeline.segmenter import Segmenter
from hmnet.pipeline.stages.chain import final_result, needs_audio, run_stages
from hmnet.pipeline.task import Task
from hmnet.results import Done, Event, Final, Partial

# Takes each finished segment with its audio, and returns any events that should follow its final.
Reviser = Callable[[FinishedSegment], list[Event]]


class Stream:
    """Takes audio in pieces and returns events. Use it from one thread at a time."""

    def __init__(
        self,
        model: Model,
        options: Options,
        sample_rate: int,
        encoding: Encoding = "pcm16",
        *,
        revise: Reviser | None = None,
    ) -> None:
        task = Task(model, options)
        self._pcm = PcmDecoder(encoding)
        self._blocks = FeatureBlocks(task, sample_rate, keep_audio=needs_audio(model) or revise is not None)
        self._segmenter = Segmenter(task, self._blocks, partials=True)
        self._revise = revise
        self._finished = False

    @property
    def duration(self) -> float:
        """Seconds of audio received."""
        return self._blocks.duration

    @property
    def bytes_wanted(self) -> int:
        """Feeding fewer bytes than this gives no event, so a caller may as well gather them first."""
        return (self._blocks.samples_wanted - 1) * self._pcm.sample_size

    @property
    def in_speech(self) -> bool:
        """Whether a segment is open."""
        return self._segmenter.in_speech

    def partial_words(self) -> list[str]:
        task = self._segmenter.first_pass.task
        terms = [task.language_model.entry(label).term for label in self._segmenter.labels]
        return [group.text for group in task.writing.group(terms) if not group.filler]

    def feed(self, audio: ArrayLike | bytes) -> list[Event]:
        """Take samples, or bytes in the stream's encoding."""
        if isinstance(audio, bytes | bytearray | memoryview):
            audio = self._pcm.decode(bytes(audio))
        return self._decode(self._blocks.push(as_samples(audio)))

    def flush(self) -> list[Event]:
        """End the segment with the audio received so far. The stream goes on."""
        events = self._decode(self._blocks.end_run())
        self._blocks.begin_run()
        self._segmenter.first_pass.begin_run()
        return events

    def finish(self) -> list[Event]:
        events = [*self.flush(), Done(self.duration)]
        self._finished = True
        return events

    def configure(self, **options: Any) -> None:
        """Change options from the next segment on, or at once if nobody has spoken in this one."""
        refuse_file_names(options)
        self.change_options(options)

    def change_options(self, options: dict[str, Any]) -> None:
        """As `configure`, for a server, which must not tell its clients what files exist."""
        task = self._segmenter.next_task
        changed = task.options.changed(**options)
        if changed.profile != task.options.profile or changed.effort != task.options.effort:
            raise InputError("a stream keeps the profile and the effort that it started with")
        self._segmenter.next_task = Task(task.model, changed)
        if not self.in_speech:
            self._segmenter.begin_segment()

    def _decode(self, blocks: Iterator[Block]) -> list[Event]:
        if self._finished:
            raise InputError("the stream has finished")
        events: list[Event] = []
        for block in blocks:
            for output in self._segmenter.decode(block):
                events += [output] if isinstance(output, Partial) else self._final_events(output)
            self._blocks.discard_audio(before_frame=self._segmenter.first_pass.first_frame)
        return events

    def _final_events(self, segment: FinishedSegment) -> list[Event]:
        segment = run_stages(segment.with_audio(self._blocks.audio))
        final = Final(final_result(segment))
        return [final, *self._revise(segment)] if self._revise else [final]
