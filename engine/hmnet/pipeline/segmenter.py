"""From blocks of features to segments. Every decision is tied to a frame number, so load cannot change the words."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from hmnet._util.arrays import Floats
from hmnet.acoustic.neural.languages import OTHER_LANGUAGE
from hmnet.acoustic.scorer import NO_SCORES
from hmnet.pipeline.blocks import Block, FeatureBlocks
from hmnet.pipeline.endpointing import is_endpoint
from hmnet.pipeline.finished import FinishedSegment, StableWord, finish_segment
from hmnet.pipeline.first_pass import FirstPass
from hmnet.pipeline.language_identification import Decided, identifier_for
from hmnet.pipeline.stages.written_form import stable_text, written_text
from hmnet.pipeline.steps import Step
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
        self._identifier = identifier_for(task.requested.model)
        self._language = task.model.card.language  # of the open segment
        self._partial: Partial | None = None  # the last that was given of it
        self._reset()

    @property
    def in_speech(self) -> bool:
        return self._had_words or not self._idle or bool(self._identifier and self._identifier.waiting)

    @property
    def state(self) -> Hashable:
        """Two segmenters that are in the same state after the same block are alike from then on."""
        return self.first_pass.first_frame, self._identifier and self._identifier.state

    def decode(self, block: Block) -> list[Partial | FinishedSegment]:
        outputs: list[Partial | FinishedSegment] = []
        for step, language in self._settled(self.first_pass.score(block)):
            if language != self._language and self.first_pass.task.identifies_language:
                outputs += self._change_language(language)
            self.first_pass.advance(step)
            if step.ends_at_checkpoint:
                outputs += self._checkpoint(step)
        if block.ends_run:
            outputs += self._end_segment()
        return outputs + self._partial_of_waiting_steps()

    def begin_segment(self) -> None:
        if not self.next_task.identifies_language:
            self._language = self.next_task.model.card.language
        self.first_pass.begin_segment(self.next_task.in_language(self._language))
        self._reset()

    @property
    def _model_lacks_language(self) -> bool:
        """A model that states no language has the same code for its own speech."""
        return self._language == OTHER_LANGUAGE and self.first_pass.task.model.card.language != OTHER_LANGUAGE

    def _settled(self, steps: list[Step]) -> Iterator[Decided]:
        identifier = self._identifier
        for step in steps:
            if identifier and (identifier.waiting or self.first_pass.task.identifies_language):
                yield from identifier.push(step)
            else:
                yield Decided(step, self._language)

    def _change_language(self, language: str) -> list[FinishedSegment]:
        """A segment has one language. If it has no words, any partial that it gave belongs to the next."""
        partial = self._partial
        finished = self._finish_segment(owes_final=False)
        self._language = language
        self.begin_segment()
        if partial and not finished:
            self._partial = partial
            self._had_words = True
        return finished

    def _reset(self) -> None:
        self.labels: list[int] = []  # the words of the best path so far
        self._stable_words: list[StableWord] = []
        self._partial = None
        self._had_words = False
        self._idle = True  # the best path is one long pause

    def _checkpoint(self, step: Step) -> Sequence[Partial | FinishedSegment]:
        decoder = self.first_pass.decoder
        self.labels, stable_count, pause_frames = decoder.partial_traceback(self._commit_frame())
        self._idle = pause_frames > 0 and not self.labels
        self._add_stable_words(stable_count)

        provisional = self.first_pass.state_scores(step.provisional_scores)
        still_pausing = pause_frames > 0 and len(provisional) > 0 and decoder.is_pause(provisional)
        if still_pausing:
            pause_frames += len(provisional)
        if is_endpoint(self.first_pass, self.labels, pause_frames):
            return self._end_segment()
        return self._partial_after(NO_SCORES if still_pausing else provisional, stable_count)

    def _partial_of_waiting_steps(self) -> list[Partial]:
        """While languages compete, the text goes on in the present one for as long as that leads."""
        identifier = self._identifier
        if not (self._gives_partials and identifier and identifier.waiting and identifier.present_language_leads):
            return []
        waiting = [*(step.scores for step in identifier.waiting), identifier.waiting[-1].provisional_scores]
        scores = np.concatenate([self.first_pass.state_scores(part) for part in waiting if len(part)])
        return self._partial_after(scores, len(self._stable_words))

    def _partial_after(self, scores: Floats, stable_count: int) -> list[Partial]:
        """A copy of the search runs through scores that are not final."""
        if not self._gives_partials or self._model_lacks_language:
            return []
        decoder = self.first_pass.decoder
        if len(scores):
            decoder = decoder.advanced_copy(scores)
            self.labels, _, _ = decoder.partial_traceback(None)
        self._had_words |= bool(self.labels)
        return self._partial_if_changed(decoder, stable_count) if self._had_words else []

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
        self._partial = Partial(self._segment_id, start, clock(decoder.frame), text, stable, language=self._language)
        return [self._partial]

    def _end_segment(self) -> list[FinishedSegment]:
        finished = self._finish_segment(owes_final=self._had_words)  # a partial must have its final, even an empty one
        self.begin_segment()
        return finished

    def _finish_segment(self, *, owes_final: bool) -> list[FinishedSegment]:
        if not self.first_pass.decoder.frame:
            return []
        clock = self._blocks.clock(self.first_pass.first_frame)
        segment = finish_segment(self.first_pass, clock, self._segment_id)
        if not (segment.has_speech or owes_final):
            return []
        self._segment_id += 1
        if self._model_lacks_language:
            return [segment.in_other_language()]
        return [replace(segment, stable_words=self._stable_words)]
