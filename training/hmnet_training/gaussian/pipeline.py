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
from hmnet_training.gaussian.estimation import baum_welch, embedded_viterbi, fit_voice_sets, flat_model
from hmnet_training.gaussian.extraction import prepare_features, stored_features
from hmnet_training.gaussian.features import Shard, delta_transform
from hmnet_training.gaussian.first_labels import first_labels, retimed
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.gaussian.settings import GaussianSettings, Topology
from hmnet_training.gaussian.speaker_adaptive import fit_normalised
from hmnet_training.gaussian.sss import grow_hmnet, initial_hmnet
from hmnet_training.gaussian.transforms import estimate_transform
from hmnet_training.jobs import Workspace, log
from hmnet_training.publishing import Published
from hmnet_training.registry import FIXED_TOPOLOGIES, MIXTURE_GROWTH

_FIRST_SHARDS = 4  # enough for context-independent models
_FIRST_MIXTURES = (1, 1, 1, 2, 2, 4, 4, 8)  # in each of their passes
_FIRST_SMOOTHING = 10
_FIRST_EXPONENT = 0.25  # as `mixture_exponent`, in the models that only align
_LEAST_MIXTURES = 6  # even two minutes of speech do worse with fewer
_LEAST_STATES = 2
_LEAST_SPEAKERS = 20  # for speaker-adaptive training, which does harm with a handful
_LEAST_SPEAKER_SECONDS = 10
_IMMOVABLE_PRIOR_FRAMES = 1e9


class Trained(NamedTuple):
    """A finished Gaussian model, and the alignment that other scorers learn from."""

    front_end: FrontEnd
    model: GaussianModel
    voice_sets: dict[str, Mixtures]
    normalised: Mixtures | None  # from speaker-adaptive training
    originals: list[Shard]  # the corpus's shards, without their copies, as last aligned
    dropped: list[str]  # a line for each take that was left out


class _Labelled(NamedTuple):
    """The speech as it is when the final HMnet starts to grow."""

    shards: list[Shard]
    transform: Floats  # from spliced statics to features
    dropped: list[str]


def train_gaussians(
    work: Workspace, corpus: Corpus, settings: GaussianSettings, seed: Published | None = None
) -> Trained:
    """A `seed` model gives the first labels; otherwise training has a flat start."""
    settings = _sized(settings, hours=corpus.seconds / 3600)
    topology = settings.topology
    front_end, shards = prepare_features(
        work, corpus, settings.analysis, settings.mean, settings.copies, settings.speaker_minutes
    )
    if settings.aligner:
        shards, transform, dropped = _label_with_aligner(work, corpus, shards, settings, seed)
    else:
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
    normalised = None
    if settings.normalised:
        normalised = _train_speaker_adaptively(work, corpus, front_end, shards, model, settings)
    log.info("%d states, %d Gaussians", model.hmnet.state_count, len(model.mixtures.weights))
    return Trained(
        front_end=replace(front_end, transform=model.transform),
        model=model,
        voice_sets=voice_sets,
        normalised=normalised,
        originals=shards[: len(corpus.shards)],
        dropped=sorted(set(dropped)),
    )


def labelled_features(
    work: Workspace, corpus: Corpus, aligner: Trained, config: FeatureConfig, mean: MeanSettings | None
) -> tuple[FrontEnd, list[Shard]]:
    """Return other features of the corpus, with the aligner's labels."""
    front_end, shards = prepare_features(work, corpus, config, mean)
    return front_end, work.step(retimed, shards, config, aligner.originals, aligner.front_end.analysis)


def _sized(settings: GaussianSettings, hours: float) -> GaussianSettings:
    """Cut the numbers of states and Gaussians down to what this much speech can train."""

    def size(least: int, most: float, per_root_hour: float | None) -> float:
        if not per_root_hour:
            return most
        return min(most, max(round(per_root_hour * hours**0.5), least))

    states = size(_LEAST_STATES, settings.topology.states, settings.topology.states_per_root_hour)
    mixtures = size(_LEAST_MIXTURES, settings.mixtures, settings.mixtures_per_root_hour)
    topology = settings.topology.model_copy(update={"states": states})
    return settings.model_copy(update={"topology": topology, "mixtures": mixtures})


def _speech_of(voice: str, shards: Sequence[Shard]) -> list[Shard]:
    chosen = [shard.only(voice) for shard in shards]
    if not any(shard.has_labels for shard in chosen):
        raise InputError(f"there is no {voice} speech to train on")
    return chosen


