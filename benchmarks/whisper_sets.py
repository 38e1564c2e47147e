"""The recordings of the race against faster-whisper, by kind."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hmnet_training.corpus.sources import read_source
from hmnet_training.corpus.utterance import Utterance


class Kind(NamedTuple):
    """Where one kind of recording comes from."""

    corpus: str
    language: str
    whole_dialogues: bool  # or else one turn or sentence to a file


KINDS = {
    "lesson": Kind("ja-real", "ja", whole_dialogues=True),
    "dialect": Kind("ja-real", "ja", whole_dialogues=True),
    "turn": Kind("ja-real", "ja", whole_dialogues=False),
    "sentence": Kind("ja", "ja", whole_dialogues=False),
    "english": Kind("libri", "en", whole_dialogues=False),
}


def recordings(corpora: Path, split: str, kind: str) -> list[Utterance]:
    manifest = corpora / KINDS[kind].corpus / f"{split}.tsv"
    rows = csv.DictReader(manifest.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    ids = {fields["id"] for fields in rows if fields.get("kind", kind) == kind}
    return [utterance for utterance in read_source(manifest) if utterance.id in ids]


def chosen(corpora: Path, split: str, choices: Sequence[str]) -> dict[str, list[Utterance]]:
    """Each choice is a kind, such as `turn`, or every so many of one, such as `turn/3`."""
    steps = {kind: int(step or 1) for kind, _, step in (choice.partition("/") for choice in choices)}
    return {kind: recordings(corpora, split, kind)[::step] for kind, step in steps.items()}
