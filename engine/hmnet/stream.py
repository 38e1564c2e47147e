"""Recognition as a stream. How the audio is divided cannot change the words."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmnet.arrays import Floats
from hmnet.audio.pcm import Encoding, PcmDecoder, as_samples, pieces
from hmnet.blas import one_thread
from hmnet.errors import InputError
from hmnet.listener import Listener
from hmnet.model.model import Model
from hmnet.options import Options
from hmnet.results import Done, Event
from hmnet.revision import Excerpt, Tape
from hmnet.segmenter import Segmenter, Sequel
from hmnet.task import Task


class Stream:
    """Use it from one thread at a time."""

    def __init__(
        self,
        model: Model,
        options: Options,
        sample_rate: int,
        encoding: Encoding = "pcm16",
        *,
        revise: Callable[[Excerpt], list[Event]] | None = None,
    ) -> None:
        """`revise` is given the audio of each finished segment, and returns any events that should follow its final."""
        task, tape = Task(model, options), Tape(sample_rate)
        sequel: Sequel | None = (lambda *ended: revise(tape.excerpt(*ended))) if revise else None
        self._pcm, self._listener, self._tape = (
            PcmDecoder(encoding),
            Listener(task, sample_rate),
            tape if revise else None,
        )
        self._segmenter = Segmenter(task, self._listener.time_of, partials=True, sequel=sequel)
        self._finished = False

    @property
    def duration(self) -> float:
        """Seconds of audio received."""
        return self._listener.duration

    @property
    def bytes_wanted(self) -> int:
        """Feeding fewer bytes than this gives no event, so a caller may as well gather them first."""
        return (self._listener.samples_wanted - 1) * self._pcm.sample_size

    @property
    def in_speech(self) -> bool:
        """Whether a segment is open."""
        return self._segmenter.in_speech

    def partial_words(self) -> list[str]:
        return self._segmenter.task.word_texts(self._segmenter.labels)

    def feed(self, audio: ArrayLike | bytes) -> list[Event]:
        """Take samples, or bytes in the stream's encoding."""
        samples = self._pcm.decode(bytes(audio)) if isinstance(audio, bytes | bytearray | memoryview) else audio
        return [event for piece in pieces(as_samples(samples)) for event in self._hear(piece)]

    def flush(self) -> list[Event]:
        """End the segment with the audio received so far. The stream goes on."""
        events = self._hear(np.empty(0, np.float32), last=True)
        self._listener.begin_run()
        self._segmenter.begin_run()
        return events

    def finish(self) -> list[Event]:
        events = [*self.flush(), Done(self.duration)]
        self._finished = True
        return events

    def configure(self, **options: Any) -> None:
        """Change options from the next segment on, or at once if nobody has spoken in this one."""
        task = self._segmenter.next_task
        changed = task.options.changed(**options)
        if (changed.profile, changed.effort) != (task.options.profile, task.options.effort):
            raise InputError("a stream keeps the profile and the effort that it started with")
        self._segmenter.next_task = Task(task.model, changed)
        if not self.in_speech:
            self._segmenter.restart()

    def _hear(self, samples: Floats, *, last: bool = False) -> list[Event]:
        if self._finished:
            raise InputError("the stream has finished")
        if self._tape:
            self._tape.erase(self._listener.time_of(self._segmenter.first_frame))
            self._tape.record(samples)
        with one_thread:
            return [
                event for block in self._listener.blocks(samples, last=last) for event in self._segmenter.hear(*block)
            ]
