"""Batches of equal rows of audio, each a run of clips and gaps, as a stream would bring them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmnet._util.arrays import Doubles, Ints
from hmnet.acoustic.neural.shape import LOG_MEL, STRIDE
from hmnet_training.gaussian.features import PAUSE_PHONE
from hmnet_training.neural.clips import AlignedClips

ROW_FRAMES = 512
FRAME_SAMPLES = STRIDE * LOG_MEL.shift
ROW_SAMPLES = ROW_FRAMES * FRAME_SAMPLES
_SPEEDS = np.array([27, 28, 30, 32, 32, 32, 35, 36, 40]) / 32  # these give lengths that an FFT likes
_SILENT_ROW_SHARE = 0.03
_GAP_SHARE = 0.25  # of clips, that have a gap before them
_MEAN_GAP_SECONDS = 0.4


class Labels(NamedTuple):
    """The phones of one row."""

    phones: Ints  # the first is a pause at frame 0
    starts: Doubles  # in frames


class AudioRows(NamedTuple):
    """A batch of clean audio."""

    pcm: NDArray[np.int16]  # (rows, samples); played in ROW_SAMPLES, which changes the speed
    labels: list[Labels]


def draw_batches(clips: AlignedClips, rows: int, seed: int = 0) -> Iterator[AudioRows]:
    """Yield batches for ever."""
    random = np.random.default_rng(seed)
    order = _clip_order(clips.weights, random)
    while True:
        speed = random.choice(_SPEEDS)
        pcm = np.zeros((rows, round(ROW_SAMPLES * speed)), np.int16)
        labels = []
        for row in pcm:
            phones, starts = _fill_row(row, clips, order, random)
            labels.append(Labels(phones, starts / (speed * FRAME_SAMPLES)))
        yield AudioRows(pcm, labels)


def _clip_order(weights: Doubles, random: np.random.Generator) -> Iterator[int]:
    """Shuffle a systematic sample, again and again. Independent draws would miss a third of the clips in each pass."""
    cumulative_weights = np.cumsum(weights) / weights.sum()
    while True:
        points = (np.arange(len(weights)) + random.random()) / len(weights)
        sample = np.searchsorted(cumulative_weights[:-1], points)
        yield from random.permutation(sample).tolist()


def _fill_row(
    row: NDArray[np.int16], clips: AlignedClips, order: Iterator[int], random: np.random.Generator
) -> tuple[Ints, Ints]:
    """Copy the next clips into the row; return its phones, and the sample at which each starts."""
    phones = [PAUSE_PHONE]
    starts = [0]
    silent = random.random() < _SILENT_ROW_SHARE
    place = len(row) if silent else _gap(random)
    while place < len(row):
        clip = next(order)
        samples, clip_starts = _trimmed(clips, clip, random)
        end = min(place + len(samples), len(row))
        row[place:end] = samples[: end - place]
        phones += [*clips.phones[clip].tolist(), PAUSE_PHONE]
        starts += [*(place + clip_starts).tolist(), end]
        place = end + _gap(random)
    return np.array(phones, np.int32), np.array(starts, np.int32)


def _trimmed(clips: AlignedClips, clip: int, random: np.random.Generator) -> tuple[NDArray[np.int16], Ints]:
    """Return a clip's samples and phone starts, mostly with little of the pauses at its ends: they teach little."""
    samples = clips.pcm[clips.offsets[clip] : clips.offsets[clip + 1]]
    phones = clips.phones[clip]
    starts = clips.starts[clip]
    first = 0
    if phones[0] == PAUSE_PHONE:
        opening_pause = starts[1] if len(starts) > 1 else 0
        first = int(opening_pause * (1 - random.random() ** 2))
    stop = len(samples)
    if phones[-1] == PAUSE_PHONE:
        closing_pause = len(samples) - starts[-1]
        stop = int(starts[-1] + closing_pause * random.random() ** 2)
    return samples[first:stop], np.maximum(starts - first, 0)


def _gap(random: np.random.Generator) -> int:
    """Return a number of samples."""
    if random.random() >= _GAP_SHARE:
        return 0
    return int(random.exponential(_MEAN_GAP_SECONDS * LOG_MEL.sample_rate))
