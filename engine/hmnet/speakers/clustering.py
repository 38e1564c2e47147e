"""Finding the speakers among clips: average linkage, in which a clip counts by its length."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hmnet._util.arrays import Floats
from hmnet.speakers.embeddings import SegmentEmbeddings

SAME_SPEAKER = 0.5  # the similarity above which clusters merge
_NOISE_SECONDS = 0.5  # in the embedding of a clip this long, there is as much noise as speaker
_DOUBT = 0.05  # how much further from every speaker a cluster of one second must be, to be another
_SHORTEST_SPEAKER = 0.5  # seconds
_CLIPS_AT_ONCE = 400  # merging takes cubic time, so a long recording is taken in parts


@dataclass(frozen=True, eq=False)
class Cluster:
    """Clips that are taken for one speaker's."""

    mean: Floats  # of their embeddings; the product of two clusters' means is their similarity
    seconds: float
    label: str | None = None  # what a stream has already called this speaker

    def merged_with(self, other: "Cluster") -> "Cluster":
        seconds = self.seconds + other.seconds
        mean = np.float32(self.seconds / seconds) * self.mean + np.float32(other.seconds / seconds) * other.mean
        longer, shorter = (self, other) if self.seconds >= other.seconds else (other, self)
        return Cluster(mean, seconds, longer.label or shorter.label)


def clips_of(segment: SegmentEmbeddings) -> list[Cluster]:
    """A short clip's embedding is partly noise, which lowers its cosines. It is lengthened to make up for that."""
    clips = []
    for embedding, seconds in zip(segment.clips, segment.clip_seconds.tolist(), strict=True):
        gain = (1 + _NOISE_SECONDS / seconds) ** 0.5
        clips.append(Cluster(gain * embedding, seconds))
    return clips


def merge(clusters: Sequence[Cluster], threshold: float) -> list[Cluster]:
    """Merge until no two clusters are more similar than the threshold. The longest comes first."""
    merged: list[Cluster] = []
    for start in range(0, len(clusters), _CLIPS_AT_ONCE):
        merged = _merge_all([*merged[:_CLIPS_AT_ONCE], *clusters[start : start + _CLIPS_AT_ONCE]], threshold)
    return merged


def _merge_all(clusters: list[Cluster], threshold: float) -> list[Cluster]:
    means = np.array([cluster.mean for cluster in clusters])
    similarities = means @ means.T
    np.fill_diagonal(similarities, -np.inf)
    alive = np.ones(len(clusters), np.bool_)
    while True:
        kept, gone = divmod(int(similarities.argmax()), len(clusters))
        if similarities[kept, gone] <= threshold:
            break
        clusters[kept] = clusters[kept].merged_with(clusters[gone])
        means[kept] = clusters[kept].mean
        alive[gone] = False
        similarities[kept] = similarities[:, kept] = np.where(alive, means @ means[kept], -np.inf)
        similarities[gone] = similarities[:, gone] = -np.inf
        similarities[kept, kept] = -np.inf
    remaining = [clusters[number] for number in np.flatnonzero(alive)]
    return sorted(remaining, key=lambda cluster: -cluster.seconds)


def speakers_among(clusters: Sequence[Cluster], threshold: float) -> list[Cluster]:
    """Leave out short clusters that may be a longer one's speaker. `clusters` has the longest first."""
    speakers = list(clusters[:1])
    for cluster in clusters[1:]:
        nearest = max(float(cluster.mean @ speaker.mean) for speaker in speakers)
        is_distinct = nearest < threshold - _DOUBT / cluster.seconds**0.5
        if cluster.label or (is_distinct and cluster.seconds >= _SHORTEST_SPEAKER):
            speakers.append(cluster)
    return speakers
