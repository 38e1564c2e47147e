"""From blocks of features to segments. Every decision is tied to a frame number, so load cannot change the words."""

from collections.abc import Callable, Sequence

from hmnet.acoustic.scorer import NO_GUESSES
from hmnet.arrays import Floats
from hmnet.options import Options
from hmnet.results import Event, Final, Partial, Segment
from hmnet.search.decoder import Decoder
from hmnet.task import Clock, Task

# Given a finished segment, its options and the times between which it was sought; returns events to follow its final.
Sequel = Callable[[Segment, Options, float, float], list[Event]]
_REVIEW_SECONDS = 0.32  # between looks at the search, if the scorer's blocks are long enough to hide a pause
_IDLE_RESTART = 5.0  # seconds of pause with no words, after which the voice sets compete afresh


class Segmenter:
    def __init__(self, task: Task, time_of: Clock, *, partials: bool = False, sequel: Sequel | None = None) -> None:
        self.task = self.next_task = task
        self._time_of, self._partials, self._sequel, self._rate = time_of, partials, sequel, task.model.frame_rate
        block = task.scorer.block // task.scorer.stride
        self._review_frames = block if block < self._rate else round(_REVIEW_SECONDS * self._rate)
        self._segment_id, self.labels = 0, list[int]()
        self._partial: Partial | None = None
        self._announced, self._quiet = False, True
        self.begin_run()

    def begin_run(self, block: int = 0, lead_in: Sequence[Floats] = ()) -> None:
        """Expect this block next. `lead_in` is the blocks before it, which only the scorer hears."""
        scorer = self.task.scorer
        frame = (block - len(lead_in)) * scorer.block // scorer.stride
        self._scores = scorer.start(frame)
        self.first_frame = frame + sum(len(self._scores.score(features, [], last=False)) for features in lead_in)

    @property
    def in_speech(self) -> bool:
        return self._announced or not self._quiet

    def hear(self, features: Floats, ends_run: bool) -> list[Event]:
        events: list[Event] = []
        scores = self._scores.score(features, self.task.decoder.voices, last=ends_run)
        for start in range(0, len(scores), self._review_frames):
            self.task.decoder.advance(scores[start : start + self._review_frames])
            if not ends_run or start + self._review_frames < len(scores):
                events += self._review()
        return events + self._end_segment() if ends_run else events

    def restart(self) -> None:
        self.first_frame += self.task.decoder.frame
        self.task.decoder.restart()
        self.task, self._partial, self.labels, self._announced, self._quiet = self.next_task, None, [], False, True

    def _review(self) -> list[Event]:
        """Settle old words, and end the segment or say how it stands."""
        task, rate = self.task, self._rate
        decoder, options = task.decoder, task.options
        commit_before = decoder.frame - round(decoder.settings.commit_after * rate) if decoder.may_commit else None
        self.labels, settled, pause_frames = decoder.look_back(commit_before)
        self._quiet, guesses = pause_frames > 0 and not self.labels, self._scores.guesses
        if pause_frames and len(guesses) and decoder.is_pause(guesses):
            pause_frames, guesses = pause_frames + len(guesses), NO_GUESSES
        length, pause = (decoder.frame + self._review_frames) / rate, pause_frames / rate
        # Towards the longest segment, ever shorter pauses will do, so that the cut seldom falls within a word.
        needed = options.endpoint_silence * min(1, 3 * (1 - length / options.max_segment))
        if task.language.closed and pause >= needed and not decoder.may_end():
            needed *= 2  # the speaker has stopped within a sentence of the grammar
        if pause >= (max(needed, min(_IDLE_RESTART, options.max_segment)) if self._quiet else needed):
            return self._end_segment()
        if self._partials and len(guesses):
            decoder = decoder.scout(guesses)
            self.labels = decoder.look_back(None)[0]
        self._announced |= bool(self.labels)
        return self._report(decoder, settled) if self._partials and self._announced else []

    def _report(self, decoder: Decoder, settled: int) -> list[Event]:
        task, before = self.task, self._partial
        text, stable = task.text(self.labels), task.stable_text(self.labels[:settled])
        if (text, stable) == ((before.text, before.stable) if before else ("", "")):
            return []
        start = before.start if before else self._clock(decoder.speech_start())
        self._partial = Partial(self._segment_id, start, self._clock(decoder.frame), text, stable)
        return [self._partial]

    def _end_segment(self) -> list[Event]:
        events: list[Event] = []
        if frames := self.task.decoder.frame:
            segment = self.task.segment(self._segment_id, self.task.decoder.finish(), self._clock)
            withdraws = self._announced and self._partials  # a partial must have its final, even an empty one
            if segment.words or segment.rejected or withdraws:
                events.append(Final(segment))
                self._segment_id += 1
                if self._sequel:
                    events += self._sequel(segment, self.task.options, self._clock(0), self._clock(frames))
        self.restart()
        return events

    def _clock(self, frame: int) -> float:
        return self._time_of(self.first_frame + frame)
