"""Forced alignment: phone boundaries for training, found by the engine's search."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Floats, Records, offsets_of
from hmnet.acoustic.gmm.gaussian import expand, sum_mixtures
from hmnet.acoustic.scorer import UNSCORED
from hmnet.acoustic.topology import HMnet
from hmnet.adaptation.vfs import smooth_means
from hmnet.errors import InputError
from hmnet.lm.language_model import LanguageModel
from hmnet.search.decoder import Decoder
from hmnet.search.graph import build_graph
from hmnet.search.lattice import NO_WORD, Lattice
from hmnet.search.settings import SearchSettings
from hmnet_training.gaussian.features import PAUSE_PHONE, Shard, Take, splice
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.jobs import each

Scoring = Callable[[Shard], Iterator[tuple[Take, Floats]]]  # yields every take with its scores, (frames, states)
_NARROW = SearchSettings(lm_weight=10, beam=20, word_beam=20, lattice_beam=0, max_active=100, pause_cost=0.7)
_WIDE = _NARROW.model_copy(update={"beam": 80, "word_beam": 80, "max_active": 1000})  # tried where the narrow fails
_FENCE = 3  # interquartile ranges above the upper quartile of the cost per frame, beyond which a take is dropped


class PhonePath(NamedTuple):
    """The phones of a lattice's best path."""

    phones: list[int]
    boundaries: list[int]  # the frame at which each starts, and at which the last ends
    cost: float


class _AlignedTake(NamedTuple):
    """A take whose transcript was followed to its end."""

    take: Take
    labels: Records
    cost_per_frame: float


def align(shards: Sequence[Shard], model: GaussianModel) -> tuple[list[Shard], list[str]]:
    """Return the shards with new labels, and a line for each take that had to be left out."""
    return align_with(shards, model.hmnet, partial(_gaussian_scores, model))


def align_adapted(shards: Sequence[Shard], model: GaussianModel) -> tuple[list[Shard], list[str]]:
    """Align each speaker with means that have been adapted to their labels so far, as the ATR report does."""
    return align_with(shards, model.hmnet, partial(_adapted_scores, model))


def align_with(
    shards: Sequence[Shard], hmnet: HMnet, scoring: Scoring, lm_weight: float = _NARROW.lm_weight
) -> tuple[list[Shard], list[str]]:
    aligned = []
    dropped = []
    for shard, lines in each(_align_shard, shards, hmnet, scoring, lm_weight):
        aligned.append(shard)
        dropped += lines
    if not any(shard.has_labels for shard in aligned):
        raise InputError("none of the recordings could be aligned with its transcript")
    return aligned, dropped


def phone_path(lattice: Lattice, transcript: LanguageModel) -> PhonePath:
    phones = [PAUSE_PHONE] * lattice.delay  # a delayed search opens with a pause
    starts = [0] * lattice.delay
    cost = 0.0
    for step in lattice.best_path():
        phone_count = len(step.costs)
        if step.label == NO_WORD:
            phones += [PAUSE_PHONE][:phone_count]
        else:
            phones += transcript.own.phones[step.label : step.label + phone_count].tolist()
        starts += step.frames[:-1]
        cost += sum(step.costs)
    return PhonePath(phones, [*starts, lattice.frames], cost)


def _align_shard(shard: Shard, hmnet: HMnet, scoring: Scoring, lm_weight: float) -> tuple[Shard, list[str]]:
    graph = build_graph(hmnet, 1, 1 / lm_weight)
    beams = [settings.model_copy(update={"lm_weight": lm_weight}) for settings in (_NARROW, _WIDE)]
    decoders: list[Decoder] = []
    aligned = []
    dropped = []
    for take, scores in scoring(shard):
        if not decoders:
            decoders = [Decoder(graph, take.transcript, settings, [0]) for settings in beams]
        if found := _align_take(take, scores, decoders):
            aligned.append(found)
        else:
            dropped.append(f"{take.name}: no path through the transcript fits the audio")

    highest_cost = _outlier_cost(aligned)
    kept = []
    for found in aligned:
        if found.cost_per_frame <= highest_cost:
            kept.append(found)
        else:
            dropped.append(f"{found.take.name}: the transcript fits the audio badly")
    kept.sort(key=lambda found: found.take.start)
    return shard.labelled(found.labels for found in kept), dropped


def _align_take(take: Take, scores: Floats, decoders: Sequence[Decoder]) -> _AlignedTake | None:
    """Use the first decoder that reaches the end of the transcript."""
    if not len(scores):
        return None
    for decoder in decoders:
        decoder.language_model = take.transcript
        decoder.restart()
        decoder.advance(scores)
        lattice = decoder.finish()
        if lattice.complete:
            path = phone_path(lattice, take.transcript)
            return _AlignedTake(take, take.labels(path.phones, path.boundaries), path.cost / len(scores))
    return None


def _outlier_cost(aligned: Sequence[_AlignedTake]) -> float:
    """Return Tukey's fence for the cost per frame, with each take counted by its frames."""
    if not aligned:
        return 0
    costs = np.repeat([found.cost_per_frame for found in aligned], [found.take.frame_count for found in aligned])
    lower, upper = np.percentile(costs, [25, 75])
    return float(upper + _FENCE * (upper - lower))


def _gaussian_scores(model: GaussianModel, shard: Shard) -> Iterator[tuple[Take, Floats]]:
    statics = shard.statics()
    for take in shard.takes():
        yield take, _score_reachable_states(statics, take, model)


def _adapted_scores(model: GaussianModel, shard: Shard) -> Iterator[tuple[Take, Floats]]:
    statics = shard.statics()
    by_speaker = attrgetter("speaker", "voice")
    for _, group in groupby(sorted(shard.takes(), key=by_speaker), by_speaker):
        takes = list(group)
        speech = shard.labelled(shard.labels_in(take) for take in takes)
        mixtures = model.mixtures
        for expanded, labels in speech.batches(model.transform):
            mixtures = smooth_means(expanded, labels, model.hmnet, mixtures)
        adapted = replace(model, mixtures=mixtures)
        for take in takes:
            yield take, _score_reachable_states(statics, take, adapted)


def _score_reachable_states(statics: Floats, take: Take, model: GaussianModel) -> Floats:
    """Score only the states that the transcript can reach, a small part of them all."""
    hmnet = model.hmnet
    scores = np.full((take.frame_count, hmnet.state_count), UNSCORED, np.float32)
    if not take.frame_count:
        return scores
    left, centre, right = take.triphones.T
    states = np.unique(hmnet.paths[hmnet.triphones[left, centre, right]])
    states = states[states >= 0]

    offsets = model.mixtures.offsets
    sizes = offsets[states + 1] - offsets[states]
    packed_offsets = offsets_of(sizes)  # of those states' Gaussians, laid end to end
    gaussians = np.repeat(offsets[states] - packed_offsets[:-1], sizes) + np.arange(packed_offsets[-1])

    features = splice(statics, take.start, take.stop) @ model.transform.T
    densities = model.mixtures.terms[gaussians] @ expand(features).T
    sum_mixtures(densities, packed_offsets, states, scores)
    return scores
