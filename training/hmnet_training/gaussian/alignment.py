"""Phone boundaries for training, found by the engine's search."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import attrgetter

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
from hmnet_training.gaussian.features import Shard, Take, splice
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.jobs import each

Scoring = Callable[[Shard], Iterator[tuple[Take, Floats]]]  # yields every take with its scores
_NARROW = SearchSettings(lm_weight=10, beam=20, word_beam=20, lattice_beam=0, max_active=100, pause_cost=0.7)
_WIDE = _NARROW.model_copy(update={"beam": 80, "word_beam": 80, "max_active": 1000})
_FENCE = 3  # interquartile ranges above the upper quartile of the cost per frame, beyond which a take is dropped


def align(shards: Sequence[Shard], model: GaussianModel) -> tuple[list[Shard], list[str]]:
    """Return the shards with new labels, and a line for each take that had to be left out."""
    return align_with(shards, model.hmnet, partial(_gaussian_scores, model))


def align_adapted(shards: Sequence[Shard], model: GaussianModel) -> tuple[list[Shard], list[str]]:
    """Align each speaker with means that have been adapted to their labels so far, as the report does."""
    return align_with(shards, model.hmnet, partial(_adapted_scores, model))


def align_with(
    shards: Sequence[Shard], hmnet: HMnet, scoring: Scoring, weight: float = _NARROW.lm_weight
) -> tuple[list[Shard], list[str]]:
    results = list(each(_align_shard, shards, hmnet, scoring, weight))
    if not any(shard.labels is not None and len(shard.labels) for shard, _ in results):
        raise InputError("none of the recordings could be aligned with its transcript")
    return [shard for shard, _ in results], [line for _, lines in results for line in lines]


def phones_and_frames(lattice: Lattice, transcript: LanguageModel) -> tuple[list[int], list[int], float]:
    """Return the best path's phones, their boundaries and their cost."""
    phones, frames, cost = [0] * lattice.delay, [0] * lattice.delay, 0.0  # a delayed search opens with a pause
    for step in lattice.best_path():
        word = transcript.own.phones[step.label :] if step.label != NO_WORD else np.zeros(1, int)
        phones += word[: len(step.costs)].tolist()
        frames += step.frames[:-1]
        cost += sum(step.costs)
    return phones, [*frames, lattice.frames], cost


def _align_shard(shard: Shard, hmnet: HMnet, scoring: Scoring, weight: float) -> tuple[Shard, list[str]]:
    graph, decoders, aligned, dropped = build_graph(hmnet, 1, 1 / weight), list[Decoder](), [], []
    for take, scores in scoring(shard):
        widths = (settings.model_copy(update={"lm_weight": weight}) for settings in (_NARROW, _WIDE))
        decoders = decoders or [Decoder(graph, take.transcript, settings, [0]) for settings in widths]
        if found := len(scores) and _align_take(take, scores, decoders):
            aligned.append((take, *found))
        else:
            dropped.append(f"{take.name}: no path through the transcript fits the audio")
    costs = (
        np.repeat([cost for *_, cost in aligned], [take.stop - take.start for take, *_ in aligned]) if aligned else 0
    )
    lower, upper = np.percentile(costs, [25, 75])
    worst = upper + _FENCE * (upper - lower)
    dropped += [f"{take.name}: the transcript fits the audio badly" for take, _, cost in aligned if cost > worst]
    aligned.sort(key=lambda found: found[0].start)
    return shard.labelled(labels for _, labels, cost in aligned if cost <= worst), dropped


def _align_take(take: Take, scores: Floats, decoders: Sequence[Decoder]) -> tuple[Records, float] | None:
    """Return the labels and the cost per frame from the first decoder that reaches the end of the transcript."""
    for decoder in decoders:
        decoder.language_model = take.transcript
        decoder.restart()
        decoder.advance(scores)
        if (lattice := decoder.finish()).complete:
            phones, frames, cost = phones_and_frames(lattice, take.transcript)
            return take.labels(phones, frames), cost / len(scores)
    return None


def _gaussian_scores(model: GaussianModel, shard: Shard) -> Iterator[tuple[Take, Floats]]:
    statics = shard.statics()
    return ((take, _score_own_states(statics, take, model)) for take in shard.takes())


def _adapted_scores(model: GaussianModel, shard: Shard) -> Iterator[tuple[Take, Floats]]:
    statics, key = shard.statics(), attrgetter("speaker", "voice")
    for _, group in groupby(sorted(shard.takes(), key=key), key):
        takes, own = list(group), model
        heard = shard.labelled(shard.labels_in(take) for take in takes)
        for expanded, labels in heard.batches(model.transform):
            own = replace(own, mixtures=smooth_means(expanded, labels, own.hmnet, own.mixtures))
        yield from ((take, _score_own_states(statics, take, own)) for take in takes)


def _score_own_states(statics: Floats, take: Take, model: GaussianModel) -> Floats:
    """Score only the states that the transcript can reach, a small part of them all."""
    if take.stop == take.start:
        return np.empty((0, model.hmnet.state_count), np.float32)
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
