"""How a state's contexts are divided in two, and which state is split first."""

from typing import NamedTuple

from hmnet._util.arrays import Doubles, Flags, Records
from hmnet_training.gaussian.splits import contextual_split, division_gain


class Contexts(NamedTuple):
    """The phones that a state has met in one place of the triphone."""

    tallies: Doubles
    phones: Records
    nearest: Records  # for every phone, the one of these that it sounds most like
    floor: Doubles
    least_frames: float

    def gain(self, second: Flags) -> float:
        return division_gain(self.tallies, second, self.floor, self.least_frames)


class Criterion:
    """ML-SSS: any division may be made, and the greatest gain in likelihood comes first."""

    def divide(self, state: int, contexts: Contexts) -> tuple[float, Flags]:
        """Return the gain, and for every phone whether it goes to the second child."""
        gain, second = contextual_split(contexts.tallies, contexts.floor, contexts.least_frames)
        return gain, second[contexts.nearest]

    def urgency(self, tally: Doubles, gain: float, floor: Doubles) -> float:
        return gain
