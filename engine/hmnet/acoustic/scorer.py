"""All that the search knows of Gaussians or networks."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from hmnet._util.arrays import Floats

UNSCORED = -1e30  # not -inf, which would breed NaN
NO_SCORES: Floats = np.empty((0, 0), np.float32)


class ScoreStream(Protocol):
    """The scoring of one run of audio, block after block."""

    @property
    def provisional_scores(self) -> Floats:
        """Provisional scores of the frames that have been received, but that `score` has not yet returned."""

    def score(self, features: Floats, voices: Sequence[int], *, last: bool) -> Floats:
        """Return log-likelihoods, shaped (frames, voice sets * states). Sets outside `voices` may be UNSCORED.

        `features` has `Scorer.block` rows; only the last call may have fewer.
        """


class Scorer(Protocol):
    """An acoustic model. It holds no state, so streams can share it."""

    @property
    def block(self) -> int:
        """Feature frames per call. It is fixed so that rounding does not depend on how the audio arrives."""

    @property
    def stride(self) -> int:
        """Feature frames per frame of scores."""

    @property
    def memory(self) -> int | None:
        """How many earlier blocks a block's scores depend on; None if there is no limit."""

    def start(self, frame: int = 0) -> ScoreStream:
        """Begin at a frame of scores."""
