"""Recognising a test set and scoring it."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hmnet._util.arrays import Floats
from hmnet.errors import InputError
from hmnet.lm.reader import Reader
from hmnet.options import Options, Unit
from hmnet.pipeline.customising import reader_for
from hmnet.pipeline.request import Request
from hmnet.recognizer import Recognizer
from hmnet.results import Result
from hmnet.text import Writing
from hmnet.text.terms import PAUSE, Phones
from hmnet_training.corpus.labels import in_own_phones
from hmnet_training.corpus.markers import unusable, without_markers
from hmnet_training.corpus.shards import SAMPLE_RATE, read_samples
from hmnet_training.corpus.utterance import Utterance
from hmnet_training.evaluation.punctuation import MarkMatches, count_matches
from hmnet_training.evaluation.scoring import Errors, count_errors, least_lattice_errors
from hmnet_training.evaluation.speakers import turns_of, wrong_speakers
from hmnet_training.jobs import local_worker_count, total


class Trial(NamedTuple):
    """An utterance whose audio is already decoded."""

    utterance: Utterance
    samples: Floats


class Outcome(NamedTuple):
    """How one utterance was recognised."""

    utterance: Utterance
    result: Result
    reference: list[str]
    hypothesis: list[str]
    errors: Errors
    lattice_errors: int | None
    cpu_seconds: float
    punctuation: MarkMatches | None = None  # if the transcript has any
    wrong_speakers: int | None = None  # words, if speakers were asked for and an RTTM file lies beside the recording


@dataclass(frozen=True)
class Evaluation:
    """The outcomes of a test set."""

    outcomes: list[Outcome]
    scored_by: str
    skipped: int  # marked as broken, or with words whose phones are not known
    language: str = "und"  # whose conventions it was scored by

    @property
    def model(self) -> str:
        return self.outcomes[0].result.model

    @property
    def errors(self) -> Errors:
        return total(outcome.errors for outcome in self.outcomes)

    @property
    def real_time_factor(self) -> float:
        cpu_seconds = sum(outcome.cpu_seconds for outcome in self.outcomes)
        duration = sum(outcome.result.duration for outcome in self.outcomes)
        return cpu_seconds / (duration or 1)

    def summary(self) -> dict[str, float]:
        errors = self.errors
        summary: dict[str, float] = {"utterances": len(self.outcomes), "skipped": self.skipped, **errors._asdict()}
        summary["error_percent"] = round(errors.percent, 2)
        summary["accuracy_percent"] = round(100 - errors.edit_percent, 2)
        if self.outcomes[0].lattice_errors is not None:
            least = 100 * sum(outcome.lattice_errors or 0 for outcome in self.outcomes) / max(errors.units, 1)
            summary["lattice_error_percent"] = round(least, 2)
            summary["lattice_accuracy_percent"] = round(100 - least, 2)
        if punctuated := [outcome.punctuation for outcome in self.outcomes if outcome.punctuation]:
            commas = total(matches.commas for matches in punctuated)
            sentence_ends = total(matches.sentence_ends for matches in punctuated)
            summary["punctuation_f1"] = round(total([commas, sentence_ends]).f1, 3)
            summary["sentence_end_f1"] = round(sentence_ends.f1, 3)
            summary["comma_f1"] = round(commas.f1, 3)
        if judged := [outcome for outcome in self.outcomes if outcome.wrong_speakers is not None]:
            words = sum(len(outcome.result.words) for outcome in judged)
            wrong = sum(outcome.wrong_speakers or 0 for outcome in judged)
            summary["speaker_error_percent"] = round(100 * wrong / max(words, 1), 2)
        summary["rtf"] = round(self.real_time_factor, 5)
        return summary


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
    phones = utterance.phones or _phones_of_text(utterance, writing, reader)
    return [phone for phone in phones if phone != PAUSE]


def _phones_of_text(utterance: Utterance, writing: Writing, reader: Reader | None) -> Phones:
    unscorable = UnscorableError(f"{utterance.origin}: there are no phones to score against")
    try:
        entries = writing.read(utterance.text)
        if reader:
            entries = [reader.usual_entry(entry) for entry in entries]
    except InputError:
        raise unscorable from None
    if not all(entry.phones for entry in entries):
        raise unscorable
    return tuple(phone for entry in entries for phone in entry.phones)


def splitter(unit: Unit, writing: Writing) -> Callable[[str], list[str]]:
    """Return what cuts a recognised text into the units that are scored."""
    return writing.scoring_units if unit == "words" else str.split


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
    language = _language_of(trials, Request(recognizer.model, Options.of(language=options.get("language", "auto"))))
    judge = _Judge(recognizer, language, unit, options, lattices=lattices, lone_jobs=jobs if len(trials) == 1 else None)
    judge.recognize(np.zeros(SAMPLE_RATE // 4, np.float32))  # loading is not timed
    with ThreadPoolExecutor(jobs) as pool:
        outcomes = [outcome for outcome in pool.map(judge.outcome_of, trials) if outcome]
    if not outcomes:
        raise UnscorableError(f"none of the recordings has {unit} to score against")
    scored_by = _unit_name(unit, recognizer.model.in_language(language).writing)
    return Evaluation(outcomes, scored_by, len(trials) - len(outcomes), language)


def _language_of(trials: Sequence[Trial | Utterance], request: Request) -> str:
    """Return the language that is asked for, or else that of most of the transcripts."""
    languages = Counter(request.language_of(_utterance_of(trial).text) for trial in trials)
    return max(languages, key=languages.__getitem__, default=request.first_language)


def _utterance_of(trial: Trial | Utterance) -> Utterance:
    return trial.utterance if isinstance(trial, Trial) else trial


def _unit_name(unit: Unit, writing: Writing) -> str:
    if unit == "phones":
        return "phone"
    return "word" if writing.separator else "character"


class _Judge:
    """Recognises and scores one utterance at a time, from any thread."""

    def __init__(
        self,
        recognizer: Recognizer,
        language: str,
        unit: Unit,
        options: dict[str, Any],
        *,
        lattices: bool,
        lone_jobs: int | None,
    ) -> None:
        """`lone_jobs` is the number of threads for a recording that has the process to itself."""
        self._recognizer = recognizer
        self._language = language
        model = recognizer.model.in_language(language)
        self._writing = model.writing
        self._unit = unit
        self._options: dict[str, Any] = options | {"sample_rate": SAMPLE_RATE, "unit": unit, "jobs": lone_jobs or 1}
        if unit == "phones" and model is not recognizer.model:  # languages compete only for words
            self._options["language"] = language
        self._scores_lattices = lattices
        self._cpu_time = time.process_time if lone_jobs else time.thread_time
        request = Request(recognizer.model, Options.of(words=options.get("words"))).in_language(language)
        self._reader = reader_for(model, request.options.words)

    def recognize(self, samples: Floats, **options: Any) -> Result:
        return self._recognizer.recognize(samples, **self._options | options)

    def outcome_of(self, trial: Trial | Utterance) -> Outcome | None:
        """Return None for an utterance that cannot be scored."""
        as_given = _utterance_of(trial)
        if unusable(as_given, training=False):
            return None
        utterance = in_own_phones(without_markers(as_given), self._language)
        try:
            reference = reference_units(utterance, self._unit, self._writing, self._reader)
        except UnscorableError:
            return None
        samples = trial.samples if isinstance(trial, Trial) else read_samples(trial)

        started = self._cpu_time()
        result = self.recognize(samples)
        cpu_seconds = self._cpu_time() - started

        units_of = splitter(self._unit, self._writing)
        hypothesis = units_of(result.text)
        lattice_errors = None
        if self._scores_lattices:
            lattices = [
                segment.lattice or "" for segment in self.recognize(samples, lattice=True, speakers=None).segments
            ]
            lattice_errors = least_lattice_errors(reference, lattices, units_of)
        errors = count_errors(reference, hypothesis)
        punctuation = count_matches(utterance.text, result.text, self._writing) if self._unit == "words" else None
        turns = turns_of(utterance) if self._options.get("speakers") else None
        wrong = wrong_speakers(result.words, turns) if turns else None
        return Outcome(
            utterance, result, reference, hypothesis, errors, lattice_errors, cpu_seconds, punctuation, wrong
        )
