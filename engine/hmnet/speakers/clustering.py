"""Finding the speakers among clips, by average linkage."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, compress

import numpy as np
from Bio.Cluster import treecluster

from hmnet._util.arrays import Floats
from hmnet.speakers.embeddings import SegmentEmbeddings

SAME_SPEAKER = 0.52  # the similarity above which clusters merge
_NOISE_SECONDS = 0.5  # in the embedding of a clip this long, there is as much noise as speaker
_DOUBT = 0.2  # how much further from every speaker a cluster of one second must be, to be another
# Seconds of all speech, and the least that a speaker must then have. A long recording has more stray sounds.
_SHORTEST_SPEAKER = ((30, 180, 1800), (0.5, 1.2, 4))
_CLIPS_AT_ONCE = 500  # linkage takes cubic time, so a long recording is taken in parts


@dataclass(frozen=True, eq=False)
class Cluster:
    """Clips that are taken for one speaker's."""

    mean: Floats  # of their embeddings; the product of two clusters' means is their similarity
    seconds: float
    label: str | None = None  # what a stream has already called this speaker


def clips_of(segment: SegmentEmbeddings) -> list[Cluster]:
    """A short clip's embedding is partly noise, which lowers its cosines. It is lengthened to make up for that."""
    clips = []
    for embedding, seconds in zip(segment.clips, segment.clip_seconds.tolist(), strict=True):
        gain = (1 + _NOISE_SECONDS / seconds) ** 0.5
        clips.append(Cluster(gain * embedding, seconds))
    return clips


def cluster_clips(clips: Sequence[Cluster], threshold: float, earlier: Sequence[Cluster] = ()) -> list[Cluster]:
    """Add clips to any earlier clusters. The longest cluster comes first."""
    clusters = list(earlier)
    for start in range(0, len(clips), _CLIPS_AT_ONCE):
        clusters += _linked(clips[start : start + _CLIPS_AT_ONCE], threshold)
    return _absorbed(clusters, threshold)


def _linked(clips: Sequence[Cluster], threshold: float) -> list[Cluster]:
    if len(clips) == 1:
        return list(clips)
    means = _means(clips)
    tree = treecluster(None, method="a", distancematrix=-(means @ means.T).astype(np.float64))
    merges = sum(-tree[step].distance > threshold for step in range(len(tree)))
    numbers = tree.cut(len(clips) - merges)
    return [_merged(list(compress(clips, numbers == number))) for number in np.unique(numbers)]


def _absorbed(clusters: Sequence[Cluster], threshold: float) -> list[Cluster]:
    """Let each cluster join the most similar of the longer ones, if that is similar enough."""
    kept: list[Cluster] = []
    for cluster in _longest_first(clusters):
        similarities = _means(kept) @ cluster.mean if kept else np.array([-np.inf])
        nearest = int(similarities.argmax())
        if similarities[nearest] > threshold:
            kept[nearest] = _merged([kept[nearest], cluster])
        else:
            kept.append(cluster)
    return _longest_first(kept)


def speakers_among(clusters: Sequence[Cluster], threshold: float) -> list[Cluster]:
    """Leave out short clusters that may be a longer one's speaker. `clusters` has the longest first."""
    shortest = np.interp(sum(cluster.seconds for cluster in clusters), *_SHORTEST_SPEAKER)
    speakers = list(clusters[:1])
    for cluster in clusters[1:]:
        nearest = (_means(speakers) @ cluster.mean).max()
        is_distinct = nearest < threshold - _DOUBT / cluster.seconds**0.5
        if cluster.label or (is_distinct and cluster.seconds >= shortest):
            speakers.append(cluster)
    return speakers


def reduced_to(count: int, speakers: Sequence[Cluster]) -> list[Cluster]:
    """Merge by Ward's criterion, so that a stray noise is merged before two long speakers are."""
    speakers = list(speakers)
    while len(speakers) > count:
        pair = min(combinations(speakers, 2), key=lambda pair: _ward_cost(*pair))
        speakers = [_merged(pair), *(speaker for speaker in speakers if speaker not in pair)]
    return speakers


def _ward_cost(one: Cluster, other: Cluster) -> float:
    difference = one.mean - other.mean
    return float(difference @ difference) / (1 / one.seconds + 1 / other.seconds)


def _merged(clusters: Sequence[Cluster]) -> Cluster:
    seconds = [cluster.seconds for cluster in clusters]
    mean = np.average(_means(clusters), axis=0, weights=seconds).astype(np.float32)
    label = next((cluster.label for cluster in _longest_first(clusters) if cluster.label), None)
    return Cluster(mean, sum(seconds), label)


def _means(clusters: Sequence[Cluster]) -> Floats:
    return np.array([cluster.mean for cluster in clusters])


def _longest_first(clusters: Sequence[Cluster]) -> list[Cluster]:
    return sorted(clusters, key=lambda cluster: -cluster.seconds)
