"""Speaker-adaptive training (Anastasakos and others, 1996): Gaussians for speech that fMLLR has already mapped.

They need not span voices and microphones, so they are sharper than any voice set. Only a profile can use them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Floats, Records
from hmnet.acoustic.gmm.gaussian import Mixtures, expand, map_features
from hmnet.adaptation.fmllr import estimate_fmllr
from hmnet_training.gaussian.estimation import baum_welch
from hmnet_training.gaussian.factors import with_factors
from hmnet_training.gaussian.features import Shard, join_batches
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.jobs import each

_ROUNDS, _PASSES = 3, 2  # of new maps; and of Baum-Welch after each
_LABELS_FOR_A_MAP = 1000  # more than a minute of speech
_LEAST_JOBS = 8


class _Speaker(NamedTuple):
    parts: list[tuple[Path, Records]]  # shards, each with the labels that are this speaker's
    transform: Floats | None = None

    @property
    def label_count(self) -> int:
        return sum(len(labels) for _, labels in self.parts)


@dataclass(frozen=True)
class _Group:
    """Whole speakers, who take the place of a shard as the unit of work."""

    speakers: list[_Speaker]

    def batches(self, transform: Floats) -> Iterator[tuple[Floats, Records]]:
        for speaker in self.speakers:
            for spliced, labels in (batch for part in speaker.parts for batch in Shard(*part).spliced_batches()):
                yield expand(map_features(spliced @ transform.T, speaker.transform)), labels


def fit_normalised(
    shards: Sequence[Shard],
    steady: Sequence[Shard],
    copies: int,
    known: Collection[str],
    model: GaussianModel,
    smoothing: float,
) -> Mixtures:
    """`steady` has the same takes as `shards`, with no running mean taken from the spectrum.

    Each copy of a `known` speaker has its own map, which removes their mean too. Everyone else keeps the running mean
    and shares one.
    """
    parts, per_copy = defaultdict[tuple[int, str], list[tuple[Path, Records]]](list), len(shards) // copies
    for number, found in enumerate(each(_labels_by_speaker, shards, known)):
        for name, labels in found.items():
            parts[number // per_copy, name].append(((steady if name else shards)[number].path, labels))
    groups = _grouped([_Speaker(own) for own in parts.values()], max(len(shards), _LEAST_JOBS))
    for _ in range(_ROUNDS):
        groups = list(each(_with_new_maps, groups, model))
        model = replace(model, mixtures=baum_welch(groups, model, _PASSES, smoothing).mixtures)
    return with_factors(groups, model)


def _labels_by_speaker(shard: Shard, known: Collection[str]) -> dict[str, Records]:
    found = defaultdict(list)
    for take in shard.takes():
        if (labels := shard.labels_in(take))["centre"].any():
            found[take.speaker if take.speaker in known else ""].append(labels)
    return {name: np.concatenate(labels) for name, labels in found.items()}


def _grouped(speakers: Sequence[_Speaker], count: int) -> list[_Group]:
    """Deal the speakers out, the largest first, so that the groups take about as long."""
    largest_first = sorted(speakers, key=lambda speaker: -speaker.label_count)
    return [_Group(largest_first[number::count]) for number in range(min(count, len(speakers)))]


def _with_new_maps(group: _Group, model: GaussianModel) -> _Group:
    return _Group([speaker._replace(transform=_map_of(speaker, model)) for speaker in group.speakers])


def _map_of(speaker: _Speaker, model: GaussianModel) -> Floats:
    step = speaker.label_count // _LABELS_FOR_A_MAP + 1
    sample = (Shard(path, labels[labels["centre"] != 0][::step]) for path, labels in speaker.parts)
    spliced, labels = join_batches(batch for part in sample for batch in part.spliced_batches())
    return estimate_fmllr(spliced @ model.transform.T, labels, model.hmnet, model.mixtures)
