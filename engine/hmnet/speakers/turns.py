"""Giving each word of a segment a speaker, by a Viterbi search in which a change of speaker has a cost."""

from collections.abc import Sequence

import numpy as np

from hmnet.speakers.clustering import Cluster
from hmnet.speakers.embeddings import SegmentEmbeddings

# Scores and costs are in cosines times seconds.
_CHANGE_COST = 0.15  # between words with no pause
_CHANGE_COST_AT_PAUSE = 0.03
_FULL_PAUSE = 0.3  # seconds; the cost falls no further


def speakers_of_words(segment: SegmentEmbeddings, speakers: Sequence[Cluster]) -> list[int]:
    """Return an index into `speakers` for each word."""
    starts, ends = segment.times.T
    directions = np.array([speaker.mean / np.linalg.norm(speaker.mean) for speaker in speakers])
    scores = (ends - starts)[:, np.newaxis] * (segment.words @ directions.T)  # (words, speakers)
    change_costs = np.interp(starts[1:] - ends[:-1], [0, _FULL_PAUSE], [_CHANGE_COST, _CHANGE_COST_AT_PAUSE])

    totals = scores[0]
    back_pointers = []
    for word_scores, change_cost in zip(scores[1:], change_costs, strict=True):
        after_change = totals.max() - change_cost
        back_pointers.append(np.where(totals >= after_change, np.arange(len(speakers)), totals.argmax()))
        totals = np.maximum(totals, after_change) + word_scores

    path = [int(totals.argmax())]
    for previous in reversed(back_pointers):
        path.append(int(previous[path[-1]]))
    return path[::-1]
