"""Fitting a profile to a model, by the methods that its kind of scorer has."""

import numpy as np

from hmnet.acoustic.fuzzy_vq import FuzzyVqScorer
from hmnet.acoustic.gaussian import GaussianScorer, expand
from hmnet.acoustic.hybrid import HybridScorer
from hmnet.acoustic.scorer import Scorer
from hmnet.acoustic.topology import HMnet
from hmnet.adaptation.discrete import adapt_codebooks
from hmnet.adaptation.fmllr import estimate_fmllr
from hmnet.adaptation.profile import Profile
from hmnet.adaptation.segment_mapping import map_segments
from hmnet.adaptation.speaker_mixture import mix_voice_sets
from hmnet.adaptation.vfs import smooth_means
from hmnet.arrays import Floats, Records
from hmnet.errors import InputError
from hmnet.frontend.pipeline import FeatureStream
from hmnet.model.card import Card
from hmnet.model.model import Model
from hmnet.options import Method

METHODS: dict[str, tuple[Method, ...]] = {
    "gaussian": ("all", "speaker-mixture", "fmllr", "map-vfs"),
    "fuzzy-vq": ("all", "codebook-mapping", "map-vfs"),
    "hybrid": ("all", "segment-mapping"),
}


def check_method(card: Card, method: Method) -> None:
    if card.scorer.kind not in METHODS:
        raise InputError(f"{card.name} cannot use a profile; Gaussian models such as ja-hmnet can")
    if method not in (methods := METHODS[card.scorer.kind]):
        raise InputError(f"for {card.name}, the method must be one of {', '.join(methods)}")


def adapted_scorer(model: Model, data: bytes) -> Scorer:
    profile = Profile.from_bytes(data)
    labels, scorer, method = profile.labels(model.card), model.scorer, profile.header.method
    check_method(model.card, method)
    if not len(labels):
        raise InputError("the profile holds no speech")
    features = FeatureStream(model.front_end).transform(profile.statics, last=True)
    if isinstance(scorer, FuzzyVqScorer):
        return adapt_codebooks(scorer, features, labels, model.hmnet, method)
    if isinstance(scorer, HybridScorer):
        return map_segments(scorer, features, labels)
    assert isinstance(scorer, GaussianScorer)
    return _adapt_gaussians(scorer, features, labels, model.hmnet, method)


def _adapt_gaussians(scorer: GaussianScorer, features: Floats, labels: Records, hmnet: HMnet, method: Method) -> Scorer:
    """Each method builds on the one before."""
    mixtures, transform = scorer.voice_sets[0], None
    if method in ("all", "speaker-mixture"):
        mixtures = mix_voice_sets(expand(features), labels, hmnet, scorer.voice_sets)
    if method in ("all", "fmllr"):
        transform = estimate_fmllr(features, labels, hmnet, mixtures).astype(np.float32)
        features = features @ transform[:-1] + transform[-1]
    if method in ("all", "map-vfs"):
        mixtures = smooth_means(expand(features), labels, hmnet, mixtures)
    return GaussianScorer((mixtures,), transform)
