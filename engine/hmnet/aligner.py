"""Finding when each word and phone of a known text is said."""

import re
from collections.abc import Iterator
from itertools import pairwise

from hmnet.audio.files import Recording
from hmnet.audio.pcm import as_samples
from hmnet.custom import reader_for
from hmnet.errors import InputError, LimitError
from hmnet.language.lexicon import PAUSE, Entry, Term
from hmnet.language.transcript import Transcript
from hmnet.listener import Listener
from hmnet.model.model import Model
from hmnet.options import Options, TextType
from hmnet.results import Result, Segment
from hmnet.search.confidence import goodness, misfit
from hmnet.search.lattice import NO_WORD, Lattice, Step
from hmnet.task import Task
from hmnet.whole import WholeSearch

MAX_CHARACTERS = 500_000
_MARGIN = 1.25  # over the misfit limit, which suits the best of a grammar's sentences; one wrong text fits worse
_LOCAL_MARGIN = 1.5  # one segment of many may fit this much worse than the limit for the whole


class Aligner:
    def __init__(self, model: Model, text: str, text_type: TextType, options: Options) -> None:
        if options.grammar is not None or options.n_best > 1 or options.lattice or options.unit != "words":
            raise InputError("alignment takes no grammar, n_best, lattice or unit")
        if len(text) > MAX_CHARACTERS:
            raise LimitError(f"the text has {len(text)} characters; the limit is {MAX_CHARACTERS}")
        self._model, self._text = model, re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).strip()
        if not (words := self._words(text_type, options)):
            raise InputError("the text has no words to align")
        # A long recording may have several speakers, and a voice set would last to its end.
        voice = "pooled" if options.voice == "auto" and options.profile is None else options.voice
        unit = "words" if "words" in model.card.units else "phones"
        self._task = Task(model, options.changed(voice=voice, unit=unit), Transcript(words, model.card.phones))

    def progress(self, recording: Recording) -> Iterator[list[Result]]:
        """Yield nothing after each block of the recording, so that a caller can stop, and at last the result."""
        search = WholeSearch(self._task, recording.sample_rate)
        for block in recording.blocks:
            search.feed(as_samples(block))
            yield []
        yield [self._result(search.finish(), search.listener)]

    def _result(self, lattice: Lattice, listener: Listener) -> Result:
        model, task = self._model, self._task
        path, limit, voice = lattice.best_path(), model.card.misfit_limit, task.voice(lattice)
        segments, worst = list[Segment](), misfit(path)
        for steps in self._split(path):
            spoken = [step for step in steps if step.label != NO_WORD]
            words = task.words(spoken, [1.0] * len(spoken), listener.time_of)
            for word, step in zip(words, spoken, strict=True):
                ratings = [
                    goodness(cost, p.end - p.start, limit) for p, cost in zip(word.phones, step.costs, strict=True)
                ]
                word.confidence = round(sum(ratings) / len(ratings), 3)
                for phone, rating in zip(word.phones, ratings, strict=True):
                    phone.goodness = round(rating, 3)
            text, certainty = task.text([step.label for step in spoken]), sum(w.confidence for w in words) / len(words)
            segments.append(
                Segment(len(segments), text, words[0].start, words[-1].end, round(certainty, 3), voice, words=words)
            )
            worst = max(worst, misfit(steps) / _LOCAL_MARGIN)
        mismatch = not lattice.complete or worst > _MARGIN * limit
        return Result(self._text, listener.duration, model.card.name, model.card.version, segments, mismatch)

    def _words(self, text_type: TextType, options: Options) -> list[list[Entry]]:
        writing = self._model.writing
        if text_type == "text":
            return reader_for(self._model, options.words).words(self._text)
        if text_type == "phones":
            return [[Entry(Term(f"{phone} "), (phone,))] for phone in self._text.split() if phone != PAUSE]
        if text_type != "kana":
            raise InputError(f"text_type must be text, kana or phones, not {text_type!r}")
        return writing.read_aloud(self._text)

    def _split(self, path: list[Step]) -> Iterator[list[Step]]:
        """Cut the path at long pauses."""
        frames = self._task.options.endpoint_silence * self._model.frame_rate
        cuts = [n for n, step in enumerate(path) if step.label == NO_WORD and step.frames[1] - step.frames[0] >= frames]
        pieces = (path[start:stop] for start, stop in pairwise([0, *cuts, len(path)]))
        return (piece for piece in pieces if any(step.label != NO_WORD for step in piece))
