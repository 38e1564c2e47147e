"""Race a model against faster-whisper, on conversation and on read sentences.

Errors are counted on every recording chosen. CPU time comes from the last few, on which the two sides take turns.
"""

import csv
import random
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

import hmnet
from common import JAPANESE, RATE, parser, row, table
from hmnet_training.corpus.sources import read_source
from hmnet_training.corpus.utterance import Utterance
from hmnet_training.evaluation.evaluate import load_trial
from hmnet_training.evaluation.scoring import count_errors
from hmnet_training.jobs import total
from whisper_peer import SETTINGS, Peer, Transcripts

FILE_KINDS = ("lesson", "dialect")  # whole dialogues; the others hold one turn or one sentence
KINDS = (*FILE_KINDS, "turn", "sentence")


class Recording(NamedTuple):
    """One row of a test set."""

    kind: str
    utterance: Utterance


class Outcome(NamedTuple):
    """What both sides made of one recording, the peer first."""

    seconds: float
    texts: tuple[str, str]
    cpu_seconds: tuple[float, float]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", required=True)
    arguments.add_argument("--whisper", type=Path, required=True, help="a folder from ct2-transformers-converter")
    arguments.add_argument("--transcripts", type=Path, required=True, help="a folder that keeps the peer's texts")
    arguments.add_argument("--split", default="test")
    arguments.add_argument("--file-setting", choices=SETTINGS, default="batched", help="the peer's, for dialogues")
    arguments.add_argument("--short-setting", choices=SETTINGS, default="plain", help="for turns and sentences")
    arguments.add_argument("--files", type=int, help="count errors on only this many dialogues")
    arguments.add_argument("--short", type=int, help="and on only this many turns and sentences")
    arguments.add_argument("--timed-files", type=int, default=10)
    arguments.add_argument("--timed-sentences", type=int, default=10)
    args = arguments.parse_args()

    recognizer = hmnet.load(args.model)
    peer = Peer(args.whisper)
    transcripts = Transcripts(peer, args.transcripts)
    recordings = shuffled_recordings(args.corpora, args.split)
    files = [recording for recording in recordings if recording.kind in FILE_KINDS][: args.files]
    short = [recording for recording in recordings if recording.kind not in FILE_KINDS][: args.short]
    sentences = [recording for recording in short if recording.kind == "sentence"]
    timed = {"files": files[::-1][: args.timed_files], "sentences": sentences[::-1][: args.timed_sentences]}

    recognizer.warm_up()
    outcomes = {}
    for recording in files + short:
        samples = load_trial(recording.utterance).samples
        setting = args.file_setting if recording.kind in FILE_KINDS else args.short_setting
        started = time.process_time()
        if any(recording in sample for sample in timed.values()):
            peer_text = peer.transcribe(samples, setting)
        else:
            peer_text = transcripts.text(recording.utterance.id, samples, setting)
        between = time.process_time()
        text = recognizer.recognize(samples, sample_rate=RATE, jobs=1).text
        cpu_seconds = (between - started, time.process_time() - between)
        outcomes[recording] = Outcome(len(samples) / RATE, (peer_text, text), cpu_seconds)
        print(recording.kind, recording.utterance.id, *outcomes[recording], file=sys.stderr)

    table("Character error, %", ["Kind", "Recordings", "Characters", "faster-whisper", args.model])
    for kind in KINDS:
        error_row(kind, {recording: outcome for recording, outcome in outcomes.items() if recording.kind == kind})
    error_row("all", outcomes)
    table("CPU seconds per second", ["Input", "Seconds", "faster-whisper", args.model, "Ratio"])
    for name, sample in timed.items():
        cpu_row(name, [outcomes[recording] for recording in sample])


def shuffled_recordings(corpora: Path, split: str) -> list[Recording]:
    """The order is fixed, so that the first few are always the same sample."""
    recordings = []
    for manifest in (corpora / f"ja-real/{split}.tsv", corpora / f"ja/{split}.tsv"):
        rows = csv.DictReader(manifest.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
        kinds = {fields["id"]: fields.get("kind", "sentence") for fields in rows}
        recordings += [Recording(kinds[utterance.id], utterance) for utterance in read_source(manifest)]
    random.Random(0).shuffle(recordings)
    return recordings


def error_row(name: str, outcomes: dict[Recording, Outcome]) -> None:
    if not outcomes:
        return
    references = [JAPANESE.scoring_units(recording.utterance.text) for recording in outcomes]
    percentages = []
    for texts in zip(*(outcome.texts for outcome in outcomes.values()), strict=True):
        errors = total(map(count_errors, references, map(JAPANESE.scoring_units, texts)))
        percentages.append(errors.edit_percent)
    row(name, len(outcomes), sum(map(len, references)), *percentages)


def cpu_row(name: str, outcomes: Sequence[Outcome]) -> None:
    if not outcomes:
        return
    seconds = sum(outcome.seconds for outcome in outcomes)
    peers, ours = np.sum([outcome.cpu_seconds for outcome in outcomes], axis=0) / seconds
    row(name, round(seconds), peers, ours, peers / ours)


if __name__ == "__main__":
    main()
