"""Speaker-adaptive training (Anastasakos and others, 1996): Gaussians for speech that fMLLR has already mapped.

They need not span voices and microphones, so they are sharper than any voice set. Only a profile can use them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Floats, Records
from hmnet.acoustic.gmm.gaussian import Mixtures, expand, map_features
from hmnet.adaptation.fmllr import estimate_fmllr
from hmnet_training.gaussian.estimation import baum_welch
from hmnet_training.gaussian.factors import with_factors
from hmnet_training.gaussian.features import PAUSE_PHONE, Shard, join_batches
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.jobs import dealt_into, each

_ROUNDS = 3  # of new transforms
_PASSES = 2  # of Baum-Welch in each round
_LABELS_FOR_A_TRANSFORM = 1000  # more than a minute of speech
_LEAST_JOBS = 8
_UNKNOWN = ""


class _Speaker(NamedTuple):
    """The speech that shares an fMLLR transform."""

    shards: list[Shard]  # each with only this speaker's labels
    transform: Floats | None = None

    @property
    def label_count(self) -> int:
        return sum(len(shard.labels) for shard in self.shards if shard.labels is not None)


@dataclass(frozen=True)
class _Group:
    """Whole speakers, who take the place of a shard as the unit of work."""

    speakers: Sequence[_Speaker]

    def batches(self, transform: Floats) -> Iterator[tuple[Floats, Records]]:
        for speaker in self.speakers:
            for spliced, labels in _spliced_batches(speaker.shards):
                yield expand(map_features(spliced @ transform.T, speaker.transform)), labels


def fit_normalised(
    shards: Sequence[Shard],
    fixed_mean_shards: Sequence[Shard],
    versions: int,
    known: Collection[str],
    model: GaussianModel,
    smoothing: float,
) -> Mixtures:
    """`fixed_mean_shards` has the same takes as `shards`, with no running mean taken from the spectrum.

    Each version (the original, and each copy) of a `known` speaker has its own transform, which removes their mean
    too. Everyone else keeps the running mean and shares one.
    """
    shards_per_version = len(shards) // versions
    speech = defaultdict[tuple[int, str], list[Shard]](list)
    for number, by_speaker in enumerate(each(_labels_by_speaker, shards, known)):
        for name, labels in by_speaker.items():
            features = shards[number] if name == _UNKNOWN else fixed_mean_shards[number]
            speech[number // shards_per_version, name].append(Shard(features.path, labels))

    # The largest are dealt first, so that the groups take about as long.
    speakers = sorted(map(_Speaker, speech.values()), key=lambda speaker: -speaker.label_count)
    groups = [_Group(part) for part in dealt_into(speakers, max(len(shards), _LEAST_JOBS))]
    for _ in range(_ROUNDS):
        groups = list(each(_with_new_transforms, groups, model))
        model = replace(model, mixtures=baum_welch(groups, model, _PASSES, smoothing).mixtures)
    return with_factors(groups, model)


def _labels_by_speaker(shard: Shard, known: Collection[str]) -> dict[str, Records]:
    found = defaultdict(list)
    for take in shard.takes():
        labels = shard.labels_in(take)
        if (labels["centre"] != PAUSE_PHONE).any():
            found[take.speaker if take.speaker in known else _UNKNOWN].append(labels)
    return {name: np.concatenate(labels) for name, labels in found.items()}


def _with_new_transforms(group: _Group, model: GaussianModel) -> _Group:
    return _Group([_Speaker(speaker.shards, _estimate_transform(speaker, model)) for speaker in group.speakers])


def _estimate_transform(speaker: _Speaker, model: GaussianModel) -> Floats:
    step = speaker.label_count // _LABELS_FOR_A_TRANSFORM + 1
    sample = []
    for shard in speaker.shards:
        assert shard.labels is not None
        spoken = shard.labels[shard.labels["centre"] != PAUSE_PHONE]
        sample.append(Shard(shard.path, spoken[::step]))
    spliced, labels = join_batches(_spliced_batches(sample))
    return estimate_fmllr(spliced @ model.transform.T, labels, model.hmnet, model.mixtures)


def _spliced_batches(shards: Iterable[Shard]) -> Iterator[tuple[Floats, Records]]:
    for shard in shards:
        yield from shard.spliced_batches()
