"""Segmental speaker mapping (Fukuzawa and others, 1992): a network moves a speaker's frames towards the model's."""

from dataclasses import replace

import numpy as np

from hmnet._util.arrays import Floats, Ints, Records
from hmnet.acoustic.gmm.occupancy import label_frames
from hmnet.adaptation.fitting import Adapter
from hmnet.classic.hybrid import PHONE_PARTS, SEGMENT_SPAN, HybridScorer
from hmnet.classic.perceptron import sigmoid, time_delay

_HIDDEN, _STEPS, _BATCH, _RATE, _MOMENTUM = 32, 800, 128, 0.05, 0.9
_PRIOR_FRAMES = 10  # in which each part of a phone needs no move


def phone_parts(labels: Records) -> tuple[Ints, Ints]:
    """Return the labelled frames, and the part of a phone that each is in."""
    frames, owners = label_frames(labels)
    start, stop = labels["start"][owners], labels["stop"][owners]
    return frames, labels["centre"][owners].astype(np.int32) * PHONE_PARTS + (frames - start) * PHONE_PARTS // (
        stop - start
    )


def map_segments(scorer: HybridScorer, features: Floats, labels: Records) -> HybridScorer:
    """Each frame should move as far as the speaker's mean for that part of the phone lies from the model's."""
    features, (frames, parts) = (features - scorer.standard[0]) / scorer.standard[1], phone_parts(labels)
    gaps, targets = np.zeros_like(scorer.reference), np.zeros_like(features)
    np.add.at(gaps, parts, scorer.reference[parts] - features[frames])
    targets[frames] = (gaps / (np.bincount(parts, minlength=len(gaps))[:, None] + _PRIOR_FRAMES))[parts]
    return replace(scorer, mapping=_fit(np.pad(features, ((SEGMENT_SPAN // 2,) * 2, (0, 0)), "edge"), targets))


ADAPTER = Adapter(
    ("all", "segment-mapping"), lambda scorer, features, labels, *_: map_segments(scorer, features, labels)
)


def _fit(padded: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Back-propagation by hand, because profiles are fitted where torch is not installed."""
    random, inputs = np.random.default_rng(0), SEGMENT_SPAN * padded.shape[1]
    hidden = random.normal(0, inputs**-0.5, (inputs + 1, _HIDDEN)).astype(np.float32)
    output = np.zeros((_HIDDEN + 1, targets.shape[1]), np.float32)
    velocities = [0 * hidden, 0 * output]
    for step in range(_STEPS):
        frames = random.integers(len(targets), size=_BATCH)
        segments = padded[frames[:, None] + range(SEGMENT_SPAN)].reshape(_BATCH, -1)
        activity = sigmoid(time_delay(segments, hidden, 1))
        errors = (time_delay(activity, output, 1) - targets[frames]) / _BATCH
        blame = errors @ output[:-1].T * activity * (1 - activity)
        for weights, velocity, given, wrong in zip(
            (hidden, output), velocities, (segments, activity), (blame, errors), strict=True
        ):
            velocity[:] = _MOMENTUM * velocity + np.vstack([given.T @ wrong, wrong.sum(axis=0)])
            weights -= _RATE * (1 - step / _STEPS) * velocity
    return hidden, output
