"""The scores that the search takes between two checkpoints."""

from typing import NamedTuple

from hmnet._util.arrays import Floats
from hmnet.acoustic.scorer import NO_SCORES


class Step(NamedTuple):
    """Scores are shaped (frames, the scorer's outputs)."""

    scores: Floats
    provisional_scores: Floats = NO_SCORES  # of the frames that follow, as they were when these became final
    ends_at_checkpoint: bool = True

    def split(self, frame: int) -> tuple["Step", "Step"]:
        return Step(self.scores[:frame], ends_at_checkpoint=False), self._replace(scores=self.scores[frame:])
