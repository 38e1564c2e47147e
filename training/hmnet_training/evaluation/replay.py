"""Paying for a slow scorer once, when the same recordings are searched many times."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hmnet._util.arrays import Floats
from hmnet.acoustic.scorer import Scorer, ScoreStream
from hmnet.model.model import Model


def replaying(model: Model) -> Model:
    """Gaussians are left alone: their scores are cheap to make and too large to keep."""
    return replace(model, scorer=_Replay(model.scorer)) if model.card.scorer.kind == "network" else model


class _Scores(NamedTuple):
    """What a scorer gave for one block of features."""

    final: Floats
    provisional: Floats


@dataclass
class _Replay:
    """A scorer that remembers its scores."""

    scorer: Scorer
    _scores: dict[int, _Scores] = field(default_factory=dict)  # by a hash of all the features so far

    def __post_init__(self) -> None:
        self.block = self.scorer.block
        self.stride = self.scorer.stride
        self.memory = None

    def start(self, frame: int = 0) -> ScoreStream:
        return _ReplayStream(self.scorer.start(frame), self._scores)


@dataclass
class _ReplayStream:
    """Gives remembered scores. At the first block that is new, the real stream catches up."""

    stream: ScoreStream
    scores: dict[int, _Scores]
    key: int = 0
    unscored: list[tuple[Floats, bool]] = field(default_factory=list)  # features, and whether they were the last

    @property
    def provisional_scores(self) -> Floats:
        _, provisional = self.scores[self.key]
        return provisional

    def score(self, features: Floats, voices: Sequence[int], *, last: bool) -> Floats:
        self.key = hash((self.key, features.tobytes(), last))
        self.unscored.append((features, last))
        if self.key not in self.scores:
            for block, is_last in self.unscored:
                scores = self.stream.score(block, voices, last=is_last)
            self.unscored.clear()
            self.scores[self.key] = _Scores(scores, self.stream.provisional_scores)
        final, _ = self.scores[self.key]
        return final
