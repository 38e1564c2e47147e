"""From first labels to a Gaussian HMnet with its voice sets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from hmnet._util.arrays import Floats
from hmnet.acoustic.gmm.gaussian import Mixtures
from hmnet.errors import InputError
from hmnet.frontend.features import FrontEnd
from hmnet.frontend.mean import MeanSettings
from hmnet.frontend.spectra import FeatureConfig
from hmnet_training.corpus.shards import Corpus
from hmnet_training.gaussian.alignment import align, align_adapted
from hmnet_training.gaussian.codebooks import start_mixtures
from hmnet_training.gaussian.estimation import baum_welch, fit_voice_sets, flat_model, reestimate
from hmnet_training.gaussian.features import Shard, delta_transform, prepare_features, stored_features
from hmnet_training.gaussian.first_labels import first_labels, retimed
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.gaussian.normalising import fit_normalised
from hmnet_training.gaussian.settings import GaussianSettings, Topology
from hmnet_training.gaussian.sss import grow_hmnet, initial_hmnet
from hmnet_training.gaussian.transforms import estimate_transform
from hmnet_training.jobs import Workspace, log
from hmnet_training.publishing import Published
from hmnet_training.registry import FIXED_TOPOLOGIES, MIXTURE_GROWTH

_FIRST_SHARDS = 4  # enough for context-independent models
_FIRST_MIXTURES = (1, 1, 1, 2, 2, 4, 4, 8)  # in each of their passes
_LEAST_MIXTURES = 6  # even two minutes of speech do worse with fewer
_LEAST_SPEAKERS, _LEAST_SPEAKER_SECONDS = 20, 10  # for speaker-adaptive training, which does harm with a handful


class Trained(NamedTuple):
    front_end: FrontEnd
    model: GaussianModel
    voice_sets: dict[str, Mixtures]
    normalised: Mixtures | None
    originals: list[Shard]  # the corpus's shards, without their copies, as last aligned
    dropped: list[str]


def train_gaussians(
    work: Workspace, corpus: Corpus, settings: GaussianSettings, seed: Published | None = None
) -> Trained:
    settings = _sized(settings, sum(corpus.speaker_seconds.values()) / 3600)
    topology = settings.topology
    front_end, shards = prepare_features(
        work, corpus, settings.analysis, settings.mean, settings.copies, settings.speaker_minutes
    )
    shards, transform, dropped = _label(work, corpus, shards, settings, seed)

    long_enough = [shard.only(least_frames=settings.least_phone_frames) for shard in shards]
    model = work.step(build_topology, _speech_of(topology.voice, long_enough), transform, corpus.phones, topology)
    model = _add_mixtures(work, _speech_of(settings.voice, long_enough), model, settings)
    shards = _speech_of(settings.voice, shards)
    for _ in range(settings.embedded_passes):
        shards, dropped = work.step(align, shards, model)
        model = work.step(embedded_viterbi, shards, model, settings.updates_per_alignment, settings.smoothing)

    voice_sets = {"pooled": model.mixtures}
    if settings.voice_prior:
        voice_sets = work.step(fit_voice_sets, shards, model, settings.voice_prior)
    normalised = _normalised(work, corpus, front_end, shards, model, settings) if settings.normalised else None
    log.info("%d states, %d Gaussians", model.hmnet.state_count, len(model.mixtures.weights))
    front_end = replace(front_end, transform=model.transform)
    return Trained(front_end, model, voice_sets, normalised, shards[: len(corpus.shards)], sorted(set(dropped)))


def labelled_features(
    work: Workspace, corpus: Corpus, aligner: Trained, analysis: FeatureConfig, mean: MeanSettings | None
) -> tuple[FrontEnd, list[Shard]]:
    """Return other features of the corpus, with the aligner's labels."""
    front_end, shards = prepare_features(work, corpus, analysis, mean)
    return front_end, work.step(retimed, shards, analysis, aligner.originals, aligner.front_end.analysis)


def _normalised(
    work: Workspace,
    corpus: Corpus,
    front_end: FrontEnd,
    shards: list[Shard],
    model: GaussianModel,
    settings: GaussianSettings,
) -> Mixtures | None:
    known = [name for name, seconds in corpus.speaker_seconds.items() if name and seconds >= _LEAST_SPEAKER_SECONDS]
    if len(known) < _LEAST_SPEAKERS:
        return None
    unmoved = front_end.for_speaker(front_end.prior_mean, 1e9)
    steady = stored_features(work, corpus, unmoved, settings.copies, settings.speaker_minutes)
    return work.step(fit_normalised, shards, steady, len(settings.copies) + 1, known, model, settings.smoothing)


