"""Recognition as a stream. Every decision is tied to a frame number, so chunking and load cannot change the words."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmnet.arrays import Floats
from hmnet.audio.pcm import Encoding, PcmDecoder, as_samples
from hmnet.blas import one_thread
from hmnet.errors import InputError
from hmnet.listener import Listener
from hmnet.model.model import Model
from hmnet.options import Options
from hmnet.results import Done, Event, Final, Partial
from hmnet.revision import Excerpt, Tape
from hmnet.task import Task

_PIECE = 1 << 17  # samples worked on at once
_REVIEW_SECONDS = 0.32  # between looks at the search, if the scorer's blocks are long enough to hide a pause
_IDLE_RESTART = 5.0  # seconds of pause with no words, after which the voice sets compete afresh
_NOTHING = np.empty(0, np.float32)


class Stream:
    """Use it from one thread at a time."""

    def __init__(
        self,
        model: Model,
        options: Options,
        sample_rate: int,
        encoding: Encoding = "pcm16",
        *,
        partials: bool = True,
        revise: Callable[[Excerpt], list[Event]] | None = None,
    ) -> None:
        """`revise` is given the audio of each finished segment, and returns any events that should follow its final."""
        self._model, self._partials, self._revise = model, partials, revise
        self._task = self._next_task = Task(model, options)
        self._pcm, self._listener, self._tape = (
            PcmDecoder(encoding),
            Listener(self._task, sample_rate),
            Tape(sample_rate),
        )
        self._scores = self._task.scorer.start()
        block = self._task.scorer.block // self._task.scorer.stride
        self._review_frames = block if block < model.frame_rate else round(_REVIEW_SECONDS * model.frame_rate)
        self._segment_id = self._first_frame = 0
        self._partial: Partial | None = None
        self._labels: list[int] = []
        self._announced = self._finished = False
        self._quiet = True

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
        return self._announced or not self._quiet

    def partial_words(self) -> list[str]:
        return self._task.word_texts(self._labels)

    def feed(self, audio: ArrayLike | bytes) -> list[Event]:
        """Take samples, or bytes in the stream's encoding."""
        samples = as_samples(
            self._pcm.decode(bytes(audio)) if isinstance(audio, bytes | bytearray | memoryview) else audio
        )
        return [
            event for start in range(0, len(samples), _PIECE) for event in self._hear(samples[start : start + _PIECE])
        ]

    def flush(self) -> list[Event]:
        """End the segment with the audio received so far. The stream goes on."""
        events = self._hear(_NOTHING, last=True) + self._end_segment()
        self._listener.begin_run()
        self._scores, self._first_frame = self._task.scorer.start(), 0
        return events

    def finish(self) -> list[Event]:
        events = [*self.flush(), Done(self.duration)]
        self._finished = True
        return events

    def configure(self, **options: Any) -> None:
        """Change options from the next segment on, or at once if nobody has spoken in this one."""
        changed = self._next_task.options.changed(**options)
        if (changed.profile, changed.effort) != (self._task.options.profile, self._task.options.effort):
            raise InputError("a stream keeps the profile and the effort that it started with")
        self._next_task = Task(self._model, changed)
        if not self.in_speech:
            self._restart()

    def _hear(self, samples: Floats, *, last: bool = False) -> list[Event]:
        if self._finished:
            raise InputError("the stream has finished")
        events: list[Event] = []
        if self._revise:
            self._tape.record(samples)
        with one_thread:
            for features, ends_run in self._listener.blocks(samples, last=last):
                scores = self._scores.score(features, self._task.decoder.voices, last=ends_run)
                for start in range(0, len(scores), self._review_frames):
                    self._task.decoder.advance(scores[start : start + self._review_frames])
                    if not ends_run or start + self._review_frames < len(scores):
                        events += self._review()
        return events

    def _review(self) -> list[Event]:
        """Settle old words, and end the segment or say how it stands."""
        task, rate = self._task, self._model.frame_rate
        decoder, options = task.decoder, task.options
        commit_before = None if task.language.closed else decoder.frame - round(decoder.settings.commit_after * rate)
        self._labels, settled, pause_frames = decoder.look_back(commit_before)
        length, pause = (decoder.frame + self._review_frames) / rate, pause_frames / rate
        self._quiet = pause_frames > 0 and not self._labels
        # Towards the longest segment, ever shorter pauses will do, so that the cut seldom falls within a word.
        needed = options.endpoint_silence * min(1, 3 * (1 - length / options.max_segment))
        if task.language.closed and pause >= needed and not decoder.may_end():
            needed *= 2  # the speaker has stopped within a sentence of the grammar
        if pause >= (max(needed, min(_IDLE_RESTART, options.max_segment)) if self._quiet else needed):
            return self._end_segment()
        self._announced |= bool(self._labels)
        return self._report(settled) if self._partials and self._announced else []

    def _report(self, settled: int) -> list[Event]:
        task, before = self._task, self._partial
        text, stable = task.text(self._labels), task.stable_text(self._labels[:settled])
        if (text, stable) == ((before.text, before.stable) if before else ("", "")):
            return []
        start = before.start if before else self._clock(task.decoder.speech_start())
        self._partial = Partial(self._segment_id, start, self._clock(task.decoder.frame), text, stable)
        return [self._partial]

    def _end_segment(self) -> list[Event]:
        events: list[Event] = []
        if frames := self._task.decoder.frame:
            segment = self._task.segment(self._segment_id, self._task.decoder.finish(), self._clock)
            if segment.words or segment.rejected or self._announced:
                events.append(Final(segment))
                self._segment_id += 1
                if self._revise:
                    events += self._revise(
                        self._tape.excerpt(segment, self._task.options, self._clock(0), self._clock(frames))
                    )
        self._restart()
        return events

    def _restart(self) -> None:
        self._first_frame += self._task.decoder.frame
        self._tape.erase(self._clock(0))
        self._task.decoder.restart()
        self._task, self._partial, self._labels, self._announced, self._quiet = self._next_task, None, [], False, True

    def _clock(self, frame: int) -> float:
        return self._listener.time_of(self._first_frame + frame)
