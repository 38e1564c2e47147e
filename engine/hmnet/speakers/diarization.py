"""Labelling words with speakers: over a whole recording, or segment by segment on a stream."""

from collections.abc import Sequence
from dataclasses import replace

from hmnet._util.blas import one_thread
from hmnet.speakers import clustering
from hmnet.speakers.clustering import Cluster, clips_of, cluster_clips, reduced_to, speakers_among
from hmnet.speakers.embeddings import SegmentEmbeddings
from hmnet.speakers.turns import speakers_of_words

_STRICTER = (0, 0.05, 0.1, 0.2, 0.3, 0.4)  # added to the threshold in turn, until a stated number of speakers is found
_REMEMBERED = 100  # clusters that a stream keeps beside its speakers


def label_recording(segments: Sequence[SegmentEmbeddings], count: int | None) -> list[list[str]]:
    """Return a label for each word of each segment. `count` is the number of speakers, if it is known."""
    clips = [clip for segment in segments for clip in clips_of(segment)]
    with one_thread:
        speakers = _find_speakers(clips, count)
        paths = [speakers_of_words(segment, speakers) for segment in segments]
    return [list(map(str, path)) for path in paths]


def _find_speakers(clips: Sequence[Cluster], count: int | None) -> list[Cluster]:
    for step in _STRICTER:
        threshold = clustering.SAME_SPEAKER + step
        speakers = speakers_among(cluster_clips(clips, threshold), threshold)
        if count is None or len(speakers) >= count:
            break
    return reduced_to(count, speakers) if count else speakers


class SpeakerTracker:
    """Labels a stream's segments as they end. It keeps only each cluster's mean, so its memory does not grow."""

    def __init__(self, most_speakers: int | None) -> None:
        self._most_speakers = most_speakers
        self._clusters: list[Cluster] = []
        self._labels_given = 0

    def label(self, segment: SegmentEmbeddings) -> list[str]:
        """Return a label for each word."""
        with one_thread:
            clusters = cluster_clips(clips_of(segment), clustering.SAME_SPEAKER, self._clusters)
            speakers = self._within_limit(speakers_among(clusters, clustering.SAME_SPEAKER))
            path = speakers_of_words(segment, speakers)
        others = [cluster for cluster in clusters if cluster not in speakers]
        labels = []
        for index in path:
            label = speakers[index].label or self._new_label()
            speakers[index] = replace(speakers[index], label=label)
            labels.append(label)
        self._clusters = speakers + others[:_REMEMBERED]
        return labels

    def _within_limit(self, speakers: list[Cluster]) -> list[Cluster]:
        if self._most_speakers is None:
            return speakers
        labelled = [speaker for speaker in speakers if speaker.label]
        new = [speaker for speaker in speakers if not speaker.label]
        return labelled + new[: self._most_speakers - self._labels_given]

    def _new_label(self) -> str:
        self._labels_given += 1
        return str(self._labels_given)
