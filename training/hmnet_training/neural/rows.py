"""Batches of equal rows of audio, each a run of clips and gaps, as a stream would bring them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmnet._util.arrays import Doubles, Ints
from hmnet.acoustic.neural.shape import LOG_MEL, STRIDE

ROW_FRAMES = 512
FRAME_SAMPLES = STRIDE * LOG_MEL.shift
ROW_SAMPLES = ROW_FRAMES * FRAME_SAMPLES
_SPEEDS = np.array([27, 28, 30, 32, 32, 32, 35, 36, 40]) / 32  # these give lengths that an FFT likes
_SILENT_ROWS = 0.03


@dataclass(frozen=True)
class Speech:
    """Aligned clips, end to end."""

    pcm: NDArray[np.int16]
    offsets: NDArray[np.int64]  # (clips + 1,)
    phones: list[Ints]  # of each clip, pauses included
    starts: list[Ints]  # of those phones, in samples of the clip
    weights: Doubles  # how often each clip is drawn


class Labels(NamedTuple):
    phones: Ints  # the first is a pause at frame 0
    starts: Doubles  # in frames


class Batch(NamedTuple):
    pcm: NDArray[np.int16]  # (rows, samples); played in ROW_SAMPLES, which changes the speed
    labels: list[Labels]


def draw_batch(speech: Speech, rows: int, random: np.random.Generator) -> Batch:
    speed = random.choice(_SPEEDS)
    pcm, labels = np.zeros((rows, round(ROW_SAMPLES * speed)), np.int16), []
    odds = np.cumsum(speech.weights)
    for row in pcm:
        phones, starts = [np.zeros(1, np.int32)], [np.zeros(1, np.int32)]
        place = len(row) if random.random() < _SILENT_ROWS else _gap(random)
        while place < len(row):
            clip = int(np.searchsorted(odds, random.random() * odds[-1]))
            samples, own_starts = _trim(speech, clip, random)
            samples = samples[: len(row) - place]
            row[place : place + len(samples)] = samples
            phones += [speech.phones[clip], phones[0]]
            starts += [own_starts + place, starts[0] + place + len(samples)]
            place += len(samples) + _gap(random)
        labels.append(Labels(np.concatenate(phones), np.concatenate(starts) / (speed * FRAME_SAMPLES)))
    return Batch(pcm, labels)


def _trim(speech: Speech, clip: int, random: np.random.Generator) -> tuple[NDArray[np.int16], Ints]:
    """Return a clip's samples and phone starts, mostly with little of the pauses at its ends: they teach little."""
    samples, phones, starts = (
        speech.pcm[speech.offsets[clip] : speech.offsets[clip + 1]],
        speech.phones[clip],
        speech.starts[clip],
    )
    first = int(starts[1:2].sum() * (1 - random.random() ** 2)) if phones[0] == 0 else 0
    stop = int(starts[-1] + (len(samples) - starts[-1]) * random.random() ** 2) if phones[-1] == 0 else len(samples)
    return samples[first:stop], np.maximum(starts - first, 0)


def _gap(random: np.random.Generator) -> int:
    return int(random.exponential(0.4 * LOG_MEL.sample_rate)) if random.random() < 0.25 else 0
