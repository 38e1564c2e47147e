"""Static features on disk, shard by shard, with their phone labels. Deltas and LDA are applied as they are read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hmnet._util.arrays import Floats, Ints, Records, offsets_of
from hmnet.acoustic.gmm.gaussian import expand
from hmnet.acoustic.gmm.occupancy import LABEL, label_frames
from hmnet.lm.transcript import Transcript
from hmnet_training.jobs import restore

VOICES = ("pooled", "male", "female")
POOLED, MALE, FEMALE = range(len(VOICES))
PAUSE_PHONE = 0
REACH = 4  # frames on each side that deltas and LDA see
_LABELS_AT_ONCE = 1500


class Take(NamedTuple):
    """One version of one recording: the original, or an augmented copy."""

    name: str
    start: int  # in the shard's frames
    stop: int
    speaker: str
    voice: int  # into VOICES; POOLED where it is not known
    weight: float
    transcript: Transcript
    phones: Ints  # the first pronunciation
    triphones: Ints  # (n, 3): every one that an alignment could use

    @property
    def frame_count(self) -> int:
        return self.stop - self.start

    def labels(self, phones: Sequence[int], frames: Sequence[float]) -> Records:
        """Make labels from phones, and the frames of the take at which each starts and the last ends."""
        boundaries = np.clip(np.rint(frames) + self.start, self.start, self.stop)
        labels = np.zeros(len(phones), LABEL)
        labels["start"] = boundaries[:-1]
        labels["stop"] = boundaries[1:]
        labels["left"][1:] = phones[:-1]
        labels["centre"] = phones
        labels["right"][:-1] = phones[1:]
        labels["voice"] = self.voice
        labels["weight"] = self.weight
        return labels[label_lengths(labels) > 0]


class LabelledSpeech(Protocol):
    """What Baum-Welch reads: a shard, or a group of speakers with their transforms."""

    def batches(self, transform: Floats) -> Iterator[tuple[Floats, Records]]:
        """Yield rows [x, x**2, 1] and the labels that lie in them, a few minutes at a time."""


@dataclass(frozen=True)
class Shard:
    """A file of features, a file of takes, and their latest alignment."""

    path: Path
    labels: Records | None = None
    voice: int = POOLED  # with any other, it holds only the takes of that voice

    @property
    def has_labels(self) -> bool:
        return self.labels is not None and len(self.labels) > 0

    def statics(self) -> Floats:
        """Return the takes end to end, each padded with REACH frames on both sides: (frames, static size)."""
        statics: Floats = np.load(self.path.with_suffix(".npy"), mmap_mode="r")
        return statics

    def takes(self) -> list[Take]:
        takes: list[Take] = restore(self.path)
        return [take for take in takes if self.voice in (POOLED, take.voice)]

    def labelled(self, parts: Iterable[Records]) -> "Shard":
        return replace(self, labels=np.concatenate([np.empty(0, LABEL), *parts]))

    def only(self, voice: str = "pooled", least_frames: int = 0) -> "Shard":
        """Keep the labels of one voice that are long enough."""
        assert self.labels is not None
        labels = self.labels[label_lengths(self.labels) >= least_frames]
        number = VOICES.index(voice)
        if number == POOLED:
            return Shard(self.path, labels, self.voice)
        return Shard(self.path, labels[labels["voice"] == number], number)

    def labels_in(self, take: Take) -> Records:
        assert self.labels is not None
        first, stop = np.searchsorted(self.labels["start"], [take.start, take.stop])
        return self.labels[first:stop]

    def batches(self, transform: Floats) -> Iterator[tuple[Floats, Records]]:
        for spliced, labels in self.spliced_batches():
            yield expand(spliced @ transform.T), labels

    def spliced_batches(self) -> Iterator[tuple[Floats, Records]]:
        """Only labelled frames are given, and the labels are renumbered to suit."""
        assert self.labels is not None
        windows = _windows(self.statics())
        for first in range(0, len(self.labels), _LABELS_AT_ONCE):
            labels = self.labels[first : first + _LABELS_AT_ONCE]
            frames, _ = label_frames(labels)
            yield windows[frames - REACH], _end_to_end(labels)


def label_lengths(labels: Records) -> Ints:
    return np.asarray(labels["stop"] - labels["start"])


def all_batches(speech: Iterable[LabelledSpeech], transform: Floats) -> Iterator[tuple[Floats, Records]]:
    for part in speech:
        yield from part.batches(transform)


def join_batches(batches: Iterable[tuple[Floats, Records]]) -> tuple[Floats, Records]:
    frames, labels = zip(*batches, strict=True)
    return np.concatenate(frames), _end_to_end(np.concatenate(labels))


def _end_to_end(labels: Records) -> Records:
    """Return labels of the same lengths, laid from frame 0 with no gaps."""
    offsets = offsets_of(label_lengths(labels))
    moved = labels.copy()
    moved["start"] = offsets[:-1]
    moved["stop"] = offsets[1:]
    return moved


def splice(statics: Floats, start: int, stop: int) -> Floats:
    """Return each frame with its neighbours. Takes are padded, so the neighbours are always there."""
    return np.ascontiguousarray(_windows(statics[start - REACH : stop + REACH]))


def _windows(statics: Floats) -> Floats:
    """Return a view whose row n holds frames n to n + 2 * REACH side by side."""
    size = statics.shape[1]
    width = min((2 * REACH + 1) * size, statics.size)
    return sliding_window_view(np.asarray(statics).reshape(-1), width)[::size]


def delta_transform(size: int, deltas: int) -> Floats:
    """Return the map from spliced frames to statics and deltas: ((1 + deltas) * size, (2 * REACH + 1) * size)."""
    times = np.arange(-REACH, REACH + 1)
    if deltas == 1:  # the ATR report's regression, under a triangular window
        triangular = times * (REACH + 1 - np.abs(times))
        windows = [triangular / (triangular @ times)]
    else:
        slope = np.arange(-2, 3) / 10
        windows = [np.pad(slope, 2), np.convolve(slope, slope)]
    return np.kron(np.array([times == 0, *windows]), np.eye(size)).astype(np.float32)
