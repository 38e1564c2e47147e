"""Weighing a mark model against pauses, on recognised speech whose transcripts have punctuation."""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmnet._util.arrays import Doubles
from hmnet.results import Segment
from hmnet.text import Writing
from hmnet.text.mark_model import Mark, MarkModel
from hmnet.text.punctuation import CUES, FILLER_SECONDS, Boundary, cues_at
from hmnet_training.evaluation.punctuation import Matches, reference_places, split_marks

_STEPS = 30  # of Newton's method
_PRIOR_PRECISION = 0.3
_BIAS_SHIFTS = np.arange(0, 1.3, 0.2)  # F1 is best with more marks than are each more likely than not


class Recording(NamedTuple):
    """A transcript, and what was recognised without punctuation."""

    transcript: str
    segments: Sequence[Segment]


def tune(wording: MarkModel, recordings: Sequence[Recording], writing: Writing) -> Doubles:
    """Return the weights of the cues, (2, len(CUES)), for a comma and for a sentence end."""
    examples = [example for recording in recordings for example in _examples(wording, recording, writing)]
    cues = np.array([example_cues for example_cues, _ in examples])
    marks = np.array([mark for _, mark in examples])
    weights = _logistic_regression(cues, marks)
    bias = np.eye(len(CUES))[CUES.index("bias")]
    shifted: list[Doubles] = [weights + np.outer(shifts, bias) for shifts in product(_BIAS_SHIFTS, repeat=2)]
    return max(shifted, key=lambda candidate: _summed_f1(candidate, cues, marks))


def save(weights: Doubles, path: Path) -> None:
    comma, sentence_end = (dict(zip(CUES, row, strict=True)) for row in weights.round(3).tolist())
    path.write_text(json.dumps({"comma": comma, "sentence_end": sentence_end}, indent=2) + "\n")


def _examples(wording: MarkModel, recording: Recording, writing: Writing) -> Iterator[tuple[Doubles, Mark]]:
    """Yield the cues after each recognised word, and the mark that the transcript has there."""
    reference = split_marks(recording.transcript, writing)
    boundaries = [boundary for segment in recording.segments for boundary in _boundaries(segment)]
    words = [writing.scoring_units(boundary.word) for boundary in boundaries]
    places = reference_places(reference.units, [unit for word in words for unit in word])
    context = writing.mark_context()
    end = 0
    for boundary, units in zip(boundaries, words, strict=True):
        end += len(units)
        mark = max(reference.marks.get(place, Mark.NONE) for place in places[end])
        context.add_word(boundary.word)
        yield cues_at(wording, context.text, context.clause_length, context.seen(boundary)), mark
        context.add_mark(mark)
        if boundary.next_word is None:
            context = writing.mark_context()


def _boundaries(segment: Segment) -> Iterator[Boundary]:
    words = segment.words
    places = [place for place, word in enumerate(words) if not word.filler]
    for place, next_place in pairwise(places):
        silence = sum(after.start - before.end for before, after in pairwise(words[place : next_place + 1]))
        fillers = next_place - place - 1
        yield Boundary(words[place].text, words[next_place].text, silence + fillers * FILLER_SECONDS)
    if places:
        yield Boundary(words[places[-1]].text, None)


def _logistic_regression(cues: Doubles, marks: NDArray[np.int64]) -> Doubles:
    """Fit three classes by Newton's method, with a Gaussian prior. The score of no mark is zero."""
    targets = np.column_stack([marks == Mark.COMMA, marks == Mark.FULL_STOP])
    weights = np.zeros((2, len(CUES)))
    for _ in range(_STEPS):
        odds = np.exp(cues @ weights.T)
        predicted = odds / (1 + odds.sum(axis=1, keepdims=True))
        gradient = (targets - predicted).T @ cues - _PRIOR_PRECISION * weights
        covariances = predicted[:, :, None] * (np.eye(2) - predicted[:, None, :])  # (examples, 2, 2)
        curvature = np.einsum("nab,ni,nj->aibj", covariances, cues, cues).reshape(weights.size, weights.size)
        curvature += _PRIOR_PRECISION * np.eye(weights.size)
        weights += np.linalg.solve(curvature, gradient.ravel()).reshape(weights.shape)
    return weights


def _summed_f1(weights: Doubles, cues: Doubles, marks: NDArray[np.int64]) -> float:
    chosen = np.column_stack([np.zeros(len(cues)), cues @ weights.T]).argmax(axis=1)
    total = 0.0
    for mark in (Mark.COMMA, Mark.FULL_STOP):
        wanted = marks == mark
        written = chosen == mark
        total += Matches(int((wanted & written).sum()), int(wanted.sum()), int(written.sum())).f1
    return total
