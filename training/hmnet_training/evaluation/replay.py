"""Paying for a slow scorer once, when the same recordings are searched many times."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from hmnet._util.arrays import Floats
from hmnet.acoustic.scorer import Scorer, ScoreStream
from hmnet.model.model import Model


def replaying(model: Model) -> Model:
    """Gaussians are left alone: their scores are cheap to make and too large to keep."""
    return replace(model, scorer=_Replay(model.scorer)) if model.card.scorer.kind == "network" else model


@dataclass
class _Replay:
    scorer: Scorer
    _scores: dict[int, tuple[Floats, Floats]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.block, self.stride, self.memory = self.scorer.block, self.scorer.stride, None

    def start(self, frame: int = 0) -> ScoreStream:
        return _ReplayStream(self.scorer.start(frame), self._scores)


@dataclass
class _ReplayStream:
    stream: ScoreStream
    scores: dict[int, tuple[Floats, Floats]]  # with the guesses that followed
    key: int = 0  # of all the features so far
    unscored: list[tuple[Floats, bool]] = field(default_factory=list)

    @property
    def provisional_scores(self) -> Floats:
        return self.scores[self.key][1]

    def score(self, features: Floats, voices: Sequence[int], *, last: bool) -> Floats:
        self.key = hash((self.key, features.tobytes(), last))
        self.unscored.append((features, last))
        while self.key not in self.scores:
            block, ends = self.unscored.pop(0)
            scores = self.stream.score(block, voices, last=ends)
            if not self.unscored:
                self.scores[self.key] = scores, self.stream.provisional_scores
        return self.scores[self.key][0]
