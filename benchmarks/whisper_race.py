"""Race a model against faster-whisper, on conversation and on read sentences.

Errors are counted on every recording chosen. CPU time comes from a few of them, on which the two sides take turns.
"""

import csv
import random
import time
from collections.abc import Callable, Sequence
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

    @property
    def samples(self) -> np.ndarray:
        return load_trial(self.utterance).samples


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
    sentences = [recording for recording in recordings if recording.kind == "sentence"]

    def our_text(samples: np.ndarray) -> str:
        return recognizer.recognize(samples, sample_rate=RATE, jobs=1).text

    texts = {}
    for chosen, setting in ((files, args.file_setting), (short, args.short_setting)):
        for recording in chosen:
            samples = recording.samples
            texts[recording] = (transcripts.text(recording.utterance.id, samples, setting), our_text(samples))
    table("Character error, %", ["Kind", "Recordings", "Characters", "faster-whisper", args.model])
    for kind in KINDS:
        error_row(kind, {recording: pair for recording, pair in texts.items() if recording.kind == kind})
    error_row("all", texts)

    table("CPU seconds per second", ["Input", "Seconds", "faster-whisper", args.model, "Ratio"])
    our_text(sentences[-1].samples)  # loads the kernels and dictionaries
    cpu_row("files", files[: args.timed_files], lambda x: peer.transcribe(x, args.file_setting), our_text)
    cpu_row("sentences", sentences[: args.timed_sentences], lambda x: peer.transcribe(x, args.short_setting), our_text)


def shuffled_recordings(corpora: Path, split: str) -> list[Recording]:
    """The order is fixed, so that the first few are always the same sample."""
    recordings = []
    for manifest in (corpora / f"ja-real/{split}.tsv", corpora / f"ja/{split}.tsv"):
        rows = csv.DictReader(manifest.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
        kinds = {fields["id"]: fields.get("kind", "sentence") for fields in rows}
        recordings += [Recording(kinds[utterance.id], utterance) for utterance in read_source(manifest)]
    random.Random(0).shuffle(recordings)
    return recordings


def error_row(name: str, texts: dict[Recording, tuple[str, str]]) -> None:
    if not texts:
        return
    references = [JAPANESE.scoring_units(recording.utterance.text) for recording in texts]
    percentages = []
    for side in zip(*texts.values(), strict=True):
        errors = total(map(count_errors, references, map(JAPANESE.scoring_units, side)))
        percentages.append(errors.edit_percent)
    row(name, len(texts), sum(map(len, references)), *percentages)


def cpu_row(name: str, recordings: Sequence[Recording], *sides: Callable[[np.ndarray], str]) -> None:
    if not recordings:
        return
    audio_seconds = 0.0
    cpu_seconds = [0.0, 0.0]
    for recording in recordings:
        samples = recording.samples
        audio_seconds += len(samples) / RATE
        for side, transcribe in enumerate(sides):
            started = time.process_time()
            transcribe(samples)
            cpu_seconds[side] += time.process_time() - started
    peers, ours = cpu_seconds
    row(name, round(audio_seconds), peers / audio_seconds, ours / audio_seconds, peers / ours)


if __name__ == "__main__":
    main()
