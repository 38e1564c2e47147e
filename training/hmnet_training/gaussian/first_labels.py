"""The labels that training starts from: given with the speech, found by another model, or spread evenly."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Floats, Records
from hmnet.errors import InputError
from hmnet.frontend.spectra import FeatureConfig
from hmnet.lm.transcript import Transcript
from hmnet.lm.word_ends import plain
from hmnet.model.model import Model
from hmnet.pipeline.first_pass import search_transcript
from hmnet_training.corpus.shards import SAMPLE_RATE, Clip, Corpus, load_clips
from hmnet_training.gaussian.alignment import phone_path
from hmnet_training.gaussian.features import PAUSE_PHONE, Shard, Take
from hmnet_training.jobs import each
from hmnet_training.publishing import Published

_STATES_PER_PHONE = 3  # a take with fewer frames than states gets no flat start


class _TimedPhones(NamedTuple):
    """Phones with their boundaries."""

    phones: Sequence[str]
    seconds: Sequence[float]  # at which each starts, and at which the last ends


def first_labels(corpus: Corpus, shards: Sequence[Shard], config: FeatureConfig, seed: Published | None) -> list[Shard]:
    pairs = zip(corpus.shards, shards, strict=False)
    return list(each(_label_shard, pairs, corpus.phones, config.frame_rate, seed))


def retimed(
    shards: Sequence[Shard], config: FeatureConfig, labelled: Sequence[Shard], labelled_config: FeatureConfig
) -> list[Shard]:
    """Carry labels over from other features of the same recordings."""
    ratio = config.frame_rate / labelled_config.frame_rate
    return list(each(_retime_shard, zip(shards, labelled, strict=True), ratio))


def _retime_shard(pair: tuple[Shard, Shard], ratio: float) -> Shard:
    shard, source = pair
    labels = []
    for take, source_take in zip(shard.takes(), source.takes(), strict=True):
        old = source.labels_in(source_take)
        if len(old):
            boundaries = np.append(old["start"], old["stop"][-1]) - source_take.start
            labels.append(take.labels(old["centre"].tolist(), (boundaries * ratio).tolist()))
    return shard.labelled(labels)


def _label_shard(
    pair: tuple[Path, Shard], phone_set: Sequence[str], frame_rate: float, seed: Published | None
) -> Shard:
    clips_file, shard = pair
    statics = shard.statics()
    labels = []
    for clip, take in zip(load_clips(clips_file), shard.takes(), strict=True):
        timed = None
        if clip.utterance.times:
            timed = _TimedPhones(clip.utterance.phones, clip.utterance.times)
        elif seed:
            timed = _aligned(clip, seed.load())

        if timed:
            phones = [phone_set.index(phone) for phone in timed.phones]
            labels.append(_between_pauses(take, phones, [time * frame_rate for time in timed.seconds]))
        elif len(take.phones) and take.frame_count > _STATES_PER_PHONE * len(take.phones):
            labels.append(_flat_start(take, statics[take.start : take.stop, 0]))
    return shard.labelled(labels)


def _aligned(clip: Clip, model: Model) -> _TimedPhones | None:
    try:
        transcript = Transcript(clip.words, model.card.phones)
    except InputError:  # a phone that the model lacks
        return None
    lattice = search_transcript(model, transcript, clip.samples, SAMPLE_RATE)
    if not lattice.complete:
        return None
    path = phone_path(lattice, transcript)
    phones = [plain(model.card.phones[phone]) for phone in path.phones]
    return _TimedPhones(phones, [frame / model.frame_rate for frame in path.boundaries])


def _flat_start(take: Take, power: Floats) -> Records:
    """Share the loud part equally among the phones."""
    threshold = np.percentile(power, [10, 95]) @ [0.6, 0.4] - 1e-3
    loud = np.flatnonzero(power >= threshold)
    boundaries = np.linspace(loud[0], loud[-1] + 1, len(take.phones) + 1)
    return _between_pauses(take, take.phones.tolist(), boundaries.tolist())


def _between_pauses(take: Take, phones: Sequence[int], boundaries: Sequence[float]) -> Records:
    return take.labels([PAUSE_PHONE, *phones, PAUSE_PHONE], [0, *boundaries, take.frame_count])
