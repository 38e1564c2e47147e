"""From a flat start to a Gaussian HMnet with its voice sets."""

from collections.abc import Sequence
from typing import NamedTuple

from hmnet.acoustic.gaussian import Mixtures
from hmnet.arrays import Floats
from hmnet.frontend.pipeline import FrontEnd
from hmnet_training.corpus.shards import Corpus
from hmnet_training.gaussian import features
from hmnet_training.gaussian.alignment import align, flat_start
from hmnet_training.gaussian.codebooks import start_mixtures
from hmnet_training.gaussian.estimation import fit_voice_sets, flat_model, reestimate
from hmnet_training.gaussian.features import Shard
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.gaussian.settings import GaussianSettings, Topology
from hmnet_training.gaussian.sss import grow_hmnet, initial_hmnet
from hmnet_training.gaussian.transforms import estimate_transform
from hmnet_training.jobs import Workspace, each, log

_FLAT_START_SHARDS = 4
_FLAT_START_MIXTURES = (1, 1, 1, 2, 2, 4, 4, 8)  # in each pass


class Trained(NamedTuple):
    front_end: FrontEnd
    model: GaussianModel
    voice_sets: dict[str, Mixtures]
    originals: list[Shard]  # the corpus's shards, without their copies, as last aligned
    dropped: list[str]


def train_gaussians(work: Workspace, corpus: Corpus, settings: GaussianSettings) -> Trained:
    analysis, mean, topology, phones = settings.analysis, settings.mean, settings.topology, len(corpus.phones)
    if topology.states_per_root_hour:
        states = round(topology.states_per_root_hour * (sum(corpus.speaker_seconds.values()) / 3600) ** 0.5)
        topology = topology.model_copy(update={"states": min(topology.states, max(states, 2))})
    prior = work.step(features.prior_mean, corpus, analysis, mean.emphasis) if mean else None
    inputs = (corpus, FrontEnd(analysis, mean, prior), settings.copies, settings.speaker_minutes)
    shards = work.step(features.extract_features, *inputs, work.folder_for(*inputs))
    originals = shards[: len(corpus.shards)]

    transform = features.delta_transform(analysis.size, settings.deltas)
    model = work.step(
        train_context_independent, originals[:_FLAT_START_SHARDS], transform, phones, topology.pause_states
    )
    if settings.lda:
        # A smaller net on the deltas gives LDA its classes, and the final net better boundaries.
        originals, _ = work.step(align, originals, model)
        first = Topology(states=topology.states // 2, start="phones", max_path=3, pause_states=topology.pause_states)
        model = work.step(grow_hmnet, originals, transform, phones, first)
        model = work.step(start_mixtures, originals, model, 4, 0.25, settings.pause_mixtures, settings.smoothing)
        model = work.step(baum_welch, originals, model, 2, settings.smoothing)
    shards, dropped = work.step(align, shards, model)
    if settings.lda:
        transform = work.step(estimate_transform, shards, model, settings.lda)

    model = work.step(grow_hmnet, shards, transform, phones, topology)
    sizes = (settings.mixtures, settings.mixture_exponent, settings.pause_mixtures)
    model = work.step(start_mixtures, shards, model, *sizes, settings.smoothing)
    model = work.step(baum_welch, shards, model, settings.baum_welch_passes, settings.smoothing)
    for _ in range(settings.embedded_passes):
        shards, dropped = work.step(align, shards, model)
        model = work.step(embedded_viterbi, shards, model, settings.smoothing)
    voice_sets = {"pooled": model.mixtures}
    if settings.voice_prior:
        voice_sets = work.step(fit_voice_sets, shards, model, settings.voice_prior)
    log.info("%d states, %d Gaussians", model.hmnet.state_count, len(model.mixtures.weights))
    front_end = FrontEnd(analysis, mean, prior, model.transform)
    return Trained(front_end, model, voice_sets, shards[: len(corpus.shards)], sorted(set(dropped)))


def train_context_independent(
    shards: Sequence[Shard], transform: Floats, phones: int, pause_states: int
) -> GaussianModel:
    model = flat_model(transform, initial_hmnet(phones, Topology(start="phones", pause_states=pause_states)))
    shards = list(each(flat_start, shards))
    model, size = baum_welch(shards, model, 2, 10), 1
    for wanted in _FLAT_START_MIXTURES:
        shards, _ = align(shards, model)
        if wanted > size:
            model, size = start_mixtures(shards, model, wanted, 0.25, 2 * wanted, 10), wanted
        model = baum_welch(shards, model, 1, 10)
    return model


def baum_welch(shards: Sequence[Shard], model: GaussianModel, passes: int, smoothing: float) -> GaussianModel:
    for _ in range(passes):
        model = reestimate(shards, model, smoothing)
    return model


def embedded_viterbi(shards: Sequence[Shard], model: GaussianModel, smoothing: float) -> GaussianModel:
    """Re-estimate twice on one alignment, which costs far more than a pass does."""
    return reestimate(shards, reestimate(shards, model, smoothing, viterbi=True), smoothing, viterbi=True)
