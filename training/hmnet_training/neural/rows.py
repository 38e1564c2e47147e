"""Batches of equal rows of audio, each a run of clips and gaps, as a stream would bring them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmnet.acoustic.network_shape import LOG_MEL, STRIDE
from hmnet.acoustic.topology import HMnet
from hmnet.arrays import Doubles, Ints
from hmnet_training.neural.targets import Script

ROW_FRAMES = 512
FRAME_SAMPLES = STRIDE * LOG_MEL.shift
ROW_SAMPLES = ROW_FRAMES * FRAME_SAMPLES
_SPEEDS = np.array([27, 28, 30, 32, 32, 32, 35, 36, 40]) / 32  # these give lengths that an FFT likes
_SILENT_ROWS = 0.04


@dataclass(frozen=True)
class Speech:
    """Aligned clips, end to end."""

    pcm: NDArray[np.int16]
    offsets: NDArray[np.int64]  # (clips + 1,)
    phones: list[Ints]  # of each clip, pauses included
    starts: list[Ints]  # of those phones, in samples of the clip
    weights: Doubles  # how often each clip is drawn


class Batch(NamedTuple):
    pcm: NDArray[np.int16]  # (rows, samples); played in ROW_SAMPLES, which changes the speed
    scripts: list[Script]


def draw_batch(speech: Speech, rows: int, hmnet: HMnet, tolerance: int, random: np.random.Generator) -> Batch:
    speed = random.choice(_SPEEDS)
    pcm, scripts = np.zeros((rows, round(ROW_SAMPLES * speed)), np.int16), []
    odds = np.cumsum(speech.weights)
    for row in pcm:
        phones, starts = [np.zeros(1, np.int32)], [np.zeros(1, np.int32)]
        place = len(row) if random.random() < _SILENT_ROWS else _gap(random)
        while place < len(row):
            clip = int(np.searchsorted(odds, random.random() * odds[-1]))
            samples = speech.pcm[speech.offsets[clip] : speech.offsets[clip + 1]]
            # Some clips lose their leading pause, as when a recording starts late.
            skipped = int(speech.starts[clip][1:2].sum() * random.random()) if speech.phones[clip][0] == 0 else 0
            samples = samples[skipped : skipped + len(row) - place]
            row[place : place + len(samples)] = samples
            phones += [speech.phones[clip], phones[0]]
            starts += [np.maximum(speech.starts[clip] - skipped, 0) + place, starts[0] + place + len(samples)]
            place += len(samples) + _gap(random)
        scripts.append(
            _script(np.concatenate(phones), np.concatenate(starts) / (speed * FRAME_SAMPLES), hmnet, tolerance)
        )
    return Batch(pcm, scripts)


def _gap(random: np.random.Generator) -> int:
    return int(random.exponential(0.4 * LOG_MEL.sample_rate)) if random.random() < 0.4 else 0


def _script(phones: Ints, starts: Doubles, hmnet: HMnet, tolerance: int) -> Script:
    kept = np.append(True, (phones[1:] != 0) | (phones[:-1] != 0)) & (starts < ROW_FRAMES - 1)
    phones, order = phones[kept], np.arange(kept.sum())
    frames = np.maximum.accumulate(np.rint(starts[kept]) - order) + order  # each phone needs a frame
    slack = tolerance * np.where(phones == np.roll(phones, 1), 2, 1)  # a long vowel has no audible middle
    earliest = np.minimum.accumulate((frames - slack)[::-1])[::-1]
    paths = hmnet.paths[hmnet.triphones[0, phones, 0]]
    columns = (paths[:, 0], paths[:, :2].max(axis=1), earliest, np.maximum.accumulate(frames + slack))
    return Script(*(np.array(column, np.int32) for column in columns))
