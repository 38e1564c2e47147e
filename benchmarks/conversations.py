"""Recordings whose turns are known: dialogues with RTTM files, and meetings joined from single speakers."""

import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr

from hmnet._util.arrays import Floats
from hmnet.audio.files import read_audio
from hmnet_training.corpus.sources import read_source
from hmnet_training.corpus.utterance import Utterance
from hmnet_training.evaluation.speakers import ReferenceTurn, read_rttm, rttm_file

RATE = 16000
_MEETINGS = [  # the corpus, the speakers' sex, and the sizes of its meetings
    ("ja", None, (3, 4, 5, 6)),
    ("ja", "male", (3, 5)),
    ("libri", None, (3, 4, 5, 6)),
    ("libri", "male", (3, 5)),
    ("libri", "female", (3, 5)),
]
_TURNS_PER_SPEAKER = 4
_TURN_SECONDS = (1.5, 8)  # a longer utterance is cut short, to a length in this range
_PAUSE_SECONDS = (0, 0.6)
_FRAME = 320  # samples
_SPEECH_LEVEL = 0.05  # of the loudest frame's amplitude


class Conversation(NamedTuple):
    """A recording at `RATE`, with who spoke when."""

    name: str
    groups: tuple[str, ...]  # the rows of a table that it counts towards
    samples: Floats
    turns: list[ReferenceTurn]


def dialogues(corpora: Path, split: str) -> Iterator[Conversation]:
    """Those that share a turn with `ja-real/dev.tsv` are the dev set, and the rest are the test set."""
    dev_turns = [utterance.id for utterance in read_source(corpora / "ja-real/dev.tsv")]
    for dialogue in read_source(corpora / "ja-real/dialogues.tsv"):
        shares_a_turn = any(turn.startswith(f"{dialogue.id}-") for turn in dev_turns)
        if shares_a_turn == (split == "dev"):
            yield Conversation(dialogue.id, ("dialogues",), _samples(dialogue), read_rttm(rttm_file(dialogue)))


def meetings(corpora: Path, split: str) -> Iterator[Conversation]:
    """Yield meetings of three to six speakers. No meeting mixes corpora, which would be easier."""
    for corpus, gender, counts in _MEETINGS:
        speakers = utterances_by_speaker(corpora / f"{corpus}/{split}.tsv", gender)
        for count in counts:
            name = f"{corpus}-{gender or 'any'}-{count}"
            rng = random.Random(name)
            present = rng.sample(speakers, count)
            utterances = [utterance for own in present for utterance in rng.sample(own, _TURNS_PER_SPEAKER)]
            rng.shuffle(utterances)
            groups = ("meetings", f"{corpus} meetings", *(["same-sex meetings"] if gender else []))
            yield joined(name, groups, utterances, rng)


def utterances_by_speaker(manifest: Path, gender: str | None = None) -> list[list[Utterance]]:
    by_speaker = defaultdict(list)
    for utterance in read_source(manifest):
        if gender in (None, utterance.gender):
            by_speaker[utterance.speaker].append(utterance)
    return [own for own in by_speaker.values() if len(own) >= _TURNS_PER_SPEAKER]


def joined(name: str, groups: tuple[str, ...], utterances: list[Utterance], rng: random.Random) -> Conversation:
    parts = []
    turns = []
    time = 0.0
    for utterance in utterances:
        speech = _trimmed(_samples(utterance))[: round(rng.uniform(*_TURN_SECONDS) * RATE)]
        pause = np.zeros(round(rng.uniform(*_PAUSE_SECONDS) * RATE), np.float32)
        parts += [speech, pause]
        turns.append(ReferenceTurn(utterance.speaker, time, time + len(speech) / RATE))
        time += (len(speech) + len(pause)) / RATE
    return Conversation(name, groups, np.concatenate(parts), turns)


def _samples(utterance: Utterance) -> Floats:
    samples, sample_rate = read_audio(utterance.audio)
    return np.asarray(soxr.resample(samples, sample_rate, RATE))


def _trimmed(samples: Floats) -> Floats:
    levels = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME).std(axis=1)
    loud = np.flatnonzero(levels > _SPEECH_LEVEL * levels.max())
    return samples[loud[0] * _FRAME : (loud[-1] + 1) * _FRAME]
