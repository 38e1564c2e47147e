"""Finding when each word and phone of a known text is said."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import fmean
from typing import get_args

from hmnet.audio.files import Recording
from hmnet.audio.levels import LevelMeter
from hmnet.errors import InputError, LimitError
from hmnet.lm.transcript import Transcript
from hmnet.model.model import Model
from hmnet.options import USUAL_ENDPOINT_SILENCE, Options, TextType
from hmnet.pipeline.blocks import FeatureBlocks
from hmnet.pipeline.clock import Clock
from hmnet.pipeline.customising import reader_for
from hmnet.pipeline.finished import mean_confidence, spoken_words, terms_of
from hmnet.pipeline.first_pass import FirstPass
from hmnet.pipeline.request import Request
from hmnet.pipeline.stages.written_form import written_text, written_words
from hmnet.pipeline.task import Task
from hmnet.results import Result, Segment, Word
from hmnet.search.confidence import goodness
from hmnet.search.lattice import NO_WORD, Step
from hmnet.search.mismatch import FOR_GAUSSIANS, FOR_NETWORKS, is_mismatch
from hmnet.search.rescoring import rescore
from hmnet.text.terms import PAUSE, Entry, Term

MAX_CHARACTERS = 500_000


class Aligner:
    """Forced alignment of one text. Making one checks the text, before any audio is read.

    `leniency` is how many times worse than usual the text may fit, and still be no mismatch.
    """

    def __init__(self, model: Model, text: str, text_type: TextType, options: Options, *, leniency: float = 1) -> None:
        if options.grammar is not None or options.n_best > 1 or options.lattice or options.unit != "words":
            raise InputError("alignment takes no grammar, n_best, lattice or unit")
        if options.speakers:
            raise InputError("alignment does not say who spoke; leave out speakers")
        if len(text) > MAX_CHARACTERS:
            raise LimitError(f"the text has {len(text)} characters; the limit is {MAX_CHARACTERS}")
        self._text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).strip()
        language = Request(model, options).language_of(self._text if text_type == "text" else "")
        self._leniency = leniency
        self._version = model.card.version
        model = model.in_language(language)
        words = _read_words(model, self._text, text_type, options)
        if not words:
            raise InputError("the text has no words to align")

        if options.voice == "auto" and options.profile is None:
            # A long recording may have several speakers, and a voice set would last to its end.
            options = options.changed(voice="pooled")
        if "words" not in model.card.units:
            options = options.changed(unit="phones")
        self._task = Task(model, options, Transcript(words, model.card.phones))

    def align(self, recording: Recording) -> Result:
        *_, [result] = self.progress(recording)
        return result

    def progress(self, recording: Recording) -> Iterator[list[Result]]:
        """Yield an empty list now and then, so that a caller can stop, and at last the result."""
        card = self._task.model.card
        source = FeatureBlocks(self._task, recording.sample_rate)
        first_pass = FirstPass(self._task)
        meter = LevelMeter(recording.sample_rate, self._task.model.frame_rate)
        metered = replace(recording, blocks=meter.watch(recording.blocks))
        for _ in first_pass.search_whole(source.read(metered)):
            yield []

        lattice = rescore(first_pass.decoder.finish(), self._task.search_settings)
        voice = card.voices[first_pass.decoder.voice_of(lattice)]
        pieces = self._split_at_pauses(lattice.best_path())
        segments = [self._segment(number, piece, source.clock(), voice) for number, piece in enumerate(pieces)]
        tolerance = FOR_NETWORKS if card.scorer.kind == "network" else FOR_GAUSSIANS
        threshold = self._leniency * card.rejection_threshold
        mismatch = is_mismatch(lattice, meter.powers, tolerance, threshold, self._task.model.frame_rate)
        skipped = recording.skipped or None
        yield [Result(self._text, source.duration, card.name, self._version, segments, mismatch, skipped=skipped)]

    def _split_at_pauses(self, path: list[Step]) -> list[list[Step]]:
        silence = self._task.options.endpoint_silence or USUAL_ENDPOINT_SILENCE
        long_pause = silence * self._task.model.frame_rate
        cuts = [
            number
            for number, step in enumerate(path)
            if step.label == NO_WORD and step.frames[1] - step.frames[0] >= long_pause
        ]
        pieces = (path[start:stop] for start, stop in pairwise([0, *cuts, len(path)]))
        return [piece for piece in pieces if any(step.label != NO_WORD for step in piece)]

    def _segment(self, segment_id: int, piece: list[Step], clock: Clock, voice: str) -> Segment:
        task = self._task
        steps = [step for step in piece if step.label != NO_WORD]
        terms = terms_of(task, steps)
        words = written_words(task, terms, spoken_words(task, steps, clock))
        for word, step in zip(words, steps, strict=True):
            self._rate(word, step)
        text = written_text(task, terms)
        segment = Segment(segment_id, text, words[0].start, words[-1].end, mean_confidence(words), voice, words=words)
        return replace(segment, language=task.model.card.language)

    def _rate(self, word: Word, step: Step) -> None:
        """Give each phone its goodness, and the word their mean as its confidence."""
        threshold = self._task.model.card.rejection_threshold
        ratings = []
        for phone, cost in zip(word.phones, step.costs, strict=True):
            ratings.append(goodness(cost, phone.end - phone.start, threshold))
            phone.goodness = round(ratings[-1], 3)
        word.confidence = round(fmean(ratings), 3)


def _read_words(model: Model, text: str, text_type: TextType, options: Options) -> list[list[Entry]]:
    """Return the ways to say each word."""
    if text_type not in get_args(TextType):
        raise InputError(f"text_type must be one of {', '.join(get_args(TextType))}, not {text_type!r}")
    if text_type == "text":
        return reader_for(model, options.words).transcript_words(text)
    if text_type == "phones":
        return [[Entry(Term(f"{phone} "), (phone,))] for phone in text.split() if phone != PAUSE]
    return model.writing.read_aloud(text)
