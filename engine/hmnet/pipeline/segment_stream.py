"""The first pass over a stream. How the audio is divided cannot change the words."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import ArrayLike

from hmnet.audio.pcm import Encoding, PcmDecoder, as_samples
from hmnet.errors import InputError
from hmnet.model.model import Model
from hmnet.options import Options
from hmnet.pipeline.blocks import Block, FeatureBlocks
from hmnet.pipeline.finished import FinishedSegment
from hmnet.pipeline.segmenter import Segmenter
from hmnet.pipeline.stages.chain import needs_audio
from hmnet.pipeline.task import Task
from hmnet.results import Partial


class SegmentStream:
    """Takes audio in pieces, and returns partials and finished segments. The caller runs the stages on those."""

    def __init__(
        self,
        model: Model,
        options: Options,
        sample_rate: int,
        encoding: Encoding = "pcm16",
        *,
        keep_audio: bool = False,
    ) -> None:
        """With `keep_audio`, segments come with their audio even if no stage of the model needs it."""
        if options.speakers == "channels":
            raise InputError("speakers=channels is for files: a stream has one channel. Open a stream for each side")
        task = Task(model, options)
        self._speakers = None
        if options.speakers:
            from hmnet.pipeline.stages.speakers import StreamSpeakers  # other streams start sooner without it

            self._speakers = StreamSpeakers(options)
            keep_audio = True
        self._pcm = PcmDecoder(encoding)
        self._blocks = FeatureBlocks(task, sample_rate, keep_audio=keep_audio or needs_audio(model))
        self._segmenter = Segmenter(task, self._blocks, partials=True)

    @property
    def duration(self) -> float:
        """Seconds of audio received."""
        return self._blocks.duration

    @property
    def bytes_wanted(self) -> int:
        """Feeding fewer bytes than this gives nothing, so a caller may as well gather them first."""
        return (self._blocks.samples_wanted - 1) * self._pcm.sample_size

    @property
    def in_speech(self) -> bool:
        """Whether a segment is open."""
        return self._segmenter.in_speech

    def partial_words(self) -> list[str]:
        task = self._segmenter.first_pass.task
        terms = [task.language_model.entry(label).term for label in self._segmenter.labels]
        return [group.text for group in task.writing.group(terms) if not group.filler]

    def feed(self, audio: ArrayLike | bytes) -> list[Partial | FinishedSegment]:
        """Take samples, or bytes in the stream's encoding."""
        if isinstance(audio, bytes | bytearray | memoryview):
            audio = self._pcm.decode(bytes(audio))
        return self._decode(self._blocks.push(as_samples(audio)))

    def flush(self) -> list[Partial | FinishedSegment]:
        """End the segment with the audio received so far. The stream goes on."""
        outputs = self._decode(self._blocks.end_run())
        self._blocks.begin_run()
        self._segmenter.first_pass.begin_run()
        return outputs

    def change_options(self, options: dict[str, Any]) -> None:
        """Change options from the next segment on, or at once if nobody has spoken in this one."""
        model, present = self._segmenter.next_task.requested
        changed = present.changed(**options)
        if changed.profile != present.profile or changed.effort != present.effort:
            raise InputError("a stream keeps the profile and the effort that it started with")
        if changed.speakers != present.speakers:
            raise InputError("a stream keeps the setting of speakers that it started with")
        self._segmenter.next_task = Task(model, changed)
        if not self.in_speech:
            self._segmenter.begin_segment()

    def _decode(self, blocks: Iterator[Block]) -> list[Partial | FinishedSegment]:
        outputs: list[Partial | FinishedSegment] = []
        for block in blocks:
            for output in self._segmenter.decode(block):
                if isinstance(output, Partial):
                    outputs.append(self._speakers.partial(output) if self._speakers else output)
                else:
                    segment = output.with_audio(self._blocks.audio)
                    outputs.append(self._speakers.finished(segment) if self._speakers else segment)
            self._blocks.discard_audio(before_frame=self._segmenter.first_pass.first_frame)
        return outputs
