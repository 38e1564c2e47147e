"""Training the projection of the speaker network's states, by regularised linear discriminant analysis.

python -m hmnet_training.speakers.projection CORPORA
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from hmnet._util.arrays import Floats
from hmnet.audio.files import read_audio
from hmnet.audio.pcm import resample
from hmnet.speakers.embeddings import SAMPLE_RATE
from hmnet.speakers.encoder import PROJECTION_FILE, Projection, speaker_network
from hmnet_training.corpus.noise import TELEPHONE_RATE, add_noise, background, through_telephone
from hmnet_training.corpus.shards import read_samples
from hmnet_training.corpus.sources import read_source
from hmnet_training.corpus.utterance import Utterance

# The most utterances that are taken of each speaker.
_MANIFESTS = {"libri/train.tsv": 14, "an4/train.tsv": 13, "ja/train.tsv": 70, "ja/train-words.tsv": 100}
HELD_OUT = "cv-02"  # the one speaker with an hour of speech, on whom long recordings are measured
_SPEEDS = (1, 0.88, 1.13)  # each makes another speaker
_TELEPHONE_SHARE = 0.15
_REVERBERANT_SHARE = 0.2
_REVERBERATION_SECONDS = (0.2, 0.8)
_DIRECT_TO_REVERBERANT = (-5, 10)  # decibels
_NOISY_SHARE = 0.3
_SNR = (5, 25)  # decibels
_UTTERANCE_SECONDS = 8
_CLIP_FRAMES = (35, 100)
_FEWEST_LOUD_FRAMES = 20
_FRAME = 320  # samples
_SPEECH_LEVEL = 0.06  # of the loudest frame's amplitude
_FEWEST_CLIPS = 12  # of a speaker whose mean counts
_RIDGE = 0.4  # of the mean variance within speakers
_DIMENSION = 160


def train(speakers: Sequence[Floats]) -> Projection:
    """Take the mean states of each speaker's clips, shaped (clips, states)."""
    residuals = np.concatenate([clips - clips.mean(axis=0) for clips in speakers]).astype(np.float64)
    within = residuals.T @ residuals / (len(residuals) - len(speakers))
    means = np.array([clips.mean(axis=0) for clips in speakers if len(clips) >= _FEWEST_CLIPS])

    variances, axes = np.linalg.eigh(within)
    whitening = axes / np.sqrt(variances + _RIDGE * variances.mean())
    spreads, directions = np.linalg.eigh(np.cov(means @ whitening, rowvar=False))
    spreads = np.maximum(spreads[-_DIMENSION:], 0)
    reliability = spreads / (spreads + 0.3)
    damping = 1 / (1 + spreads / 2)  # or sex would outweigh what tells two men apart
    matrix = whitening @ directions[:, -_DIMENSION:] * np.sqrt(reliability * damping)
    return Projection(means.mean(axis=0), matrix.astype(np.float32))


def states_by_speaker(corpora: Path) -> Iterator[Floats]:
    random = np.random.default_rng(0)
    noise_files = sorted(corpora.glob("noise/*.opus"))[::2]  # the others are for measuring
    noises = [resample(*read_audio(path), SAMPLE_RATE) for path in noise_files]
    for utterances in _utterances_by_speaker(corpora, random):
        recordings = [read_samples(utterance)[: _UTTERANCE_SECONDS * SAMPLE_RATE] for utterance in utterances]
        for speed in _SPEEDS:
            played = [resample(samples, round(speed * SAMPLE_RATE), SAMPLE_RATE) for samples in recordings]
            states = [states for samples in played for states in _clip_states(samples, noises, random)]
            if states:
                yield np.array(states)


def _utterances_by_speaker(corpora: Path, random: np.random.Generator) -> Iterator[list[Utterance]]:
    for manifest, most in _MANIFESTS.items():
        by_speaker = defaultdict(list)
        for utterance in read_source(corpora / manifest):
            if utterance.speaker != HELD_OUT:
                by_speaker[utterance.speaker or utterance.id].append(utterance)
        for own in by_speaker.values():
            yield [own[index] for index in random.permutation(len(own))[:most]]


def _clip_states(samples: Floats, noises: Sequence[Floats], random: np.random.Generator) -> Iterator[Floats]:
    """Yield the mean states of clips that start and end in speech."""
    levels = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME).std(axis=1)
    loud = np.flatnonzero(levels > _SPEECH_LEVEL * levels.max())
    heard = _degraded(samples, noises, random)
    while len(loud):
        count = np.searchsorted(loud, loud[0] + random.integers(*_CLIP_FRAMES))
        if count >= _FEWEST_LOUD_FRAMES:
            clip = heard[loud[0] * _FRAME : (loud[count - 1] + 1) * _FRAME]
            yield speaker_network().states(clip).mean(axis=0)
        loud = loud[count:]


def _degraded(samples: Floats, noises: Sequence[Floats], random: np.random.Generator) -> Floats:
    """A room, a noise or a line that all the speakers share must not make them alike."""
    if random.random() < _REVERBERANT_SHARE:
        samples = reverberated(samples, random)
    if random.random() < _NOISY_SHARE:
        choices = [*noises, background(len(samples), random)]
        noise = choices[random.integers(len(choices))]
        start = random.integers(len(noise))
        noise = noise.take(start + np.arange(len(samples)), mode="wrap")
        samples = add_noise(samples, noise, random.uniform(*_SNR))
    return on_telephone(samples) if random.random() < _TELEPHONE_SHARE else samples


def reverberated(samples: Floats, random: np.random.Generator) -> Floats:
    """The room's response is the direct sound, and then noise that decays by 60 dB."""
    length = round(random.uniform(*_REVERBERATION_SECONDS) * SAMPLE_RATE)
    response = random.standard_normal(length) * np.logspace(0, -3, length)
    response[0] = np.linalg.norm(response) * 10 ** (random.uniform(*_DIRECT_TO_REVERBERANT) / 20)
    size = 1 << (len(samples) + length).bit_length()
    spectrum = np.fft.rfft(samples, size) * np.fft.rfft(response / np.linalg.norm(response), size)
    return np.fft.irfft(spectrum)[: len(samples)].astype(np.float32)


def on_telephone(samples: Floats) -> Floats:
    return resample(through_telephone(samples, SAMPLE_RATE), TELEPHONE_RATE, SAMPLE_RATE)


if __name__ == "__main__":
    centre, matrix = train(list(states_by_speaker(Path(sys.argv[1]))))
    save_file({"centre": centre, "matrix": np.ascontiguousarray(matrix, np.float16)}, PROJECTION_FILE)
