"""Recognising a test set and scoring it."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hmnet._util.arrays import Floats
from hmnet.errors import InputError
from hmnet.lm.reader import Reader
from hmnet.options import Options, Unit
from hmnet.pipeline.customising import reader_for
from hmnet.recognizer import Recognizer
from hmnet.results import Result
from hmnet.text import Writing
from hmnet.text.terms import PAUSE
from hmnet_training.corpus.labels import in_own_phones
from hmnet_training.corpus.markers import unusable, without_markers
from hmnet_training.corpus.shards import SAMPLE_RATE, read_samples
from hmnet_training.corpus.utterance import Utterance
from hmnet_training.evaluation.scoring import Errors, count_errors, least_lattice_errors
from hmnet_training.jobs import local_worker_count, total


class Trial(NamedTuple):
    utterance: Utterance
    samples: Floats


class Outcome(NamedTuple):
    utterance: Utterance
    result: Result
    reference: list[str]
    hypothesis: list[str]
    errors: Errors
    lattice_errors: int | None
    cpu_seconds: float


@dataclass(frozen=True)
class Evaluation:
    outcomes: list[Outcome]
    scored_by: str
    skipped: int  # marked as broken, or with words whose phones are not known

    @property
    def model(self) -> str:
        return self.outcomes[0].result.model

    @property
    def errors(self) -> Errors:
        return total(outcome.errors for outcome in self.outcomes)

    @property
    def real_time_factor(self) -> float:
        return sum(o.cpu_seconds for o in self.outcomes) / (sum(o.result.duration for o in self.outcomes) or 1)

    def summary(self) -> dict[str, float]:
        errors = self.errors
        figures = {"error_percent": errors.percent, "accuracy_percent": 100 - errors.edit_percent}
        if self.outcomes[0].lattice_errors is not None:
            least = 100 * sum(outcome.lattice_errors or 0 for outcome in self.outcomes) / max(errors.units, 1)
            figures |= {"lattice_error_percent": least, "lattice_accuracy_percent": 100 - least}
        counts = {"utterances": len(self.outcomes), "skipped": self.skipped, **errors._asdict()}
        return (
            counts
            | {name: round(figure, 2) for name, figure in figures.items()}
            | {"rtf": round(self.real_time_factor, 5)}
        )


class UnscorableError(InputError):
    """There is no reference to score against, as when the phones of a word are not known."""


def load_trial(utterance: Utterance) -> Trial:
    return Trial(utterance, read_samples(utterance))


def reference_units(utterance: Utterance, unit: Unit, writing: Writing, reader: Reader | None = None) -> list[str]:
    """`reader` gives the phones of words that the writing alone cannot."""
    if unit == "words":
        if utterance.phones and not utterance.text:
            raise InputError(f"{utterance.origin}: there is no text to score against; try --unit phones")
        return writing.scoring_units(utterance.text)
    try:
        entries = [] if utterance.phones else writing.read(utterance.text)
        read = [(reader.usual_entry(entry) if reader else entry).phones for entry in entries]
    except InputError:
        read = [()]
    if not all(read):
        raise UnscorableError(f"{utterance.origin}: there are no phones to score against")
    return [phone for phones in (*read, utterance.phones) for phone in phones if phone != PAUSE]


def evaluate(
    recognizer: Recognizer,
    trials: Sequence[Trial | Utterance],
    unit: Unit = "words",
    *,
    lattices: bool = False,
    jobs: int | None = None,
    **options: Any,
) -> Evaluation:
    """Times cover recognition alone: not loading, decoding files or writing lattices out.

    There are `jobs` threads, or as many as the enclosing `workers` allows. A lone recording gets them all.
    """
    jobs = jobs or local_worker_count()
    own_jobs, cpu_time = (jobs, time.process_time) if len(trials) == 1 else (1, time.thread_time)
    model, options = recognizer.model, options | {"sample_rate": SAMPLE_RATE, "unit": unit, "jobs": own_jobs}
    units_of = model.writing.scoring_units if unit == "words" else str.split
    reader = reader_for(model, Options.of(words=options.get("words")).words)

    def score(trial: Trial | Utterance) -> Outcome | None:
        utterance = trial.utterance if isinstance(trial, Trial) else trial
        if unusable(utterance, training=False):
            return None
        utterance = in_own_phones(without_markers(utterance), model.card.language)
        try:
            reference = reference_units(utterance, unit, model.writing, reader)
        except UnscorableError:
            return None
        samples, started = trial.samples if isinstance(trial, Trial) else read_samples(trial), cpu_time()
        result, least = recognizer.recognize(samples, **options), None
        seconds, heard = cpu_time() - started, units_of(result.text)
        if lattices:
            slf = [segment.lattice or "" for segment in recognizer.recognize(samples, lattice=True, **options).segments]
            least = least_lattice_errors(reference, slf, units_of)
        return Outcome(utterance, result, reference, heard, count_errors(reference, heard), least, seconds)

    recognizer.recognize(np.zeros(SAMPLE_RATE // 4), **options)  # loading is not timed
    with ThreadPoolExecutor(jobs) as pool:
        outcomes = [outcome for outcome in pool.map(score, trials) if outcome]
    if not outcomes:
        raise UnscorableError(f"none of the recordings has {unit} to score against")
    scored_by = "phone" if unit == "phones" else "word" if model.writing.separator else "character"
    return Evaluation(outcomes, scored_by, len(trials) - len(outcomes))
