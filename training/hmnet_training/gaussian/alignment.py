"""Phone boundaries for training: guessed at the flat start, and found by the engine's search afterwards."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hmnet.acoustic.gaussian import expand, sum_mixtures
from hmnet.acoustic.occupancy import LABEL
from hmnet.acoustic.scorer import UNSCORED
from hmnet.arrays import Floats, Records, offsets_of
from hmnet.errors import InputError
from hmnet.search.decoder import Decoder
from hmnet.search.graph import build_graph
from hmnet.search.lattice import NO_WORD
from hmnet.search.settings import SearchSettings
from hmnet_training.gaussian.features import Shard, Take, splice
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.jobs import each

_NARROW = SearchSettings(lm_weight=10, beam=20, word_beam=20, lattice_beam=0, max_active=100, pause_cost=0.7)
_WIDE = _NARROW.model_copy(update={"beam": 80, "word_beam": 80, "max_active": 1000})
_FENCE = 3  # interquartile ranges above the upper quartile of the cost per frame, beyond which a take is dropped


def flat_start(shard: Shard) -> Shard:
    """Share the loud part of each take equally among its phones."""
    statics, labels = shard.statics(), [np.empty(0, LABEL)]
    for take in shard.takes():
        if take.stop - take.start > 3 * len(take.phones) > 0:
            power = statics[take.start : take.stop, 0]
            loud = np.flatnonzero(power >= np.percentile(power, [10, 95]) @ [0.6, 0.4])
            frames = np.linspace(loud[0], loud[-1] + 1, len(take.phones) + 1).round().tolist()
            labels.append(_labels(take, [0, *take.phones, 0], [0, *frames, len(power)]))
    return replace(shard, labels=np.concatenate(labels))


def align(shards: Sequence[Shard], model: GaussianModel) -> tuple[list[Shard], list[str]]:
    """Return the shards with new labels, and a line for each take that had to be left out."""
    results = list(each(_align_shard, [Shard(shard.path) for shard in shards], model))
    if not any(len(labels) for labels, _ in results):
        raise InputError("none of the recordings could be aligned with its transcript")
    aligned = [Shard(shard.path, labels) for shard, (labels, _) in zip(shards, results, strict=True)]
    return aligned, [line for _, lines in results for line in lines]


def _align_shard(shard: Shard, model: GaussianModel) -> tuple[Records, list[str]]:
    statics, takes, graph = shard.statics(), shard.takes(), build_graph(model.hmnet, 1, 1 / _NARROW.lm_weight)
    decoders = [Decoder(graph, takes[0].transcript, settings, [0]) for settings in (_NARROW, _WIDE)]
    aligned, dropped = [], []
    for take in takes:
        if found := take.stop > take.start and _align_take(take, _score_own_states(statics, take, model), decoders):
            aligned.append((take, *found))
        else:
            dropped.append(f"{take.name}: no path through the transcript fits the audio")
    costs = (
        np.repeat([cost for *_, cost in aligned], [take.stop - take.start for take, *_ in aligned]) if aligned else 0
    )
    lower, upper = np.percentile(costs, [25, 75])
    worst = upper + _FENCE * (upper - lower)
    dropped += [f"{take.name}: the transcript fits the audio badly" for take, _, cost in aligned if cost > worst]
    return np.concatenate([np.empty(0, LABEL), *(labels for _, labels, cost in aligned if cost <= worst)]), dropped


def _align_take(take: Take, scores: Floats, decoders: Sequence[Decoder]) -> tuple[Records, float] | None:
    """Return the labels and the cost per frame from the first decoder that reaches the end of the transcript."""
    for decoder in decoders:
        decoder.language = take.transcript
        decoder.restart()
        decoder.advance(scores)
        if (lattice := decoder.finish()).complete:
            phones, frames, cost = [0] * lattice.delay, [0] * lattice.delay, 0.0  # a delayed search opens with a pause
            for step in lattice.best_path():
                word = take.transcript.own.phones[step.label :] if step.label != NO_WORD else np.zeros(1, int)
                phones += word[: len(step.costs)].tolist()
                frames += step.frames[:-1]
                cost += sum(step.costs)
            return _labels(take, phones, [*frames, len(scores)]), cost / len(scores)
    return None


def _score_own_states(statics: Floats, take: Take, model: GaussianModel) -> Floats:
    """Score only the states that the transcript can reach, a small part of them all."""
    hmnet, offsets = model.hmnet, model.mixtures.offsets
    states = np.unique(hmnet.paths[hmnet.triphones[tuple(take.triphones.T)]])
    states = states[states >= 0]
    sizes = offsets[states + 1] - offsets[states]
    own_offsets = offsets_of(sizes)
    gaussians = np.repeat(offsets[states] - own_offsets[:-1], sizes) + np.arange(own_offsets[-1])
    terms = model.mixtures.terms[gaussians] @ expand(splice(statics, take.start, take.stop) @ model.transform.T).T
    scores = np.full((take.stop - take.start, hmnet.state_count), UNSCORED, np.float32)
    sum_mixtures(terms, own_offsets, states, scores)
    return scores


def _labels(take: Take, phones: Sequence[int], frames: Sequence[float]) -> Records:
    labels = np.zeros(len(phones), LABEL)
    labels["start"], labels["stop"] = np.add(frames[:-1], take.start), np.add(frames[1:], take.start)
    labels["centre"], labels["voice"], labels["weight"] = phones, take.voice, take.weight
    labels["left"][1:], labels["right"][:-1] = phones[:-1], phones[1:]
    return labels[labels["stop"] > labels["start"]]
