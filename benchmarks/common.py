"""What the benchmarks share."""

import argparse
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import soundfile
from threadpoolctl import threadpool_limits

from hmnet.text import writing_for
from hmnet_training.corpus.sources import read_source
from hmnet_training.evaluation.evaluate import Trial, load_trial, reference_units
from hmnet_training.evaluation.scoring import count_errors
from hmnet_training.jobs import total

RATE = 16000
JAPANESE = writing_for("ja")
UNHEARD_NOISES = ("summer-night", "wind")  # the recipes train on the others


def parser(description: str) -> argparse.ArgumentParser:
    threadpool_limits(1)
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--corpora", type=Path, required=True, help="the folder that the recipes read")
    return arguments


def trials(manifest: Path) -> list[Trial]:
    return [load_trial(utterance) for utterance in read_source(manifest)]


def seconds(speech: Sequence[Trial]) -> float:
    return sum(len(trial.samples) for trial in speech) / RATE


def as_wavs(speech: Sequence[Trial], folder: Path) -> list[Path]:
    paths = [folder / f"{number}.wav" for number in range(len(speech))]
    for path, trial in zip(paths, speech, strict=True):
        soundfile.write(path, trial.samples.clip(-1, 1), RATE)
    return paths


def race(
    transcribe: Callable[[Path], str], speech: Sequence[Trial], wavs: Sequence[Path], unit: str = "words"
) -> tuple[float, float]:
    """Return the error as the peers count it, and the CPU seconds per second of WAV audio after a warm-up."""
    soundfile.write(opening := wavs[0].with_name("warm-up.wav"), speech[0].samples[: 5 * RATE], RATE)
    transcribe(opening)
    started = time.process_time()
    texts = [transcribe(path) for path in wavs]
    cpu = time.process_time() - started
    heard = (JAPANESE.scoring_units(text) if unit == "words" else text.split() for text in texts)
    errors = total(
        count_errors(reference_units(trial.utterance, unit, JAPANESE), units)
        for trial, units in zip(speech, heard, strict=True)
    )
    return errors.edit_percent, cpu / seconds(speech)


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def table(title: str, columns: Iterable[str]) -> None:
    print(f"\n{title}\n")
    row(*(columns := list(columns)))
    row(*["---"] * len(columns))
