"""The stage that searches a segment's lattice again, under the model's second language weight."""

from dataclasses import replace

from hmnet.pipeline.finished import FinishedSegment, from_lattice
from hmnet.search.rescoring import rescore


def rescore_lattice(segment: FinishedSegment) -> FinishedSegment:
    if segment.result.language != segment.task.model.card.language:  # it was rejected for its language
        return segment
    lattice = rescore(segment.lattice, segment.task.search_settings)
    if lattice is segment.lattice:
        return segment
    rescored = from_lattice(segment.task, lattice, segment.clock, segment.result.id, segment.result.voice)
    return replace(rescored, audio=segment.audio, scores=segment.scores, turns=segment.turns)
