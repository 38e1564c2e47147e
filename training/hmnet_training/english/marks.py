"""Punctuated transcripts of LibriSpeech, which has none of its own, for weighing pauses against wording."""

from collections.abc import Iterable
from pathlib import Path

from hmnet_training.corpus.utterance import Utterance


def punctuated_manifest(speech: Iterable[Utterance]) -> str:
    """Return a manifest of the utterances whose marks are listed."""
    lines = Path(__file__).with_name("marks.txt").read_text().splitlines()
    marks = {name: places for name, *places in (line.split() for line in lines if not line.startswith("#"))}
    rows = ["id\taudio\ttext\n"]
    for utterance in speech:
        if utterance.id in marks:
            words = utterance.text.lower().split()
            for place in marks[utterance.id]:
                words[int(place[:-1]) - 1] += place[-1]
            rows.append(f"{utterance.id}\t{utterance.audio.absolute()}\t{' '.join(words)}\n")
    return "".join(rows)