def _label_with_aligner(
    work: Workspace, corpus: Corpus, shards: list[Shard], settings: GaussianSettings, seed: Published | None
) -> _Labelled:
    """Train a whole other model, and align each speaker with it."""
    assert settings.aligner
    aligner = train_gaussians(work, corpus, settings.aligner, seed)
    aligned, dropped = work.step(align_adapted, aligner.originals, aligner.model)
    shards = work.step(retimed, shards, settings.analysis, aligned, settings.aligner.analysis)
    return _Labelled(shards, delta_transform(settings.analysis.size, settings.deltas), dropped)


def _label(
    work: Workspace, corpus: Corpus, shards: list[Shard], settings: GaussianSettings, seed: Published | None
) -> _Labelled:
    """Align with context-independent models, and estimate LDA if the recipe wants it."""
    topology = settings.topology
    deltas = delta_transform(settings.analysis.size, settings.deltas)
    originals = shards[: len(corpus.shards)]
    first = work.step(first_labels, corpus, originals[:_FIRST_SHARDS], settings.analysis, seed)
    model = work.step(train_context_independent, first, deltas, corpus.phones, topology.pause_states)
    if not settings.lda:
        shards, dropped = work.step(align, shards, model)
        return _Labelled(shards, deltas, dropped)

    # A smaller HMnet on the deltas gives LDA its classes, and the final HMnet better boundaries.
    originals, _ = work.step(align, originals, model)
    small = Topology(states=topology.states // 2, start="phones", max_path=3, pause_states=topology.pause_states)
    model = work.step(build_topology, originals, deltas, corpus.phones, small)
    model = work.step(
        start_mixtures,
        originals,
        model,
        mixtures=4,
        exponent=_FIRST_EXPONENT,
        pause_mixtures=settings.pause_mixtures,
        smoothing=settings.smoothing,
    )
    model = work.step(baum_welch, originals, model, passes=2, smoothing=settings.smoothing)
    shards, dropped = work.step(align, shards, model)
    return _Labelled(shards, work.step(estimate_transform, shards, model, settings.lda), dropped)


def train_context_independent(
    shards: Sequence[Shard], transform: Floats, phones: Sequence[str], pause_states: int
) -> GaussianModel:
    hmnet = initial_hmnet(phones, Topology(start="phones", pause_states=pause_states))
    model = baum_welch(shards, flat_model(transform, hmnet), passes=2, smoothing=_FIRST_SMOOTHING)
    size = 1
    for wanted in _FIRST_MIXTURES:
        shards, _ = align(shards, model)
        if wanted > size:
            size = wanted
            model = start_mixtures(shards, model, size, _FIRST_EXPONENT, 2 * size, _FIRST_SMOOTHING)
        model = baum_welch(shards, model, passes=1, smoothing=_FIRST_SMOOTHING)
    return model


def build_topology(
    shards: Sequence[Shard], transform: Floats, phones: Sequence[str], topology: Topology
) -> GaussianModel:
    """Return the HMnet that the recipe asks for, with one Gaussian in each state."""
    if topology.method == "phones":
        hmnet = initial_hmnet(phones, topology.model_copy(update={"start": "phones"}))
    elif topology.method == "half-syllables":
        hmnet = FIXED_TOPOLOGIES.find(topology.method)(shards, phones, topology)
    else:
        return grow_hmnet(shards, transform, phones, topology)
    return baum_welch(shards, flat_model(transform, hmnet), passes=3, smoothing=0)


def _add_mixtures(
    work: Workspace, shards: list[Shard], model: GaussianModel, settings: GaussianSettings
) -> GaussianModel:
    if settings.growth == "vq":
        sizes = (settings.mixtures, settings.mixture_exponent, settings.pause_mixtures)
        model = work.step(start_mixtures, shards, model, *sizes, settings.smoothing)
    else:
        model = MIXTURE_GROWTH.find(settings.growth)(work, shards, model, settings)
    return work.step(baum_welch, shards, model, settings.baum_welch_passes, settings.smoothing)


def _train_speaker_adaptively(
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
    fixed_mean = front_end.for_speaker(front_end.prior_mean, _IMMOVABLE_PRIOR_FRAMES)
    fixed_mean_shards = stored_features(work, corpus, fixed_mean, settings.copies, settings.speaker_minutes)
    versions = 1 + len(settings.copies)
    return work.step(fit_normalised, shards, fixed_mean_shards, versions, known, model, settings.smoothing)
