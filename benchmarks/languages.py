"""Japanese and English on one stream: errors, the choice of language, its cost, and speech in other languages."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import hmnet
from common import JAPANESE, RATE, parser, row, seconds, table, trials
from hmnet.audio.suffixes import RECORDING_SUFFIXES
from hmnet.results import Final, Partial, Result
from hmnet_training.evaluation.evaluate import Trial
from hmnet_training.evaluation.scoring import count_errors
from hmnet_training.jobs import thinned, total

KINDS = {"lesson": "irodori", "turn": "daichi", "dialect": "kansai"}
TURNS = 60  # of each language, in the stream that alternates


def recognised(recognizer: hmnet.Recognizer, speech: Sequence[Trial], language: str) -> tuple[list[Result], float]:
    """Return the results, and the CPU seconds per second of audio."""
    started = time.process_time()
    results = [recognizer.recognize(trial.samples, sample_rate=RATE, language=language, jobs=1) for trial in speech]
    return results, (time.process_time() - started) / seconds(speech)


def error_percent(speech: Sequence[Trial], results: Sequence[Result], writing: hmnet.text.Writing) -> float:
    pairs = zip(speech, results, strict=True)
    units = writing.scoring_units
    return total(count_errors(units(trial.utterance.text), units(result.text)) for trial, result in pairs).edit_percent


def compare(recognizer: hmnet.Recognizer, name: str, speech: Sequence[Trial], language: str) -> None:
    writing = JAPANESE if language == "ja" else recognizer.model.in_language(language).writing
    fixed, fixed_cpu = recognised(recognizer, speech, language)
    free, free_cpu = recognised(recognizer, speech, "auto")
    heard = [segment.language for result in free for segment in result.segments]
    errors = (error_percent(speech, results, writing) for results in (fixed, free))
    others = len(heard) - heard.count(language) - heard.count("und")
    row(name, *errors, fixed_cpu, free_cpu, len(heard), others, heard.count("und"))


def alternate(recognizer: hmnet.Recognizer, japanese: Sequence[Trial], english: Sequence[Trial], gap: float) -> None:
    """A segment is right if it has the language of the turn in which its middle lies."""
    stream = recognizer.stream(RATE)
    events = []
    ends = []
    for pair in zip(thinned(japanese, TURNS), thinned(english, TURNS), strict=False):
        for trial in pair:
            events += stream.feed(np.pad(trial.samples, (0, round(gap * RATE))))
            ends.append(stream.duration)
    events += stream.finish()
    segments = [event.segment for event in events if isinstance(event, Final)]
    long = [segment for segment in segments if segment.end - segment.start > 1]
    turns = np.searchsorted(ends, [(segment.start + segment.end) / 2 for segment in long])
    right = sum(segment.language == ("ja", "en")[turn % 2] for segment, turn in zip(long, turns, strict=True))
    finals = {segment.id: segment.text for segment in segments}
    broken = sum(not finals[event.id].startswith(event.stable) for event in events if isinstance(event, Partial))
    row(gap, len(ends), len(long), 100 * right / len(long), broken)


def reject(recognizer: hmnet.Recognizer, folder: Path) -> None:
    paths = thinned([path for path in sorted(folder.rglob("*")) if path.suffix in RECORDING_SUFFIXES], 100)
    segments = [segment for path in paths for segment in recognizer.recognize(path).segments]
    shares = []
    for least in (0, 2):
        chosen = [segment.language == "und" for segment in segments if segment.end - segment.start > least]
        shares += [len(chosen), 100 * float(np.mean(chosen))]
    row(folder.name, *shares)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--part", choices=["dev", "test"], default="test")
    arguments.add_argument("--other", type=Path, nargs="*", default=[], help="folders of speech in other languages")
    given = arguments.parse_args()
    recognizer = hmnet.load("ja-en-neural")
    recognizer.warm_up()
    real = trials(given.corpora / f"ja-real/{given.part}.tsv")
    kinds = {kind: [trial for trial in real if source in trial.utterance.id] for kind, source in KINDS.items()}
    english = trials(given.corpora / f"libri/{given.part}.tsv")

    columns = ["Error, fixed", "Error, auto", "CPU, fixed", "CPU, auto", "Segments", "In the other language", "Lost"]
    table("One language at a time", ["Speech", *columns])
    for kind, speech in kinds.items():
        compare(recognizer, kind, speech, "ja")
    compare(recognizer, "sentence", trials(given.corpora / f"ja/{given.part}.tsv"), "ja")
    compare(recognizer, "libri", english, "en")

    table("Alternating", ["Gap, s", "Turns", "Segments over 1 s", "Language right, %", "Stable texts not kept"])
    alternate(recognizer, kinds["turn"], english, gap=0.3)

    table("Other languages", ["Folder", "Segments", "Rejected, %", "Over 2 s", "Rejected, %"])
    for folder in given.other:
        reject(recognizer, folder)


if __name__ == "__main__":
    main()
