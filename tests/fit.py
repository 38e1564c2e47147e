"""How well a model fits a speaker, for tests that must fail when adapting does nothing."""

import numpy as np

from hmnet.acoustic.gmm.occupancy import state_occupancy
from hmnet.adaptation.profile import Profile
from hmnet.frontend.features import FeatureStream
from hmnet.options import Options
from hmnet.pipeline.task import Task
from synthetic import RATE


def fit(recognizer, samples, text, profile=None):
    """Return the mean log posterior, per frame, of the states of a short recording's phones, in the first voice set.

    The features and phone boundaries do not depend on `profile`, so only a change of the scorer changes the result.
    """
    model = recognizer.model
    aligned = Profile.from_bytes(recognizer.adapt([(samples, text)], sample_rate=RATE))
    features = FeatureStream(model.front_end).transform(aligned.statics, last=True)
    scorer = Task(model, Options(profile=profile)).scorer
    scores = scorer.start().score(features, [0], last=True)[:, : model.hmnet.state_count].copy()
    occupancy, _ = state_occupancy(scores, aligned.labels(model.card), model.hmnet)
    log_posteriors = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
    return float((occupancy * log_posteriors).sum() / occupancy.sum())
