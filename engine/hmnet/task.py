"""What one request asks of a model, and how its lattices become segments."""

import math
import weakref
from collections.abc import Callable, Sequence
from itertools import islice

from hmnet.custom import acoustics_for, language_for
from hmnet.effort import TRADES
from hmnet.language.language import Language
from hmnet.language.reader import Verbatim
from hmnet.model.model import Model
from hmnet.options import Options
from hmnet.results import Alternative, Phone, Segment, Word
from hmnet.search.confidence import confidence, evidence, misfit
from hmnet.search.decoder import Decoder
from hmnet.search.lattice import NO_WORD, Lattice, Step
from hmnet.search.slf import write_slf
from hmnet.search.workspace import PHONE
from hmnet.writing import Writing

Clock = Callable[[int], float]  # from a frame of the segment to seconds of the input
_CLOSED_BEAM = 50


class Task:
    def __init__(self, model: Model, options: Options, language: Language | None = None) -> None:
        self.model, self.options = model, options
        self.decoding = model.decoding(options.unit)
        self.language = language or language_for(model, options)
        self.writing = Verbatim() if self.language.closed else model.writing if options.unit == "words" else Writing()
        self.front_end, self.scorer, voices = acoustics_for(model, options)
        self._label_phones = model.writing.ipa if options.phone_labels == "ipa" else list
        self._label_phones(())  # refuses now what it would refuse later
        search = TRADES[options.effort].apply(self.decoding.search)
        if self.language.closed:  # few paths compete, and the right one must not be lost to a misread word
            search = search.model_copy(update={"beam": _CLOSED_BEAM, "word_beam": _CLOSED_BEAM, "word_cost": 0})
        if options.grammar is not None:
            search = search.model_copy(
                update={
                    "duration_weight": search.grammar_duration_weight,
                    "worst_pause": model.card.noise_cost / model.frame_rate,
                }
            )
        self.decoder = Decoder(model.graph(search.lm_weight), self.language, search, voices)
        if options.grammar is not None:
            weakref.finalize(self, self.language.release)

    def text(self, labels: Sequence[int]) -> str:
        terms = [self.language.entry(label).term for label in labels]
        if self.options.unit == "phones":
            return " ".join(self._label_phones([term.text for term in terms]))
        return self.writing.text_of(terms)

    def word_texts(self, labels: Sequence[int]) -> list[str]:
        groups = self.writing.group([self.language.entry(label).term for label in labels])
        return [group.text for group in groups if not group.filler]

    def stable_text(self, labels: Sequence[int]) -> str:
        if self.options.unit == "phones":
            return self.text(labels).rpartition(" ")[0]  # the last symbol may depend on the next phone
        return self.text(labels[: self.writing.settled([self.language.entry(label).term for label in labels])])

    def segment(self, number: int, lattice: Lattice, clock: Clock) -> Segment:
        path = lattice.best_path()
        steps = [step for step in path if step.label != NO_WORD]
        if self.language.closed and self._is_outside(lattice, path):
            first, last = (steps[0].frames[0], steps[-1].frames[-1]) if steps else (0, lattice.frames)
            return Segment(number, "", clock(first), clock(last), 0.0, self.voice(lattice), rejected=True)
        words = self.words(steps, lattice.word_posteriors(steps), clock)
        text = self._sentence([step.label for step in steps])
        start, end = (words[0].start, words[-1].end) if words else (clock(0), clock(lattice.frames))
        certainty = round(sum(word.confidence for word in words) / len(words), 3) if words else 0.0
        segment = Segment(number, text, start, end, certainty, self.voice(lattice), words=words)
        segment.rule, segment.tags = self.language.meaning([step.label for step in steps])
        if self.options.n_best > 1:
            segment.alternatives = self._alternatives(lattice, segment)
        if self.options.lattice:
            segment.lattice = write_slf(lattice, str(number), self._term_text, clock, self.decoding.search)
        return segment

    def words(self, steps: Sequence[Step], posteriors: Sequence[float], clock: Clock) -> list[Word]:
        entries = [self.language.entry(step.label) for step in steps]
        symbols = iter(self._label_phones([phone for entry in entries for phone in entry.phones]))
        phones = [
            [
                Phone(next(symbols), clock(start), clock(stop))
                for start, stop in zip(s.frames, s.frames[1:], strict=False)
            ]
            for s in steps
        ]
        certainties = [
            confidence(self.decoding.confidence, evidence(*pair)) for pair in zip(steps, posteriors, strict=True)
        ]
        words = []
        for text, part, filler in self.writing.group([entry.term for entry in entries]):
            heard = [phone for group in phones[part] for phone in group]
            reading = "".join(entry.term.reading for entry in entries[part])
            text = heard[0].text if self.options.unit == "phones" else text
            words.append(
                Word(text, reading, heard[0].start, heard[-1].end, round(min(certainties[part]), 3), heard, filler)
            )
        return words

    def voice(self, lattice: Lattice) -> str:
        marks = lattice.marks[lattice.best_marks]
        paths = marks["label"][marks["kind"] == PHONE]
        return self.model.card.voices[
            paths[0] // self.decoder.graph.paths_per_voice if len(paths) else self.decoder.voices[0]
        ]

    def _is_outside(self, lattice: Lattice, path: Sequence[Step]) -> bool:
        """Tell whether there was speech, and it was no sentence of the grammar."""
        card = self.model.card
        if all(step.label == NO_WORD for step in path):
            return sum(lattice.forgiven) > card.noise_cost / 2
        return not lattice.complete or misfit(path) > card.misfit_limit

    def _term_text(self, label: int) -> str:
        return self.language.entry(label).term.text.strip()

    def _sentence(self, labels: Sequence[int]) -> str:
        text = self.text(labels)
        return text if self.language.closed else text + self.writing.full_stop(text)

    def _alternatives(self, lattice: Lattice, best: Segment) -> list[Alternative]:
        """Rivals share what the best text leaves of the confidence, in proportion to their probabilities."""
        rivals = ((text, cost) for text, cost in lattice.sentences(self._sentence) if text != best.text)
        found = list(islice(rivals, self.options.n_best - 1))
        odds = [math.exp(found[0][1] - cost) for _, cost in found]
        share = min(1 - best.confidence, best.confidence) / (sum(odds) or 1)
        return [Alternative(text, round(share * odd, 4)) for (text, _), odd in zip(found, odds, strict=True)]
