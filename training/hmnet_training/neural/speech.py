"""Putting the speech for a network into one file, which training reads from disk."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hmnet_training.corpus.shards import Corpus, load_clips
from hmnet_training.gaussian.features import Shard, speaker_weights
from hmnet_training.neural.rows import Speech


def gather_speech(
    corpus: Corpus, shards: Sequence[Shard], frame_samples: float, speaker_minutes: float, path: Path
) -> Speech:
    """Take the clips that could be aligned."""
    lengths, phones, starts, weights = [0], [], [], []
    by_speaker = speaker_weights(corpus, speaker_minutes)
    with path.open("wb") as file:
        for clips, shard in zip(corpus.shards, shards, strict=True):
            for clip, take in zip(load_clips(clips), shard.takes(), strict=True):
                if len(labels := shard.labels_in(take)):
                    file.write(clip.pcm.tobytes())
                    lengths.append(len(clip.pcm))
                    phones.append(labels["centre"].astype(np.int32))
                    starts.append(((labels["start"] - take.start) * frame_samples).astype(np.int32))
                    weights.append(by_speaker.get(clip.utterance.speaker, 1))
    return Speech(np.memmap(path, np.int16, "r"), np.cumsum(lengths), phones, starts, np.array(weights, float))
