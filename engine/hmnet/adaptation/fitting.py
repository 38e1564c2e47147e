"""Fitting a profile to a model. Each method builds on the one before: speaker mixture, fMLLR, then MAP with VFS."""

import numpy as np

from hmnet.acoustic.gaussian import GaussianScorer, expand
from hmnet.adaptation.fmllr import estimate_fmllr
from hmnet.adaptation.profile import Profile
from hmnet.adaptation.speaker_mixture import mix_voice_sets
from hmnet.adaptation.vfs import smooth_means
from hmnet.errors import InputError
from hmnet.frontend.pipeline import FeatureStream
from hmnet.model.model import Model


def gaussian_scorer(model: Model) -> GaussianScorer:
    if not isinstance(model.scorer, GaussianScorer):
        raise InputError(f"profiles are for Gaussian models such as ja-hmnet; {model.card.name} cannot use one")
    return model.scorer


def adapted_scorer(model: Model, data: bytes) -> GaussianScorer:
    profile = Profile.from_bytes(data)
    labels, voice_sets, method = profile.labels(model.card), gaussian_scorer(model).voice_sets, profile.header.method
    if not len(labels):
        raise InputError("the profile holds no speech")
    features = FeatureStream(model.front_end).transform(profile.statics, last=True)
    mixtures, transform = voice_sets[0], None
    if method in ("all", "speaker-mixture"):
        mixtures = mix_voice_sets(expand(features), labels, model.hmnet, voice_sets)
    if method in ("all", "fmllr"):
        transform = estimate_fmllr(features, labels, model.hmnet, mixtures).astype(np.float32)
        features = features @ transform[:-1] + transform[-1]
    if method in ("all", "map-vfs"):
        mixtures = smooth_means(expand(features), labels, model.hmnet, mixtures)
    return GaussianScorer((mixtures,), transform)
