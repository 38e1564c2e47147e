"""Fitting a profile to a model, by the methods that its kind of scorer has."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from hmnet._util.arrays import Floats, Records
from hmnet._util.registry import Registry
from hmnet.acoustic.gmm.gaussian import GaussianScorer, Mixtures, expand, map_features
from hmnet.acoustic.scorer import Scorer
from hmnet.acoustic.topology import HMnet
from hmnet.adaptation.fmllr import estimate_fmllr
from hmnet.adaptation.profile import Profile
from hmnet.adaptation.speaker_mixture import mix_voice_sets
from hmnet.adaptation.vfs import smooth_means
from hmnet.errors import InputError
from hmnet.frontend.features import FeatureStream, FrontEnd
from hmnet.model.card import Card
from hmnet.model.model import Model
from hmnet.options import Method

METHODS: dict[str, tuple[Method, ...]] = {"gaussian": ("all", "speaker-mixture", "fmllr", "map-vfs")}
_WITH_FMLLR = ("all", "fmllr")


class Adapter(NamedTuple):
    """How a registered kind of scorer is fitted to a speaker."""

    methods: tuple[Method, ...]
    fit: Callable[[Any, Floats, Records, HMnet, Method], Scorer]  # takes the scorer, features and their labels


_ADAPTERS: Registry[Adapter] = Registry("hmnet.classic:ADAPTERS")


def check_method(card: Card, method: Method) -> None:
    kind = card.scorer.kind
    methods = _ADAPTERS[kind].methods if kind in _ADAPTERS else METHODS.get(kind)
    if methods is None:
        raise InputError(f"{card.name} cannot use a profile; Gaussian models such as ja-hmnet can")
    if method not in methods:
        raise InputError(f"for {card.name}, the method must be one of {', '.join(methods)}")


def adapt(model: Model, data: bytes) -> tuple[FrontEnd, Scorer]:
    """Return the front-end and scorer for the speaker of a saved profile."""
    profile = Profile.from_bytes(data)
    labels = profile.labels(model.card)
    check_method(model.card, profile.header.method)
    if not len(labels):
        raise InputError("the profile holds no speech")
    return model.front_end.for_speaker(profile.mean), _adapted_scorer(model, profile, labels)


def normalised_set(model: Model, method: Method) -> Mixtures | None:
    """Return the Gaussians of speaker-adaptive training, if the model has them and the method has fMLLR."""
    if isinstance(model.scorer, GaussianScorer) and method in _WITH_FMLLR:
        return model.scorer.normalised
    return None


def _adapted_scorer(model: Model, profile: Profile, labels: Records) -> Scorer:
    method = profile.header.method
    features = FeatureStream(model.front_end).transform(profile.statics, last=True)
    if not isinstance(model.scorer, GaussianScorer):
        return _ADAPTERS[model.card.scorer.kind].fit(model.scorer, features, labels, model.hmnet, method)
    normalised = None if profile.mean is None else normalised_set(model, method)
    voice_sets = (normalised,) if normalised else model.scorer.voice_sets
    return _adapt_gaussians(voice_sets, features, labels, model.hmnet, method)


def _adapt_gaussians(
    voice_sets: Sequence[Mixtures], features: Floats, labels: Records, hmnet: HMnet, method: Method
) -> Scorer:
    """Each method builds on the one before."""
    mixtures = voice_sets[0]
    transform = None
    if method in ("all", "speaker-mixture") and len(voice_sets) > 1:
        mixtures = mix_voice_sets(expand(features), labels, hmnet, voice_sets)
    if method in _WITH_FMLLR:
        transform = estimate_fmllr(features, labels, hmnet, mixtures)
    if method in ("all", "map-vfs"):
        mixtures = smooth_means(expand(map_features(features, transform)), labels, hmnet, mixtures)
    return GaussianScorer((mixtures,), transform)
