"""The labels that training starts from: given with the speech, found by another model, or spread evenly."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hmnet._util.arrays import Floats, Records
from hmnet.errors import InputError
from hmnet.frontend.spectra import FeatureConfig
from hmnet.lm.transcript import Transcript
from hmnet.lm.word_ends import plain
from hmnet.model.model import Model
from hmnet.pipeline.first_pass import search_transcript
from hmnet_training.corpus.shards import SAMPLE_RATE, Clip, Corpus, load_clips
from hmnet_training.gaussian.alignment import phones_and_frames
from hmnet_training.gaussian.features import Shard, Take
from hmnet_training.jobs import each
from hmnet_training.publishing import Published

Timed = tuple[list[str], Sequence[float]]  # phones, and their boundaries in seconds


def first_labels(
    corpus: Corpus, shards: Sequence[Shard], analysis: FeatureConfig, seed: Published | None
) -> list[Shard]:
    pairs = zip(corpus.shards, shards, strict=False)
    return list(each(_label_shard, pairs, corpus.phones, analysis.frame_rate, seed))


def retimed(
    shards: Sequence[Shard], analysis: FeatureConfig, labelled: Sequence[Shard], theirs: FeatureConfig
) -> list[Shard]:
    """Carry labels over from other features of the same recordings."""
    return list(each(_retime_shard, zip(shards, labelled, strict=True), analysis.frame_rate / theirs.frame_rate))


def _retime_shard(pair: tuple[Shard, Shard], ratio: float) -> Shard:
    shard, source = pair
    return shard.labelled(
        take.labels(
            labels["centre"].tolist(), ((np.append(labels["start"], labels["stop"][-1]) - old.start) * ratio).tolist()
        )
        for take, old in zip(shard.takes(), source.takes(), strict=True)
        if len(labels := source.labels_in(old))
    )


def _label_shard(pair: tuple[Path, Shard], phones: Sequence[str], frame_rate: float, seed: Published | None) -> Shard:
    shard, statics, labels = pair[1], pair[1].statics(), []
    for clip, take in zip(load_clips(pair[0]), shard.takes(), strict=True):
        given = (list(clip.utterance.phones), clip.utterance.times) if clip.utterance.times else None
        if timed := given or (seed and _aligned(clip, seed.load())):
            frames = [time * frame_rate for time in timed[1]]
            labels.append(take.labels([0, *map(phones.index, timed[0]), 0], [0, *frames, take.stop - take.start]))
        elif take.stop - take.start > 3 * len(take.phones) > 0:
            labels.append(_spread(take, statics[take.start : take.stop, 0]))
    return shard.labelled(labels)


def _aligned(clip: Clip, model: Model) -> Timed | None:
    try:
        transcript = Transcript(clip.words, model.card.phones)
    except InputError:  # a phone that the model lacks
        return None
    lattice = search_transcript(model, transcript, clip.samples, SAMPLE_RATE)
    phones, frames, _ = phones_and_frames(lattice, transcript)
    timed = [plain(model.card.phones[phone]) for phone in phones], [frame / model.frame_rate for frame in frames]
    return timed if lattice.complete else None


def _spread(take: Take, power: Floats) -> Records:
    """The flat start: the loud part is shared equally among the phones."""
    loud = np.flatnonzero(power >= np.percentile(power, [10, 95]) @ [0.6, 0.4] - 1e-3)
    frames = np.linspace(loud[0], loud[-1] + 1, len(take.phones) + 1).tolist()
    return take.labels([0, *take.phones, 0], [0, *frames, len(power)])
