"""Speaker error: the share of recognised words that have the wrong speaker, against the turns of an RTTM file."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hmnet._util.textfile import read_text
from hmnet.errors import InputError
from hmnet.results import Word
from hmnet_training.corpus.utterance import Utterance

_MOST_SPEAKERS = 20  # on the side that has fewer: pairing them takes memory that doubles with each


class ReferenceTurn(NamedTuple):
    """Who really spoke between two times, in seconds."""

    speaker: str
    start: float
    end: float


def rttm_file(utterance: Utterance) -> Path:
    return utterance.audio.with_suffix(".rttm")


def turns_of(utterance: Utterance) -> list[ReferenceTurn] | None:
    """Read the RTTM file beside the recording, if there is one. Times count from the utterance's start."""
    if not rttm_file(utterance).exists():
        return None
    turns = read_rttm(rttm_file(utterance))
    return [ReferenceTurn(speaker, start - utterance.start, end - utterance.start) for speaker, start, end in turns]


def read_rttm(path: Path) -> list[ReferenceTurn]:
    turns = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        fields = line.split()
        if not fields or fields[0].upper() != "SPEAKER":
            continue
        try:
            start = float(fields[3])
            turns.append(ReferenceTurn(fields[7], start, start + float(fields[4])))
        except (IndexError, ValueError):
            raise InputError(f"{path}, line {number}: expected a start, a duration and a speaker") from None
    if not turns:
        raise InputError(f"{path} has no SPEAKER lines")
    return turns


def wrong_speakers(words: Sequence[Word], turns: Sequence[ReferenceTurn]) -> int:
    """Count the words with the wrong speaker, once labels are paired one to one with speakers in the best way."""
    pairs = Counter((word.speaker, turn_of(word, turns).speaker) for word in words if word.speaker)
    return len(words) - _best_pairing(pairs)


def turn_of(word: Word, turns: Sequence[ReferenceTurn]) -> ReferenceTurn:
    """Return the turn that the word overlaps most, or else the nearest."""
    return max(turns, key=lambda turn: min(turn.end, word.end) - max(turn.start, word.start))


def _best_pairing(pairs: Counter[tuple[str, str]]) -> int:
    """Return the greatest total count of pairs in which no label and no speaker comes twice."""
    labels = sorted({label for label, _ in pairs})
    speakers = sorted({speaker for _, speaker in pairs})
    counts = np.array([[pairs[label, speaker] for speaker in speakers] for label in labels], ndmin=2)
    if len(speakers) > len(labels):
        counts = counts.T
    columns = counts.shape[1]
    if columns > _MOST_SPEAKERS:
        raise InputError(f"speaker error is counted for up to {_MOST_SPEAKERS} speakers in a recording")
    subsets = np.arange(1 << columns)  # bit n is set if column n may be used
    best = np.zeros(len(subsets), np.int64)
    for row in counts:
        before = best.copy()
        for column, count in enumerate(row):
            with_column = subsets[subsets & (1 << column) > 0]
            best[with_column] = np.maximum(best[with_column], before[with_column ^ (1 << column)] + count)
    return int(best[-1])
