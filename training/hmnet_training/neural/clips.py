"""Putting the speech for a network into one file, which training reads from disk."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmnet._util.arrays import Doubles, Ints
from hmnet._util.files import whole_file
from hmnet_training.corpus.shards import SAMPLE_RATE
from hmnet_training.gaussian.features import PAUSE_PHONE

_LEAST_PIECE = 2 * SAMPLE_RATE
_LEAST_CUT_CLIP = 7 * SAMPLE_RATE


class LabelledClip(NamedTuple):
    """Speech with its phones."""

    pcm: NDArray[np.int16]
    phones: Ints  # pauses included
    starts: Ints  # of those phones, in samples
    weight: float = 1  # how often it is drawn, against the others of its source


class Source(NamedTuple):
    """Clips that together get a share of the training time."""

    clips: Iterable[LabelledClip]
    share: float = 1


@dataclass(frozen=True)
class AlignedClips:
    """Aligned clips, end to end."""

    pcm: NDArray[np.int16]
    offsets: NDArray[np.int64]  # (clips + 1,)
    phones: list[Ints]  # of each clip, pauses included
    starts: list[Ints]  # of those phones, in samples of the clip
    weights: Doubles  # how often each clip is drawn


def join_clips(sources: Sequence[Source], folder: Path) -> AlignedClips:
    offsets = [0]
    phones = []
    starts = []
    weights = []
    path = folder / "speech.pcm"
    with whole_file(path) as file:
        for source in sources:
            source_weights = []
            weighted_samples = 0.0
            for piece in (piece for clip in source.clips for piece in _pieces(clip)):
                file.write(piece.pcm.tobytes())
                offsets.append(offsets[-1] + len(piece.pcm))
                phones.append(piece.phones)
                starts.append(piece.starts)
                source_weights.append(piece.weight)
                weighted_samples += piece.weight * len(piece.pcm)
            weights += [weight * source.share / weighted_samples for weight in source_weights]
    return AlignedClips(np.memmap(path, np.int16, "r"), np.array(offsets), phones, starts, np.array(weights))


def _pieces(clip: LabelledClip) -> Iterator[LabelledClip]:
    """Cut a long clip in the middle of its pauses. Rows would otherwise never reach its end."""
    length = len(clip.pcm)
    cuts = [0]
    if length >= _LEAST_CUT_CLIP:
        middles = (clip.starts + np.append(clip.starts[1:], length)) // 2
        for middle in middles[clip.phones == PAUSE_PHONE]:
            if cuts[-1] + _LEAST_PIECE <= middle <= length - _LEAST_PIECE:
                cuts.append(int(middle))
    for start, stop in pairwise([*cuts, length]):
        first = max(int(np.searchsorted(clip.starts, start, "right")) - 1, 0)
        last = np.searchsorted(clip.starts, stop)
        starts = np.maximum(clip.starts[first:last] - start, 0)
        yield LabelledClip(clip.pcm[start:stop], clip.phones[first:last], starts, clip.weight)
