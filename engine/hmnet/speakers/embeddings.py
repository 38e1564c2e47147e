"""Cutting a segment into short clips between words, and embedding each clip and each word."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Floats
from hmnet._util.blas import one_thread
from hmnet.speakers.encoder import MEL, speaker_network, speaker_projection

SAMPLE_RATE = MEL.sample_rate
_LONGEST_CLIP = 2.0  # seconds, unless one word is longer
_SHORTEST_CLIP = 0.2  # seconds; a shorter one is repeated
_CLIP_PAUSE = 0.25  # seconds of pause that always end a clip
_OFF_CENTRE_COST = 0.05  # seconds of pause that a cut must gain for each second that it is off a clip's centre
_STRETCH = 0.125  # seconds
_SPEECH_LEVEL = 0.05  # of the loudest stretch's amplitude


class SegmentEmbeddings(NamedTuple):
    """How the voices in one segment sound."""

    times: Doubles  # (words, 2): start and end, in seconds
    words: Floats  # (words, dimension)
    clips: Floats  # (clips, dimension)
    clip_seconds: Doubles  # (clips,)


def embed_segment(samples: Floats, start: float, times: Doubles) -> SegmentEmbeddings:
    """`samples` are at 16 kHz, and begin `start` seconds into the input. There must be at least one word."""
    words = []
    clips = []
    clip_seconds = []
    for clip in cut_into_clips(times):
        first, stop = np.maximum(np.round((clip[[0, -1], [0, 1]] - start) * SAMPLE_RATE), 0).astype(int)
        length = max(stop - first, round(_SHORTEST_CLIP * SAMPLE_RATE))
        states = speaker_network().states(np.resize(samples[first:stop], length))
        clips.append(states.mean(axis=0))
        clip_seconds.append(length / SAMPLE_RATE)
        words += [_states_of(word, states).mean(axis=0) for word in clip - clip[0, 0]]
    embed = speaker_projection().embeddings
    with one_thread:
        return SegmentEmbeddings(times, embed(np.array(words)), embed(np.array(clips)), np.array(clip_seconds))


def loud_stretches(samples: Floats, start: float, end: float) -> Doubles:
    """Return times that can stand in for the words of a segment that has none. There is at least one stretch."""
    count = round((end - start) / _STRETCH)
    if count < 2 or len(samples) < count:
        return np.array([(start, end)])
    levels = np.array([stretch.std() for stretch in np.array_split(samples, count)])
    edges = np.linspace(start, end, count + 1).round(3)
    loud = np.flatnonzero(levels >= _SPEECH_LEVEL * levels.max())
    return np.stack([edges[loud], edges[loud + 1]], axis=1)


def cut_into_clips(times: Doubles) -> Iterator[Doubles]:
    """Yield runs of the words' times. Speakers change most often at pauses, so the longest is cut first."""
    pauses = times[1:, 0] - times[:-1, 1]
    start = times[0, 0]
    end = times[-1, 1]
    if len(times) == 1 or (end - start <= _LONGEST_CLIP and pauses.max() < _CLIP_PAUSE):
        yield times
        return
    off_centre = np.abs(times[1:, 0] - (start + end) / 2)
    merits = pauses if pauses.max() >= _CLIP_PAUSE else pauses - _OFF_CENTRE_COST * off_centre
    cut = merits.argmax() + 1
    yield from cut_into_clips(times[:cut])
    yield from cut_into_clips(times[cut:])


def _states_of(word: Doubles, states: Floats) -> Floats:
    """Return at least one frame. The word's times count from the start of the clip."""
    first = min(int(word[0] * MEL.frame_rate), len(states) - 1)
    stop = max(int(word[1] * MEL.frame_rate), first + 1)
    return states[first:stop]