def _sized(settings: GaussianSettings, hours: float) -> GaussianSettings:
    def size(least: int, most: float, per_root_hour: float | None) -> float:
        return min(most, max(round(per_root_hour * hours**0.5), least)) if per_root_hour else most

    topology, mixtures = settings.topology, size(_LEAST_MIXTURES, settings.mixtures, settings.mixtures_per_root_hour)
    topology = topology.model_copy(update={"states": size(2, topology.states, topology.states_per_root_hour)})
    return settings.model_copy(update={"topology": topology, "mixtures": mixtures})


def _speech_of(voice: str, shards: Sequence[Shard]) -> list[Shard]:
    chosen = [shard.only(voice) for shard in shards]
    if not any(shard.labels is not None and len(shard.labels) for shard in chosen):
        raise InputError(f"there is no {voice} speech to train on")
    return chosen


def _label(
    work: Workspace, corpus: Corpus, shards: list[Shard], settings: GaussianSettings, seed: Published | None
) -> tuple[list[Shard], Floats, list[str]]:
    """Return the shards with labels, the transform that makes their features, and what could not be aligned."""
    transform, originals = delta_transform(settings.analysis.size, settings.deltas), shards[: len(corpus.shards)]
    if settings.aligner:
        aligner = train_gaussians(work, corpus, settings.aligner, seed)
        labelled, dropped = work.step(align_adapted, aligner.originals, aligner.model)
        return work.step(retimed, shards, settings.analysis, labelled, settings.aligner.analysis), transform, dropped

    topology = settings.topology
    first = work.step(first_labels, corpus, originals[:_FIRST_SHARDS], settings.analysis, seed)
    model = work.step(train_context_independent, first, transform, corpus.phones, topology.pause_states)
    if settings.lda:
        # A smaller net on the deltas gives LDA its classes, and the final net better boundaries.
        originals, _ = work.step(align, originals, model)
        small = Topology(states=topology.states // 2, start="phones", max_path=3, pause_states=topology.pause_states)
        model = work.step(build_topology, originals, transform, corpus.phones, small)
        model = work.step(start_mixtures, originals, model, 4, 0.25, settings.pause_mixtures, settings.smoothing)
        model = work.step(baum_welch, originals, model, 2, settings.smoothing)
    shards, dropped = work.step(align, shards, model)
    return shards, work.step(estimate_transform, shards, model, settings.lda) if settings.lda else transform, dropped


def train_context_independent(
    shards: Sequence[Shard], transform: Floats, phones: Sequence[str], pause_states: int
) -> GaussianModel:
    model = flat_model(transform, initial_hmnet(phones, Topology(start="phones", pause_states=pause_states)))
    model, size = baum_welch(shards, model, 2, 10), 1
    for wanted in _FIRST_MIXTURES:
        shards, _ = align(shards, model)
        if wanted > size:
            model, size = start_mixtures(shards, model, wanted, 0.25, 2 * wanted, 10), wanted
        model = baum_welch(shards, model, 1, 10)
    return model


def build_topology(
    shards: Sequence[Shard], transform: Floats, phones: Sequence[str], topology: Topology
) -> GaussianModel:
    if topology.method == "phones":
        hmnet = initial_hmnet(phones, topology.model_copy(update={"start": "phones"}))
    elif topology.method == "half-syllables":
        hmnet = FIXED_TOPOLOGIES.find(topology.method)(shards, phones, topology)
    else:
        return grow_hmnet(shards, transform, phones, topology)
    return baum_welch(shards, flat_model(transform, hmnet), 3, 0)


def _add_mixtures(
    work: Workspace, shards: list[Shard], model: GaussianModel, settings: GaussianSettings
) -> GaussianModel:
    if settings.growth == "vq":
        sizes = (settings.mixtures, settings.mixture_exponent, settings.pause_mixtures)
        model = work.step(start_mixtures, shards, model, *sizes, settings.smoothing)
    else:
        model = MIXTURE_GROWTH.find(settings.growth)(work, shards, model, settings)
    return work.step(baum_welch, shards, model, settings.baum_welch_passes, settings.smoothing)


def embedded_viterbi(shards: Sequence[Shard], model: GaussianModel, updates: int, smoothing: float) -> GaussianModel:
    for _ in range(updates):
        model = reestimate(shards, model, smoothing, viterbi=True)
    return model
