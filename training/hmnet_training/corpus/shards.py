"""A corpus decoded once into shards on disk. A shard is the unit of work, whatever the number of workers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmnet._util.arrays import Floats
from hmnet.audio.pcm import as_samples, resample
from hmnet.errors import InputError
from hmnet.model.card import MAX_PHONES
from hmnet.text.terms import PAUSE
from hmnet_training.corpus.pronouncer import Pronouncer, Words
from hmnet_training.corpus.utterance import Utterance, report
from hmnet_training.jobs import Workspace, batched, dealt, each, restore, save

SAMPLE_RATE = 16000
_SYMBOLS_PER_SHARD = 12_000  # about twenty minutes
_LEAST_SHARDS = 4
_CHECKED_AT_ONCE = 40


@dataclass(frozen=True)
class Clip:
    utterance: Utterance
    words: Words
    pcm: NDArray[np.int16]

    @property
    def samples(self) -> Floats:
        return as_samples(self.pcm)


class Corpus(NamedTuple):
    shards: list[Path]
    phones: tuple[str, ...]  # the pause first
    speaker_seconds: dict[str, float]  # under "" where the speaker is not known

    def with_phones(self, phones: Iterable[str]) -> "Corpus":
        return self._replace(phones=(PAUSE, *sorted({*self.phones, *phones} - {PAUSE})))


def prepare_corpus(work: Workspace, utterances: Sequence[Utterance], pronouncer: Pronouncer) -> Corpus:
    return work.step(decode_corpus, utterances, pronouncer, work.folder_for(utterances, pronouncer))


def decode_corpus(utterances: Sequence[Utterance], pronouncer: Pronouncer, folder: Path) -> Corpus:
    """Decode and pronounce everything, or raise one error that lists what cannot be."""
    symbols = sum(len(utterance.phones or utterance.text) for utterance in utterances)
    # Dealt out, so that any few shards are a fair sample.
    parts = dealt(utterances, _SYMBOLS_PER_SHARD * len(utterances) / symbols if symbols else 1, _LEAST_SHARDS)
    hands = [(part, folder / f"{number}.clips") for number, part in enumerate(parts)]
    phones, seconds, problems = set[str](), Counter[str](), []
    for shard_phones, shard_seconds, shard_problems in each(_prepare_shard, hands, pronouncer):
        phones |= shard_phones
        seconds.update(shard_seconds)
        problems += shard_problems
    report(problems)
    if len(phones) >= MAX_PHONES:
        raise InputError(
            f"there are {len(phones)} phones or letters, and a model holds {MAX_PHONES - 1}; give a lexicon"
        )
    return Corpus([path for _, path in hands], (PAUSE, *sorted(phones)), dict(sorted(seconds.items())))


def read_samples(utterance: Utterance) -> Floats:
    return resample(*utterance.samples(), SAMPLE_RATE)


def read_pcm(utterance: Utterance) -> NDArray[np.int16]:
    samples = read_samples(utterance)
    return np.asarray(np.rint(samples * (32767 / max(1, np.abs(samples).max(initial=0)))), np.int16)


def check(utterances: Sequence[Utterance], pronouncer: Pronouncer | None) -> list[str]:
    """Return a message for each utterance that cannot be decoded, or pronounced."""
    return [problem for found in each(_check, batched(utterances, _CHECKED_AT_ONCE), pronouncer) for problem in found]


def _check(utterances: Sequence[Utterance], pronouncer: Pronouncer | None) -> list[str]:
    problems = []
    for utterance in utterances:
        for attempt in (read_samples, pronouncer.words) if pronouncer else (read_samples,):
            try:
                attempt(utterance)
            except InputError as error:
                problems.append(f"{utterance.origin}: {error}")
    return problems


def load_clips(shard: Path) -> list[Clip]:
    clips: list[Clip] = restore(shard)
    return clips


def _prepare_shard(
    hand: tuple[Sequence[Utterance], Path], pronouncer: Pronouncer
) -> tuple[set[str], dict[str, float], list[str]]:
    clips, problems = [], []
    seconds: dict[str, float] = {}
    for utterance in hand[0]:
        try:
            pcm = read_pcm(utterance)
            clips.append(Clip(utterance, pronouncer.words(utterance), pcm))
            seconds[utterance.speaker] = seconds.get(utterance.speaker, 0) + len(pcm) / SAMPLE_RATE
        except InputError as error:
            problems.append(f"{utterance.origin}: {error}")
    save(clips, hand[1])
    return (
        {p for clip in clips for variants in clip.words for entry in variants for p in entry.phones},
        seconds,
        problems,
    )
