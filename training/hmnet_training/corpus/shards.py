"""A corpus decoded once into shards on disk. A shard is the unit of work, whatever the number of workers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmnet.arrays import Floats
from hmnet.audio.pcm import Resampler, as_samples
from hmnet.errors import InputError
from hmnet.language.lexicon import PAUSE
from hmnet_training.corpus.manifest import Utterance, report
from hmnet_training.corpus.pronouncer import Pronouncer, Words
from hmnet_training.jobs import each, restore, save

SAMPLE_RATE = 16000
_SYMBOLS_PER_SHARD = 12_000  # about twenty minutes
_LEAST_SHARDS = 4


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


def prepare_corpus(utterances: Sequence[Utterance], pronouncer: Pronouncer, folder: Path) -> Corpus:
    """Decode and pronounce everything, or raise one error that lists what cannot be."""
    symbols = sum(len(utterance.phones or utterance.text) for utterance in utterances)
    count = min(len(utterances), max(_LEAST_SHARDS, 2 * round(symbols / _SYMBOLS_PER_SHARD / 2)))
    # Dealt out like cards, so that any few shards are a fair sample.
    hands = [(utterances[number::count], folder / f"{number}.clips") for number in range(count)]
    phones, seconds, problems = set[str](), Counter[str](), []
    for shard_phones, shard_seconds, shard_problems in each(_prepare_shard, hands, pronouncer):
        phones |= shard_phones
        seconds.update(shard_seconds)
        problems += shard_problems
    report(problems)
    return Corpus([path for _, path in hands], (PAUSE, *sorted(phones)), dict(sorted(seconds.items())))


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
            samples, rate = utterance.samples()
            samples = Resampler(rate, SAMPLE_RATE).push(as_samples(samples), last=True)
            pcm = np.rint(samples * (32767 / max(1, np.abs(samples).max(initial=0)))).astype(np.int16)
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
