"""A segment as the first pass leaves it: what stages take and return."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

from hmnet._util.arrays import Floats
from hmnet.acoustic.neural.languages import OTHER_LANGUAGE
from hmnet.pipeline.clock import Clock
from hmnet.pipeline.excerpts import AudioBuffer, Excerpt
from hmnet.pipeline.first_pass import FirstPass
from hmnet.pipeline.task import Task
from hmnet.results import Phone, Segment, Word
from hmnet.search.confidence import confidence, evidence
from hmnet.search.lattice import NO_WORD, Lattice, Step
from hmnet.text.terms import Term


class StableWord(NamedTuple):
    """A word that can no longer change. Its times still can, so its punctuation rests on the pause as it was then."""

    term: Term
    pause: float  # seconds before it


class Turn(NamedTuple):
    """One speaker's part of a segment. Times are in seconds."""

    speaker: str
    start: float
    end: float


@dataclass(frozen=True)
class FinishedSegment:
    """A segment's result so far, with the evidence for it."""

    result: Segment
    terms: Sequence[Term]  # what was said; until the written form, `result.words` has one word for each
    task: Task
    lattice: Lattice
    clock: Clock
    audio: Excerpt | None = None  # from the first frame to the last, if a stage needs it
    scores: Sequence[Floats] = ()  # the scorer's, in blocks of (frames, states), if the model has a second pass
    stable_words: Sequence[StableWord] = ()  # those that the first pass made final before the segment ended
    turns: Sequence[Turn] = ()  # on a stream with `speakers`; each gets a final

    @property
    def has_speech(self) -> bool:
        return bool(self.result.words) or self.result.rejected

    def pauses_before_terms(self) -> list[float]:
        """Return the seconds of pause before each term, for a segment that is still in spoken form."""
        words = self.result.words
        pauses = [0.0] if words else []
        pauses += [after.start - before.end for before, after in pairwise(words)]
        stable_count = len(self.stable_words)
        if list(self.terms[:stable_count]) == [word.term for word in self.stable_words]:  # no stage has changed them
            pauses[:stable_count] = [word.pause for word in self.stable_words]
        return pauses

    def with_result(self, **fields: object) -> Self:
        return replace(self, result=replace(self.result, **fields))  # type: ignore[arg-type]

    def in_other_language(self) -> Self:
        """Keep only the times, for speech in a language that the model lacks."""
        rejected = self.with_result(text="", words=[], confidence=0.0, rejected=True, language=OTHER_LANGUAGE)
        return replace(rejected, terms=[])

    def with_audio(self, buffer: AudioBuffer | None) -> Self:
        if buffer is None:
            return self
        return replace(self, audio=buffer.excerpt(self.clock(0), self.clock(self.lattice.frames)))


def finish_segment(first_pass: FirstPass, clock: Clock, segment_id: int) -> FinishedSegment:
    lattice = first_pass.decoder.finish()
    if first_pass.task.rejects(lattice):
        lattice = first_pass.decoder.with_unfloored_cost(lattice)
    voice = first_pass.task.model.card.voices[first_pass.decoder.voice_of(lattice)]
    segment = from_lattice(first_pass.task, lattice, clock, segment_id, voice)
    return replace(segment, scores=first_pass.segment_scores)


def from_lattice(task: Task, lattice: Lattice, clock: Clock, segment_id: int, voice: str) -> FinishedSegment:
    """Take the best path of a lattice as the result, in spoken form."""
    steps = [step for step in lattice.best_path() if step.label != NO_WORD]
    start = clock(steps[0].frames[0] if steps else 0)
    end = clock(steps[-1].frames[-1] if steps else lattice.frames)
    result = Segment(segment_id, "", start, end, 0.0, voice, language=task.model.card.language)
    if task.rejects(lattice):
        result.rejected = not task.is_silence(lattice)
        return FinishedSegment(result, [], task, lattice, clock)

    result.words = spoken_words(task, steps, clock)
    for word, step, posterior in zip(result.words, steps, lattice.word_posteriors(steps), strict=True):
        word.confidence = round(confidence(task.decoding.confidence, evidence(step, posterior)), 3)
    terms = terms_of(task, steps)
    result.text = task.writing.separator.join(word.text for word in result.words if not word.filler)
    result.confidence = mean_confidence(result.words)
    result.rule, result.tags = task.language_model.meaning([step.label for step in steps])
    return FinishedSegment(result, terms, task, lattice, clock)


def terms_of(task: Task, steps: Sequence[Step]) -> list[Term]:
    return [task.language_model.entry(step.label).term for step in steps]


def spoken_words(task: Task, steps: Sequence[Step], clock: Clock) -> list[Word]:
    """Return a word with timed phones for each step of a path. The caller sets their confidence."""
    entries = [task.language_model.entry(step.label) for step in steps]
    symbols = iter(task.label_phones([phone for entry in entries for phone in entry.phones]))
    words = []
    for (term, _), step in zip(entries, steps, strict=True):
        phones = [Phone(next(symbols), start, end) for start, end in pairwise(map(clock, step.frames))]
        text = phones[0].text if task.options.unit == "phones" else term.text
        words.append(Word(text, term.reading, phones[0].start, phones[-1].end, 0.0, phones, term.kind == "filler"))
    return words


def mean_confidence(words: Sequence[Word]) -> float:
    return round(sum(word.confidence for word in words) / len(words), 3) if words else 0.0
