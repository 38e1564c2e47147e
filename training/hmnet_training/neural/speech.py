"""Putting the speech for a network into one file, which training reads from disk."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hmnet_training.corpus.shards import Corpus, load_clips
from hmnet_training.gaussian.features import Shard, speaker_weights
from hmnet_training.neural.rows import ROW_SAMPLES, UNLABELLED, Speech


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


def with_unlabelled(speech: Speech, clips: Iterable[NDArray[np.int16]], share: float, path: Path) -> Speech:
    """Append clips to the file of the speech, weighted so that they fill this share of the time."""
    with path.open("ab") as file:
        lengths = np.array([file.write(pcm.tobytes()) // pcm.itemsize for pcm in clips], np.int64)
    weight = share / (1 - share) * (speech.weights @ np.diff(speech.offsets)) / np.minimum(lengths, ROW_SAMPLES).sum()
    return Speech(
        np.memmap(path, np.int16, "r"),
        np.append(speech.offsets, speech.offsets[-1] + np.cumsum(lengths)),
        speech.phones + [np.array([UNLABELLED], np.int32)] * len(lengths),
        speech.starts + [np.zeros(1, np.int32)] * len(lengths),
        np.append(speech.weights, np.full(len(lengths), weight)),
    )
