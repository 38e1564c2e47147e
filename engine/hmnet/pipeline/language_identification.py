"""Deciding which language's search gets each stretch of speech.

The network gives each frame a posterior for each language. Their sums are counted in seconds of speech. After every
pause the languages compete afresh, and the scores wait here until all but one have fallen out of the beam.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Flags, Floats
from hmnet.acoustic.neural.languages import OTHER_LANGUAGE, SharedOutputs
from hmnet.model.model import Model
from hmnet.pipeline.steps import Step

# Pauses, in seconds.
_PHRASE_PAUSE = 0.2  # the languages compete afresh after this
_TURN_PAUSE = 0.45  # another person may speak after this, so a competition does not last beyond it
_LEAD_IN = 0.15  # what a new language's segment gets of the pause before it

# Seconds of speech.
_BEAM = 0.4
_LONGEST_WAIT = 4.0
# The start that the present language has. It is large within a sentence, which may hold foreign words.
_START_AFTER_TURN_PAUSE = 0.15
_START_AFTER_PHRASE_PAUSE = 0.6
_START_WITHOUT_PAUSE = 1.2
_FIRST_LANGUAGE_START = 0.2
# To lose speech is worse than to write nonsense, so what would be rejected starts behind.
_TRAINED_LANGUAGE_HANDICAP = 0.3  # a language of the network that the model lacks
_OTHER_LANGUAGE_HANDICAP = 0.9
# Training has few real voices in other languages, so the network gives new ones too small a posterior.
_OTHER_LANGUAGE_WEIGHT = 3


class Decided(NamedTuple):
    """A step, and the language to search it in."""

    step: Step
    language: str


class LanguageIdentifier:
    """Takes steps in order, and gives them back in order once their language is settled."""

    def __init__(self, outputs: SharedOutputs, languages: Sequence[str], frame_rate: float) -> None:
        """`languages` are the model's. The network's other classes all count as `und`."""
        self._outputs = outputs
        self._frame_seconds = 1 / frame_rate
        self._classes = [name if name in languages else OTHER_LANGUAGE for name in outputs.classes]
        self._handicaps = np.array(
            [0.0 if name in languages else _TRAINED_LANGUAGE_HANDICAP for name in outputs.classes]
        )
        self._handicaps[-1] = _OTHER_LANGUAGE_HANDICAP
        self._first = outputs.classes.index(languages[0])
        self._present = self._first  # the number of the class
        self._pause = _TURN_PAUSE  # so far; it is not counted beyond that
        self.waiting: list[Step] = []
        self._begin_competition(0, _TURN_PAUSE)

    @property
    def present_language_leads(self) -> bool:
        return self._leader() == self._present

    @property
    def state(self) -> Hashable:
        """Two identifiers in the same state decide alike from then on."""
        competition = (self._onset, self._pause_before, *self._seconds.tolist()) if self.waiting else ()
        return self._present, self._pause, len(self.waiting), competition

    def push(self, step: Step) -> list[Decided]:
        posteriors = self._posteriors(step.scores)
        onset, pause_before = self._follow_pauses(posteriors)
        decided = []
        if self.waiting and (pause_before >= _TURN_PAUSE or (pause_before and not self._pause_before)):
            self._count(posteriors[:onset])
            decided = self._settle(self._leader())
        if not self.waiting:
            self._begin_competition(onset, pause_before)
            posteriors = posteriors[onset:]
        self.waiting.append(step)
        self._count(posteriors)

        if not step.ends_at_checkpoint:  # the run has ended
            self._pause = _TURN_PAUSE
        if self._turn_has_ended(step) or self._seconds.sum() > _LONGEST_WAIT or self._one_is_left():
            decided += self._settle(self._leader())
        return decided

    def _count(self, posteriors: Floats) -> None:
        seconds = posteriors.sum(axis=0) * self._frame_seconds
        seconds[-1] *= _OTHER_LANGUAGE_WEIGHT
        self._seconds += seconds

    def _leader(self) -> int:
        rival, lead = self._rival()
        return rival if lead > 0 else self._present

    def _one_is_left(self) -> bool:
        """After a pause, the present language must earn the beam's width too, without its start."""
        _, rival_lead = self._rival()
        own_lead = self._seconds[self._present] - np.delete(self._seconds, self._present).max()
        return bool(rival_lead > _BEAM or own_lead >= (_BEAM if self._pause_before else 0))

    def _posteriors(self, scores: Floats) -> Floats:
        """Return (frames, classes)."""
        if not len(scores):
            return np.empty((0, len(self._classes)), np.float32)
        return self._outputs.class_posteriors(scores)

    def _follow_pauses(self, posteriors: Floats) -> tuple[int, float]:
        """Return the last frame at which speech follows a pause, and that pause; or zeros."""
        onset = 0
        pause_before = 0.0
        for frame, is_speech in enumerate(_is_speech(posteriors).tolist()):
            if is_speech and self._pause >= _PHRASE_PAUSE:
                onset = frame
                pause_before = self._pause
            self._pause = 0 if is_speech else min(self._pause + self._frame_seconds, _TURN_PAUSE)
        return onset, pause_before

    def _begin_competition(self, onset: int, pause_before: float) -> None:
        self._onset = onset  # in the first of the waiting steps
        self._pause_before = pause_before
        self._seconds = np.zeros(len(self._classes))

    def _rival(self) -> tuple[int, float]:
        """Return the best of the other classes, and its lead over the present one."""
        totals = self._seconds - self._handicaps
        totals[self._present] = self._seconds[self._present] + _start_after(self._pause_before)
        totals[self._first] += _FIRST_LANGUAGE_START
        leads = totals - totals[self._present]
        leads[self._present] = -np.inf
        return int(leads.argmax()), float(leads.max())

    def _turn_has_ended(self, step: Step) -> bool:
        pause = self._pause
        if pause and not _is_speech(self._posteriors(step.provisional_scores)).any():
            pause += len(step.provisional_scores) * self._frame_seconds
        return pause >= _TURN_PAUSE

    def _settle(self, winner: int) -> list[Decided]:
        steps = self.waiting
        self.waiting = []
        decided = []
        if winner != self._present:
            lead_in = round(min(_LEAD_IN, self._pause_before / 2) / self._frame_seconds)
            before, steps[0] = steps[0].split(max(self._onset - lead_in, 0))
            decided.append(Decided(before, self._classes[self._present]))
            self._present = winner
        return decided + [Decided(step, self._classes[winner]) for step in steps]


def identifier_for(model: Model) -> LanguageIdentifier | None:
    """Only a network that several languages share can tell them apart."""
    outputs = model.card.shared_outputs
    return LanguageIdentifier(outputs, model.card.languages, model.frame_rate) if outputs else None


def _is_speech(posteriors: Floats) -> Flags:
    return np.asarray(posteriors.sum(axis=1) > 0.5)


def _start_after(pause: float) -> float:
    if pause >= _TURN_PAUSE:
        return _START_AFTER_TURN_PAUSE
    return _START_AFTER_PHRASE_PAUSE if pause >= _PHRASE_PAUSE else _START_WITHOUT_PAUSE
