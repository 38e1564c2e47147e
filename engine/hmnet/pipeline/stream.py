"""Recognition as a stream: the first pass, and then the stages of each segment as it ends."""

from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import ArrayLike

from hmnet.audio.pcm import Encoding
from hmnet.errors import InputError
from hmnet.model.model import Model
from hmnet.options import Options, refuse_file_names
from hmnet.pipeline.finished import FinishedSegment
from hmnet.pipeline.segment_stream import SegmentStream
from hmnet.pipeline.stages.chain import final_results, run_stages
from hmnet.results import Done, Event, Final, Partial

# Takes each finished segment with its audio, and returns any events that should follow its final.
Reviser = Callable[[FinishedSegment], Sequence[Event]]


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
        self._segments = SegmentStream(model, options, sample_rate, encoding, keep_audio=revise is not None)
        self._revise = revise
        self._finished = False

    @property
    def duration(self) -> float:
        """Seconds of audio received."""
        return self._segments.duration

    @property
    def in_speech(self) -> bool:
        """Whether a segment is open."""
        return self._segments.in_speech

    def feed(self, audio: ArrayLike | bytes) -> list[Event]:
        """Take samples, or bytes in the stream's encoding."""
        self._require_open()
        return self._events(self._segments.feed(audio))

    def flush(self) -> list[Event]:
        """End the segment with the audio received so far. The stream goes on."""
        self._require_open()
        return self._events(self._segments.flush())

    def finish(self) -> list[Event]:
        events = [*self.flush(), Done(self.duration)]
        self._finished = True
        return events

    def configure(self, **options: Any) -> None:
        """Change options from the next segment on, or at once if nobody has spoken in this one."""
        refuse_file_names(options)
        self._segments.change_options(options)

    def _require_open(self) -> None:
        if self._finished:
            raise InputError("the stream has finished")

    def _events(self, outputs: list[Partial | FinishedSegment]) -> list[Event]:
        events: list[Event] = []
        for output in outputs:
            events += [output] if isinstance(output, Partial) else self._final_events(output)
        return events

    def _final_events(self, segment: FinishedSegment) -> list[Event]:
        segment = run_stages(segment)
        finals: list[Event] = [Final(result) for result in final_results(segment)]
        return [*finals, *self._revise(segment)] if self._revise else finals
