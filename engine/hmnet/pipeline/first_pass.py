"""The one place where the scorer meets the search. Files, streams, spans and alignment all go through it."""

from collections.abc import Iterator, Sequence

import numpy as np

from hmnet._util.arrays import Floats
from hmnet._util.blas import one_thread
from hmnet.audio.files import Recording
from hmnet.lm.transcript import Transcript
from hmnet.model.model import Model
from hmnet.options import Options
from hmnet.pipeline.blocks import Block, FeatureBlocks
from hmnet.pipeline.steps import Step
from hmnet.pipeline.task import Task
from hmnet.pipeline.tone_mask import ToneMask
from hmnet.search.decoder import Decoder
from hmnet.search.lattice import Lattice

_CHECKPOINT_SECONDS = 0.32  # if the scorer's blocks are long enough to hide a pause


class FirstPass:
    """Scores blocks of features and searches them, one segment after another."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.decoder = _decoder_for(task)
        frame_rate = task.model.frame_rate
        block_frames = task.scorer.block // task.scorer.stride
        self.checkpoint_frames = block_frames if block_frames < frame_rate else round(_CHECKPOINT_SECONDS * frame_rate)
        self.segment_scores: list[Floats] = []  # of the open segment, if the model has a second pass
        self.begin_run()

    def begin_run(self, first_block: int = 0, left_context: Sequence[Block] = ()) -> None:
        """Expect this block of a run next. `left_context` is the blocks before it, which only the scorer takes."""
        scorer = self.task.scorer
        self.first_frame = (first_block - len(left_context)) * scorer.block // scorer.stride  # of the open segment
        self._score_stream = scorer.start(self.first_frame)
        self._tone_mask = ToneMask(self.task)
        for block in left_context:
            self.first_frame += len(self._score(block, []))

    def score(self, block: Block) -> list[Step]:
        """Cut a block's scores at checkpoints: fixed frames at which a caller may trace back, or end the segment."""
        scores = self._score(block, self.decoder.voices)
        provisional = self._tone_mask.apply(self._score_stream.provisional_scores)
        size = self.checkpoint_frames
        steps = [Step(scores[start : start + size], provisional) for start in range(0, len(scores), size)]
        if block.ends_run:
            last_scores = steps.pop().scores if steps else scores
            steps.append(Step(last_scores, ends_at_checkpoint=False))
        return steps

    def advance(self, step: Step) -> None:
        if not len(step.scores):
            return
        scores = self.state_scores(step.scores)
        self.decoder.advance(scores)
        if self.task.model.whisper:
            self.segment_scores.append(scores)

    def state_scores(self, scores: Floats) -> Floats:
        """Take the columns of the present language from the scorer's outputs."""
        return np.ascontiguousarray(scores[:, self.task.model.state_columns])

    def _score(self, block: Block, voices: Sequence[int]) -> Floats:
        with one_thread:
            scores = self._score_stream.score(block.features, voices, last=block.ends_run)
        self._tone_mask.extend(block.tones)
        scores = self._tone_mask.apply(scores)
        self._tone_mask.advance(len(scores))
        return scores

    def begin_segment(self, task: Task) -> None:
        """Start afresh at the present frame, perhaps with other options."""
        self.first_frame += self.decoder.frame
        self.segment_scores = []
        if task is self.task:
            self.decoder.restart()
            return
        if task.scorer.memory == 0:  # it may hold other voice sets, and has no context to lose
            self._score_stream = task.scorer.start(self.first_frame)
        self.task = task
        self.decoder = _decoder_for(task)

    def search_whole(self, blocks: Iterator[Block]) -> Iterator[None]:
        """Take all the blocks as one segment. Yield now and then, so that a caller can stop."""
        for block in blocks:
            for step in self.score(block):
                self.advance(step)
                yield


def search_samples(task: Task, samples: Floats, sample_rate: int) -> Lattice:
    """Search a short recording as one segment, as training does."""
    first_pass = FirstPass(task)
    blocks = FeatureBlocks(task, sample_rate).read(Recording(sample_rate, iter([samples])))
    for _ in first_pass.search_whole(blocks):
        pass
    return first_pass.decoder.finish()


def search_transcript(model: Model, transcript: Transcript, samples: Floats, sample_rate: int) -> Lattice:
    options = Options(unit=next(iter(model.card.units)), voice=model.card.voices[0])
    return search_samples(Task(model, options, transcript), samples, sample_rate)


def search_scores(task: Task, scores: Sequence[Floats], voice: str) -> Lattice:
    """Search a segment's scores again under another language model, in the voice set that won the first time."""
    decoder = _decoder_for(task, [task.model.card.voices.index(voice)])
    for block in scores:
        decoder.advance(block)
    return decoder.finish()


def _decoder_for(task: Task, voices: Sequence[int] = ()) -> Decoder:
    settings = task.search_settings
    return Decoder(task.model.graph(settings.lm_weight), task.language_model, settings, voices or task.voices)
