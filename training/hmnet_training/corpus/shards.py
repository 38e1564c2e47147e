"""A corpus decoded once into shards on disk. A shard is the unit of work, whatever the number of workers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmnet._util.arrays import Floats
from hmnet.audio.pcm import as_samples, resample
from hmnet.errors import InputError
from hmnet.model.card import MAX_PHONES
from hmnet.text.terms import PAUSE
from hmnet_training.corpus.pronouncer import Pronouncer, Words, phones_of
from hmnet_training.corpus.utterance import Utterance, report
from hmnet_training.jobs import Workspace, batched, dealt, each, restore, save

SAMPLE_RATE = 16000
_SYMBOLS_PER_SHARD = 12_000  # about twenty minutes
_LEAST_SHARDS = 4
_CHECKED_AT_ONCE = 40


@dataclass(frozen=True)
class Clip:
    """An utterance that has been decoded and pronounced."""

    utterance: Utterance
    words: Words
    pcm: NDArray[np.int16]  # at SAMPLE_RATE

    @property
    def samples(self) -> Floats:
        return as_samples(self.pcm)


class Corpus(NamedTuple):
    """Files of clips, and what is in them."""

    shards: list[Path]
    phones: tuple[str, ...]  # the pause first
    speaker_seconds: dict[str, float]  # under "" where the speaker is not known

    @property
    def seconds(self) -> float:
        return sum(self.speaker_seconds.values())

    def with_phones(self, phones: Iterable[str]) -> "Corpus":
        spoken = {*self.phones, *phones} - {PAUSE}
        return self._replace(phones=(PAUSE, *sorted(spoken)))

    def speaker_weights(self, minutes: float) -> dict[str, float]:
        """Keep any one voice from dominating: beyond `minutes`, its total weight grows as a square root."""
        limit = 60 * minutes
        return {name: (limit / max(seconds, limit)) ** 0.5 for name, seconds in self.speaker_seconds.items() if name}


class _ShardSummary(NamedTuple):
    """What a worker tells of a shard that it has written."""

    phones: set[str]
    speaker_seconds: dict[str, float]
    problems: list[str]


def prepare_corpus(work: Workspace, utterances: Sequence[Utterance], pronouncer: Pronouncer) -> Corpus:
    return work.step(decode_corpus, utterances, pronouncer, work.folder_for(decode_corpus, utterances, pronouncer))


def decode_corpus(utterances: Sequence[Utterance], pronouncer: Pronouncer, folder: Path) -> Corpus:
    """Decode and pronounce everything, or raise one error that lists what cannot be."""
    symbols = sum(len(utterance.phones or utterance.text) for utterance in utterances)
    shard_size = _SYMBOLS_PER_SHARD * len(utterances) / symbols if symbols else 1
    parts = dealt(utterances, shard_size, _LEAST_SHARDS)  # so that any few shards are a fair sample
    paths = [folder / f"{number}.clips" for number in range(len(parts))]
    phones = set[str]()
    speaker_seconds = Counter[str]()
    problems = []
    for summary in each(_write_shard, zip(parts, paths, strict=True), pronouncer):
        phones |= summary.phones
        speaker_seconds.update(summary.speaker_seconds)
        problems += summary.problems
    report(problems)
    if len(phones) >= MAX_PHONES:
        raise InputError(
            f"there are {len(phones)} phones or letters, and a model holds {MAX_PHONES - 1}; give a lexicon"
        )
    return Corpus(paths, (PAUSE, *sorted(phones)), dict(sorted(speaker_seconds.items())))


def _write_shard(job: tuple[Sequence[Utterance], Path], pronouncer: Pronouncer) -> _ShardSummary:
    utterances, path = job
    clips = []
    phones = set[str]()
    speaker_seconds = defaultdict[str, float](float)
    problems = []
    for utterance in utterances:
        try:
            pcm = read_pcm(utterance)
            words = pronouncer.words(utterance)
        except InputError as error:
            problems.append(f"{utterance.origin}: {error}")
            continue
        clips.append(Clip(utterance, words, pcm))
        phones |= phones_of(words)
        speaker_seconds[utterance.speaker] += len(pcm) / SAMPLE_RATE
    save(clips, path)
    return _ShardSummary(phones, speaker_seconds, problems)


def load_clips(shard: Path) -> list[Clip]:
    clips: list[Clip] = restore(shard)
    return clips


def read_samples(utterance: Utterance) -> Floats:
    return resample(*utterance.samples(), SAMPLE_RATE)


def read_pcm(utterance: Utterance) -> NDArray[np.int16]:
    """Audio that goes beyond full scale is turned down, not clipped."""
    samples = read_samples(utterance)
    peak = np.abs(samples).max(initial=0)
    return np.asarray(np.rint(samples * (32767 / max(1, peak))), np.int16)


def check(utterances: Sequence[Utterance], pronouncer: Pronouncer | None) -> list[str]:
    """Return a message for each utterance that cannot be decoded, or pronounced."""
    return list(chain.from_iterable(each(_check, batched(utterances, _CHECKED_AT_ONCE), pronouncer)))


def _check(utterances: Sequence[Utterance], pronouncer: Pronouncer | None) -> list[str]:
    readers = (read_samples, pronouncer.words) if pronouncer else (read_samples,)
    problems = []
    for utterance, read in product(utterances, readers):
        try:
            read(utterance)
        except InputError as error:
            problems.append(f"{utterance.origin}: {error}")
    return problems
