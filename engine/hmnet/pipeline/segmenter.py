"""From blocks of features to segments. Every decision is tied to a frame number, so load cannot change the words."""

from collections.abc import Sequence
from dataclasses import replace

from hmnet.pipeline.blocks import Block, FeatureBlocks
from hmnet.pipeline.endpointing import is_endpoint
from hmnet.pipeline.finished import FinishedSegment, StableWord, finish_segment
from hmnet.pipeline.first_pass import FirstPass
from hmnet.pipeline.stages.written_form import stable_text, written_text
from hmnet.pipeline.task import Task
from hmnet.results import Partial
from hmnet.search.decoder import Decoder


class Segmenter:
    """Runs the first pass, and at each checkpoint either ends the segment or, for a stream, says how it stands."""

    def __init__(self, task: Task, blocks: FeatureBlocks, *, partials: bool = False) -> None:
        self.first_pass = FirstPass(task)
        self.next_task = task
        self._blocks = blocks
        self._gives_partials = partials
        self._segment_id = 0
        self._reset()

    @property
    def in_speech(self) -> bool:
        return self._had_words or not self._idle

    def decode(self, block: Block) -> list[Partial | FinishedSegment]:
        outputs: list[Partial | FinishedSegment] = []
        for _ in self.first_pass.search(block):
            outputs += self._checkpoint()
        if block.ends_run:
            outputs += self._end_segment()
        return outputs

    def begin_segment(self) -> None:
        self.first_pass.begin_segment(self.next_task)
        self._reset()

    def _reset(self) -> None:
        self.labels: list[int] = []  # the words of the best path so far
        self._stable_words: list[StableWord] = []
        self._partial: Partial | None = None
        self._had_words = False
        self._idle = True  # the best path is one long pause

    def _checkpoint(self) -> Sequence[Partial | FinishedSegment]:
        decoder = self.first_pass.decoder
        self.labels, stable_count, pause_frames = decoder.partial_traceback(self._commit_frame())
        self._idle = pause_frames > 0 and not self.labels
        self._add_stable_words(stable_count)

        provisional = self.first_pass.provisional_scores
        still_pausing = pause_frames > 0 and len(provisional) > 0 and decoder.is_pause(provisional)
        if still_pausing:
            pause_frames += len(provisional)
        if is_endpoint(self.first_pass, pause_frames, idle=self._idle):
            return self._end_segment()

        if self._gives_partials and len(provisional) and not still_pausing:
            decoder = decoder.advanced_copy(provisional)
            self.labels, _, _ = decoder.partial_traceback(None)
        self._had_words |= bool(self.labels)
        if self._gives_partials and self._had_words:
            return self._partial_if_changed(decoder, stable_count)
        return []

    def _add_stable_words(self, stable_count: int) -> None:
        """Files do this too, so that their punctuation is a stream's."""
        known = len(self._stable_words)
        if stable_count <= known:
            return
        language_model = self.first_pass.task.language_model
        pauses = self._pauses(self.first_pass.decoder)
        for label, pause in zip(self.labels[known:stable_count], pauses[known:], strict=False):
            self._stable_words.append(StableWord(language_model.entry(label).term, pause))

    def _pauses(self, decoder: Decoder) -> list[float]:
        """Return the seconds of pause before each word of the best path."""
        frame_rate = self.first_pass.task.model.frame_rate
        fixed = [word.pause for word in self._stable_words]
        return fixed + [frames / frame_rate for frames in decoder.pauses_before_words()[len(fixed) :]]

    def _commit_frame(self) -> int | None:
        """Return the frame before which the best path's words become final, if any may."""
        decoder = self.first_pass.decoder
        if not decoder.may_commit:
            return None
        return decoder.frame - round(decoder.settings.commit_after * self.first_pass.task.model.frame_rate)

    def _partial_if_changed(self, decoder: Decoder, stable_count: int) -> list[Partial]:
        task = self.first_pass.task
        terms = [task.language_model.entry(label).term for label in self.labels]
        pauses = self._pauses(decoder)
        text = written_text(task, terms, pauses)
        if task.model.second_pass(task.options):  # it may change any word
            stable_count = 0
        stable = stable_text(task, terms[:stable_count], pauses)
        previous = self._partial
        reported = (previous.text, previous.stable) if previous else ("", "")
        if (text, stable) == reported:
            return []
        clock = self._blocks.clock(self.first_pass.first_frame)
        start = previous.start if previous else clock(decoder.speech_start())
        self._partial = Partial(self._segment_id, start, clock(decoder.frame), text, stable)
        return [self._partial]

    def _end_segment(self) -> list[FinishedSegment]:
        finished = []
        if self.first_pass.decoder.frame:
            clock = self._blocks.clock(self.first_pass.first_frame)
            segment = finish_segment(self.first_pass, clock, self._segment_id)
            owes_final = self._had_words and self._gives_partials  # a partial must have its final, even an empty one
            if segment.has_speech or owes_final:
                finished.append(replace(segment, stable_words=self._stable_words))
                self._segment_id += 1
        self.begin_segment()
        return finished
