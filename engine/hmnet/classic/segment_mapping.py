"""Segmental speaker mapping (Fukuzawa and others, 1992): a network moves a speaker's frames towards the model's."""

from dataclasses import replace

import numpy as np

from hmnet._util.arrays import Floats, Ints, Records
from hmnet.acoustic.gmm.occupancy import label_frames
from hmnet.adaptation.fitting import Adapter
from hmnet.classic.hybrid import PHONE_PARTS, SEGMENT_SPAN, HybridScorer, SpeakerMapping
from hmnet.classic.perceptron import sigmoid, time_delay

_HIDDEN_UNITS = 32
_STEPS = 800
_BATCH = 128  # frames
_LEARNING_RATE = 0.05
_MOMENTUM = 0.9
_PRIOR_FRAMES = 10  # in which each part of a phone needs no move


def phone_parts(labels: Records) -> tuple[Ints, Ints]:
    """Return the labelled frames, and the part of a phone that each is in."""
    frames, owners = label_frames(labels)
    starts = labels["start"][owners]
    lengths = labels["stop"][owners] - starts
    phones = labels["centre"][owners].astype(np.int32)
    return frames, phones * PHONE_PARTS + (frames - starts) * PHONE_PARTS // lengths


def map_segments(scorer: HybridScorer, features: Floats, labels: Records) -> HybridScorer:
    """Each frame should move as far as the speaker's mean for that part of the phone lies from the model's."""
    mean, deviation = scorer.standard
    features = (features - mean) / deviation
    frames, parts = phone_parts(labels)
    gaps = np.zeros_like(scorer.reference)
    np.add.at(gaps, parts, scorer.reference[parts] - features[frames])
    counts = np.bincount(parts, minlength=len(gaps))[:, None]
    targets = np.zeros_like(features)
    targets[frames] = (gaps / (counts + _PRIOR_FRAMES))[parts]
    margin = SEGMENT_SPAN // 2
    padded = np.pad(features, ((margin, margin), (0, 0)), "edge")
    return replace(scorer, mapping=_fit(padded, targets))


ADAPTER = Adapter(
    ("all", "segment-mapping"), lambda scorer, features, labels, *_: map_segments(scorer, features, labels)
)


def _fit(padded: Floats, targets: Floats) -> SpeakerMapping:
    """Back-propagation by hand, because profiles are fitted where torch is not installed."""
    random = np.random.default_rng(0)
    input_size = SEGMENT_SPAN * padded.shape[1]
    hidden = random.normal(0, input_size**-0.5, (input_size + 1, _HIDDEN_UNITS)).astype(np.float32)
    output = np.zeros((_HIDDEN_UNITS + 1, targets.shape[1]), np.float32)
    hidden_velocity = np.zeros_like(hidden)
    output_velocity = np.zeros_like(output)
    for step in range(_STEPS):
        frames = random.integers(len(targets), size=_BATCH)
        segments = padded[frames[:, None] + range(SEGMENT_SPAN)].reshape(_BATCH, -1)
        activity = sigmoid(time_delay(segments, hidden, 1))
        output_errors = (time_delay(activity, output, 1) - targets[frames]) / _BATCH
        hidden_errors = output_errors @ output[:-1].T * activity * (1 - activity)

        rate = _LEARNING_RATE * (1 - step / _STEPS)
        hidden_velocity = _MOMENTUM * hidden_velocity + _gradient(segments, hidden_errors)
        output_velocity = _MOMENTUM * output_velocity + _gradient(activity, output_errors)
        hidden -= rate * hidden_velocity
        output -= rate * output_velocity
    return SpeakerMapping(hidden, output)


def _gradient(inputs: Floats, errors: Floats) -> Floats:
    """Of a layer's weights, with that of its biases as a last row."""
    return np.vstack([inputs.T @ errors, errors.sum(axis=0)])
