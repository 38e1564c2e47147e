"""Measure how often alignment flags right transcripts, and misses wrong, shortened and lengthened ones."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import hmnet
from common import RATE, parser, row, table, trials
from hmnet.pipeline.customising import reader_for
from hmnet_training.corpus.sources import read_source
from hmnet_training.evaluation.evaluate import Trial, load_trial
from hmnet_training.evaluation.replay import replaying


def percent(flags: Sequence[bool]) -> float:
    return 100 * float(np.mean(flags))


def turn_trials(corpora: Path, name: str) -> list[Trial]:
    """Return the single turns of dialogues, of which many are short answers."""
    manifest = corpora / f"ja-real/{name}.tsv"
    with manifest.open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        turns = {row["id"] for row in rows if row["kind"] == "turn"}
    return [load_trial(utterance) for utterance in read_source(manifest) if utterance.id in turns]


def transcripts(sentences: Sequence[list[str]], number: int) -> dict[str, list[str]]:
    """Return one sentence's words, and three faulty versions. A third of the words go or come, at varying places."""
    words = sentences[number]
    third = max(1, round(len(words) / 3))
    others = [other for other in [*sentences[number + 1 :], *sentences[:number]] if other != words]
    extra = others[6][:third]
    versions = {
        "right": words,
        "wrong": min(others, key=lambda other: abs(len(other) - len(words))),
        "lengthened": [words + extra, extra + words][number % 2],
    }
    if len(words) > 1:
        versions["shortened"] = [words[:-third], words[third:], words[:third] + words[2 * third :]][number % 3]
    return versions


def measure(recognizer: hmnet.Recognizer, name: str, speech: Sequence[Trial]) -> None:
    reader = reader_for(recognizer.model)
    sentences = [[entries[0].term.text for entries in reader.words(trial.utterance.text)] for trial in speech]
    errors = defaultdict(list)
    for number, trial in enumerate(speech):
        for kind, words in transcripts(sentences, number).items():
            flagged = recognizer.align(trial.samples, "".join(words), sample_rate=RATE).mismatch
            errors[kind].append(flagged == (kind == "right"))
    faulty = [errors[kind] for kind in ("wrong", "shortened", "lengthened")]
    all_faulty = [missed for kind in faulty for missed in kind]
    row(recognizer.name, name, len(speech), percent(errors["right"]), *map(percent, faulty), percent(all_faulty))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("models", nargs="+")
    arguments.add_argument("--set", default="test")
    args = arguments.parse_args()
    speech = {"read": trials(args.corpora / f"ja/{args.set}.tsv"), "turns": turn_trials(args.corpora, args.set)}
    columns = ["Right flagged", "Wrong missed", "Shortened missed", "Lengthened missed", "All missed"]
    table("Mismatch, %", ["Model", "Speech", "Recordings", *columns])
    for model in args.models:
        recognizer = hmnet.Recognizer(replaying(hmnet.load(model).model))
        for name, own in speech.items():
            measure(recognizer, name, own)


if __name__ == "__main__":
    main()
