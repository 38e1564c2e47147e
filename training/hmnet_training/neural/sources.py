"""The kinds of speech that a network learns from: aligned, unlabelled, and played backwards."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from hmnet._util.arrays import Ints
from hmnet.acoustic.neural.languages import OTHER_LANGUAGE
from hmnet.audio.suffixes import RECORDING_SUFFIXES
from hmnet.errors import InputError
from hmnet_training.corpus.shards import SAMPLE_RATE, Corpus, load_clips, read_pcm
from hmnet_training.corpus.utterance import Utterance
from hmnet_training.gaussian.features import PAUSE_PHONE, Shard
from hmnet_training.gaussian.pipeline import Trained
from hmnet_training.neural.clips import LabelledClip, Source
from hmnet_training.neural.settings import NetworkSettings
from hmnet_training.neural.targets import Targets

_REVERSED_ONE_IN = 6
_ENERGY_FRAME = SAMPLE_RATE // 10
_SPEECH_RANGE = 10 ** (-30 / 10)  # frames within 30 dB of the loudest are speech


class AlignedCorpus(NamedTuple):
    """A corpus with the Gaussians' alignment of it."""

    corpus: Corpus
    shards: Sequence[Shard]
    frame_samples: float  # in each of the alignment's frames

    @classmethod
    def of(cls, corpus: Corpus, aligner: Trained) -> Self:
        return cls(corpus, aligner.originals, SAMPLE_RATE / aligner.front_end.analysis.frame_rate)


AlignedCorpora = Mapping[str, AlignedCorpus]  # by language


def targets_of(corpora: AlignedCorpora) -> Targets:
    return Targets({language: len(aligned.corpus.phones) for language, aligned in corpora.items()})


def speech_sources(corpora: AlignedCorpora, settings: NetworkSettings) -> list[Source]:
    targets = targets_of(corpora)

    def aligned_clips(language: str) -> Iterator[LabelledClip]:
        return _aligned_clips(corpora[language], targets.phones_of(language), settings.speaker_minutes)

    languages = settings.languages
    if languages is None:
        return [Source(aligned_clips(language)) for language in corpora]

    sources = [Source(aligned_clips(language), languages.shares[language]) for language in corpora]
    for language, share in languages.unlabelled_shares.items():
        sources.append(Source(_unlabelled(languages.unlabelled / language, targets.unlabelled_phone(language)), share))
    if languages.reversed_share:
        some = islice(chain.from_iterable(map(aligned_clips, corpora)), 0, None, _REVERSED_ONE_IN)
        no_language = targets.unlabelled_phone(OTHER_LANGUAGE)
        sources.append(Source((_reversed(clip, no_language) for clip in some), languages.reversed_share))
    return sources


def _aligned_clips(aligned: AlignedCorpus, numbers: Ints, speaker_minutes: float) -> Iterator[LabelledClip]:
    """Yield the clips that could be aligned, with their phones renumbered."""
    speaker_weights = aligned.corpus.speaker_weights(speaker_minutes)
    for clips_file, shard in zip(aligned.corpus.shards, aligned.shards, strict=True):
        for clip, take in zip(load_clips(clips_file), shard.takes(), strict=True):
            labels = shard.labels_in(take)
            if len(labels):
                starts = ((labels["start"] - take.start) * aligned.frame_samples).astype(np.int32)
                weight = speaker_weights.get(clip.utterance.speaker, 1)
                yield LabelledClip(clip.pcm, numbers[labels["centre"]], starts, weight)


def _unlabelled(folder: Path, phone: int) -> Iterator[LabelledClip]:
    """Yield clean recordings with one phone for all their speech, which is found by its energy."""
    paths = [path for path in sorted(folder.glob("*")) if path.suffix.lower() in RECORDING_SUFFIXES]
    if not paths:
        raise InputError(f"there are no recordings in {folder}")
    for path in paths:
        pcm = read_pcm(Utterance(path.stem, path))
        frame_starts = np.arange(0, len(pcm), _ENERGY_FRAME, dtype=np.int32)
        energy = np.add.reduceat(np.square(pcm, dtype=float), frame_starts)
        phones = np.where(energy > _SPEECH_RANGE * energy.max(), phone, PAUSE_PHONE).astype(np.int32)
        changes = np.diff(phones, prepend=-1) != 0
        yield LabelledClip(pcm, phones[changes], frame_starts[changes])


def _reversed(clip: LabelledClip, phone: int) -> LabelledClip:
    """Backwards speech is in no language, but has the voices and microphones of the corpora."""
    stops = np.append(clip.starts[1:], len(clip.pcm))
    phones = np.where(clip.phones == PAUSE_PHONE, PAUSE_PHONE, phone).astype(np.int32)
    starts = (len(clip.pcm) - stops).astype(np.int32)
    return LabelledClip(clip.pcm[::-1], phones[::-1], starts[::-1], clip.weight)
