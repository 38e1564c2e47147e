"""Fitting a profile to a model, by the methods that its kind of scorer has."""

from collections.abc import Sequence

from hmnet._util.arrays import Floats, Records
from hmnet.acoustic.gmm.gaussian import GaussianScorer, Mixtures, expand, map_features
from hmnet.acoustic.scorer import Scorer
from hmnet.acoustic.topology import HMnet
from hmnet.adaptation.fmllr import estimate_fmllr
from hmnet.adaptation.profile import Profile
from hmnet.adaptation.speaker_mixture import mix_voice_sets
from hmnet.adaptation.vfs import smooth_means
from hmnet.classic.codebook_mapping import adapt_codebooks
from hmnet.classic.fuzzy_vq import FuzzyVqScorer
from hmnet.classic.hybrid import HybridScorer
from hmnet.classic.segment_mapping import map_segments
from hmnet.errors import InputError
from hmnet.frontend.features import FeatureStream, FrontEnd
from hmnet.model.card import Card
from hmnet.model.model import Model
from hmnet.options import Method

METHODS: dict[str, tuple[Method, ...]] = {
    "gaussian": ("all", "speaker-mixture", "fmllr", "map-vfs"),
    "fuzzy-vq": ("all", "codebook-mapping", "map-vfs"),
    "hybrid": ("all", "segment-mapping"),
}
_WITH_FMLLR = ("all", "fmllr")


def check_method(card: Card, method: Method) -> None:
    if card.scorer.kind not in METHODS:
        raise InputError(f"{card.name} cannot use a profile; Gaussian models such as ja-hmnet can")
    if method not in (methods := METHODS[card.scorer.kind]):
        raise InputError(f"for {card.name}, the method must be one of {', '.join(methods)}")


def adapt(model: Model, data: bytes) -> tuple[FrontEnd, Scorer]:
    profile = Profile.from_bytes(data)
    labels = profile.labels(model.card)
    check_method(model.card, profile.header.method)
    if not len(labels):
        raise InputError("the profile holds no speech")
    return model.front_end.for_speaker(profile.mean), _adapted_scorer(model, profile, labels)


def normalised_set(model: Model, method: Method) -> Mixtures | None:
    """Return the Gaussians of speaker-adaptive training, if the model has them and the method has fMLLR."""
    scorer = model.scorer
    return scorer.normalised if isinstance(scorer, GaussianScorer) and method in _WITH_FMLLR else None


def _adapted_scorer(model: Model, profile: Profile, labels: Records) -> Scorer:
    scorer, method = model.scorer, profile.header.method
    features = FeatureStream(model.front_end).transform(profile.statics, last=True)
    if isinstance(scorer, FuzzyVqScorer):
        return adapt_codebooks(scorer, features, labels, model.hmnet, method)
    if isinstance(scorer, HybridScorer):
        return map_segments(scorer, features, labels)
    assert isinstance(scorer, GaussianScorer)
    normalised = None if profile.mean is None else normalised_set(model, method)
    return _adapt_gaussians((normalised,) if normalised else scorer.voice_sets, features, labels, model.hmnet, method)


def _adapt_gaussians(
    sets: Sequence[Mixtures], features: Floats, labels: Records, hmnet: HMnet, method: Method
) -> Scorer:
    """Each method builds on the one before."""
    mixtures, transform = sets[0], None
    if method in ("all", "speaker-mixture") and len(sets) > 1:
        mixtures = mix_voice_sets(expand(features), labels, hmnet, sets)
    if method in _WITH_FMLLR:
        transform = estimate_fmllr(features, labels, hmnet, mixtures)
    if method in ("all", "map-vfs"):
        mixtures = smooth_means(expand(map_features(features, transform)), labels, hmnet, mixtures)
    return GaussianScorer((mixtures,), transform)
