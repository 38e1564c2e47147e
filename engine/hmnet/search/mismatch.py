"""Telling when a transcript does not fit its audio.

Words that were not said, or speech that the text lacks, spoil only part of an alignment, so an average over all of it
misses them. Each phone and pause is scored by how much worse it fits than usual, and the worst stretch decides.

Costs here are multiples of the model's rejection threshold. The constants were set on development speech.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Floats
from hmnet.search.confidence import TYPICAL_PHONE
from hmnet.search.lattice import NO_WORD, Lattice, Step

_USUAL_SPEECH_COST = 16  # in a second; right transcripts stay below it
_MOST_PAUSE_EXCESS = 25  # in a second, so that a breath or a click cannot decide
_SQUEEZED_SECONDS = 0.031  # words that were not said are given as little time as possible
_SILENT_SHARE = 10**-3.5  # of the words' mean power: 35 dB below it


class Tolerance(NamedTuple):
    """How well right transcripts fit under one kind of scorer."""

    usual_pause_cost: float  # in a second
    squeezed_cost: float  # added for a phone of the least length
    most_phone_excess: float  # so that one odd phone cannot decide
    # What the worst stretch may cost. A longer text has more chances of a misread word or a slip of the tongue.
    least_limit: float
    limit_per_phone: float
    greatest_limit: float


FOR_GAUSSIANS = Tolerance(
    usual_pause_cost=8, squeezed_cost=0.3, most_phone_excess=1, least_limit=1.5, limit_per_phone=0.09, greatest_limit=15
)
FOR_NETWORKS = Tolerance(
    usual_pause_cost=14,
    squeezed_cost=0,
    most_phone_excess=1.5,
    least_limit=2.5,
    limit_per_phone=0.09,
    greatest_limit=20,
)


def is_mismatch(lattice: Lattice, powers: Floats, tolerance: Tolerance, threshold: float, frame_rate: float) -> bool:
    """`powers` has the power of the audio in each frame."""
    words = [step for step in lattice.best_path() if step.label != NO_WORD]
    if not lattice.complete or not words:
        return True

    speech_cost = sum(sum(word.costs) for word in words) / threshold
    speech_seconds = max(sum(word.frames[-1] - word.frames[0] for word in words), 1) / frame_rate
    usual_pause_cost = max(tolerance.usual_pause_cost, speech_cost / speech_seconds)  # noise makes both fit worse
    pause_costs = _audible_pause_costs(lattice, words, powers)

    def pause_excesses(start: int, stop: int) -> Iterator[float]:
        """Frame by frame, because a long silence would hide the speech in it."""
        for cost in pause_costs[start:stop].tolist():
            per_second = cost / threshold * frame_rate
            yield min(per_second - usual_pause_cost, _MOST_PAUSE_EXCESS) / frame_rate

    def excesses() -> Iterator[float]:
        frame = 0
        for word in words:
            yield from pause_excesses(frame, word.frames[0])
            yield from _phone_excesses(word, tolerance, threshold, frame_rate)
            frame = word.frames[-1]
        yield from pause_excesses(frame, lattice.frames)

    phones = sum(len(word.costs) for word in words)
    limit = min(tolerance.least_limit + tolerance.limit_per_phone * phones, tolerance.greatest_limit)
    return _greatest_run_sum(excesses()) > limit


def _audible_pause_costs(lattice: Lattice, words: list[Step], powers: Floats) -> Doubles:
    """Silence hides no speech, even if it is unlike the silence that the model was trained on."""
    powers = np.pad(powers, (0, max(lattice.frames - len(powers), 0)))[: lattice.frames]
    speech_power = np.concatenate([powers[word.frames[0] : word.frames[-1]] for word in words]).mean()
    return np.where(powers < _SILENT_SHARE * speech_power, 0.0, lattice.pause_costs)


def _phone_excesses(word: Step, tolerance: Tolerance, threshold: float, frame_rate: float) -> Iterator[float]:
    for cost, (start, stop) in zip(word.costs, pairwise(word.frames), strict=True):
        seconds = (stop - start) / frame_rate
        excess = cost / threshold - _USUAL_SPEECH_COST * seconds
        if seconds < _SQUEEZED_SECONDS:
            excess += tolerance.squeezed_cost
        yield min(excess, tolerance.most_phone_excess * max(seconds / TYPICAL_PHONE, 1))


def _greatest_run_sum(values: Iterable[float]) -> float:
    """Kadane's algorithm."""
    greatest = 0.0
    run = 0.0
    for value in values:
        run = max(run + value, 0)
        greatest = max(greatest, run)
    return greatest
