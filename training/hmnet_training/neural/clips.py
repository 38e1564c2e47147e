"""Putting the speech for a network into one file, which training reads from disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmnet._util.arrays import Doubles, Ints
from hmnet._util.files import whole_file
from hmnet_training.corpus.shards import Corpus, load_clips
from hmnet_training.gaussian.features import Shard


class AlignedCorpus(NamedTuple):
    """A corpus with the Gaussians' alignment of it."""

    corpus: Corpus
    shards: Sequence[Shard]
    frame_samples: float  # in each of the alignment's frames


@dataclass(frozen=True)
class AlignedClips:
    """Aligned clips, end to end."""

    pcm: NDArray[np.int16]
    offsets: NDArray[np.int64]  # (clips + 1,)
    phones: list[Ints]  # of each clip, pauses included
    starts: list[Ints]  # of those phones, in samples of the clip
    weights: Doubles  # how often each clip is drawn


def join_clips(aligned: AlignedCorpus, speaker_minutes: float, folder: Path) -> AlignedClips:
    """Take the clips that could be aligned."""
    speaker_weights = aligned.corpus.speaker_weights(speaker_minutes)
    offsets = [0]
    phones = []
    starts = []
    weights = []
    path = folder / "speech.pcm"
    with whole_file(path) as file:
        for clips_file, shard in zip(aligned.corpus.shards, aligned.shards, strict=True):
            for clip, take in zip(load_clips(clips_file), shard.takes(), strict=True):
                labels = shard.labels_in(take)
                if not len(labels):
                    continue
                file.write(clip.pcm.tobytes())
                offsets.append(offsets[-1] + len(clip.pcm))
                phones.append(labels["centre"].astype(np.int32))
                start_frames = labels["start"] - take.start
                starts.append((start_frames * aligned.frame_samples).astype(np.int32))
                weights.append(speaker_weights.get(clip.utterance.speaker, 1))
    return AlignedClips(np.memmap(path, np.int16, "r"), np.array(offsets), phones, starts, np.array(weights, float))
