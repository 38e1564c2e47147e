"""Dividing a recording whose words or phones have times into utterances that are short enough to train on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from hmnet_training.corpus.utterance import Utterance

_LONGEST_SECONDS = 15
_MARGIN_SECONDS = 0.25  # of the gap that is kept at each end

Span = tuple[float, float]  # a start and an end, in seconds


class Piece(NamedTuple):
    """A run of timed items, and the stretch of the recording that goes with it."""

    items: slice
    start: float
    end: float


def piece_of(recording: Utterance, start: float, end: float) -> Utterance:
    """Return a stretch of an utterance, given in seconds from its start, without a transcript."""
    start = round(recording.start + start, 3)
    return replace(
        recording,
        id=f"{recording.id}-{start:g}" if start else recording.id,
        start=start,
        end=round(recording.start + end, 3),
        origin=f"{recording.origin}, at {start:g} s",
        text="",
        phones=(),
        times=(),
    )


def split_at_gaps(spans: Sequence[Span], duration: float) -> list[Piece]:
    """Divide timed items at their widest gaps, until every piece is short."""
    pieces = []
    pending = [(0, len(spans))] if spans else []
    while pending:
        first, stop = pending.pop()
        start = spans[first][0]
        end = spans[stop - 1][1]
        if stop - first > 1 and end - start > _LONGEST_SECONDS:
            cut = _after_widest_gap(spans, first, stop)
            pending += [(cut, stop), (first, cut)]
            continue
        earliest = (spans[first - 1][1] + start) / 2 if first else 0
        latest = (end + spans[stop][0]) / 2 if stop < len(spans) else duration
        start = max(start - _MARGIN_SECONDS, earliest)
        end = min(end + _MARGIN_SECONDS, latest)
        pieces.append(Piece(slice(first, stop), start, end))
    return pieces


def _after_widest_gap(spans: Sequence[Span], first: int, stop: int) -> int:
    def width(item: int) -> float:
        gap = spans[item][0] - spans[item - 1][1]
        return gap + 1e-6 * min(item - first, stop - item)  # of equal gaps, the one nearest the middle

    return max(range(first + 1, stop), key=width)
