"""Recognising a test set and scoring it."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import joblib

from hmnet.arrays import Floats
from hmnet.audio.pcm import Resampler, as_samples
from hmnet.errors import InputError
from hmnet.language.lexicon import PAUSE
from hmnet.options import Unit
from hmnet.recognizer import Recognizer
from hmnet.results import Result
from hmnet.writing import Writing
from hmnet_training.corpus.manifest import Utterance
from hmnet_training.corpus.shards import SAMPLE_RATE
from hmnet_training.evaluation.scoring import Errors, count_errors, least_lattice_errors
from hmnet_training.jobs import total


class Trial(NamedTuple):
    utterance: Utterance
    samples: Floats


class Outcome(NamedTuple):
    utterance: Utterance
    result: Result
    reference: list[str]
    errors: Errors
    lattice_errors: int | None
    cpu_seconds: float


@dataclass(frozen=True)
class Evaluation:
    outcomes: list[Outcome]

    @property
    def errors(self) -> Errors:
        return total(outcome.errors for outcome in self.outcomes)

    @property
    def real_time_factor(self) -> float:
        return sum(o.cpu_seconds for o in self.outcomes) / (sum(o.result.duration for o in self.outcomes) or 1)

    def summary(self) -> dict[str, float]:
        errors = self.errors
        figures = {"error_percent": errors.percent, "accuracy_percent": 100 - errors.percent}
        if self.outcomes[0].lattice_errors is not None:
            least = 100 * sum(outcome.lattice_errors or 0 for outcome in self.outcomes) / max(errors.units, 1)
            figures |= {"lattice_error_percent": least, "lattice_accuracy_percent": 100 - least}
        rounded = {name: round(figure, 2) for name, figure in figures.items()}
        return {"utterances": len(self.outcomes), **errors._asdict(), **rounded, "rtf": round(self.real_time_factor, 5)}


def load_trial(utterance: Utterance) -> Trial:
    samples, rate = utterance.samples()
    return Trial(utterance, Resampler(rate, SAMPLE_RATE).push(as_samples(samples), last=True))


def reference_units(utterance: Utterance, unit: Unit, writing: Writing) -> list[str]:
    if unit == "words":
        if utterance.phones and not utterance.text:
            raise InputError(f"{utterance.origin}: there is no text to score against; try --unit phones")
        return writing.scoring_units(utterance.text)
    read = [entry.phones for entry in writing.read(utterance.text)] if not utterance.phones else [utterance.phones]
    if not all(read):
        raise InputError(f"{utterance.origin}: there are no phones to score against")
    return [phone for phones in read for phone in phones if phone != PAUSE]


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

    There are `jobs` threads, or as many as the enclosing `workers` allows.
    """
    writing = recognizer.model.writing
    units_of = writing.scoring_units if unit == "words" else str.split
    options |= {"sample_rate": SAMPLE_RATE, "unit": unit}

    def score(trial: Trial | Utterance) -> Outcome:
        utterance, samples = trial if isinstance(trial, Trial) else load_trial(trial)
        reference, started = reference_units(utterance, unit, writing), time.thread_time()
        result, least = recognizer.recognize(samples, **options), None
        seconds = time.thread_time() - started
        if lattices:
            slf = [segment.lattice or "" for segment in recognizer.recognize(samples, lattice=True, **options).segments]
            least = least_lattice_errors(reference, slf, units_of)
        return Outcome(utterance, result, reference, count_errors(reference, units_of(result.text)), least, seconds)

    recognizer.warm_up()
    with ThreadPoolExecutor(jobs or joblib.effective_n_jobs(None)) as pool:
        return Evaluation(list(pool.map(score, trials)))
