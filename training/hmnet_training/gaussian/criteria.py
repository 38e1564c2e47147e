"""How a state's contexts are divided in two, and which state is split first."""

from typing import NamedTuple

from hmnet._util.arrays import Doubles, Flags, Records
from hmnet_training.gaussian.splits import contextual_split, division_gain


class Contexts(NamedTuple):
    """The phones that a state has met in one place of the triphone."""

    tallies: Doubles  # (phones met, tally width)
    phones: Records  # (phones met,)
    nearest: Records  # (all phones,): the one of those met that each sounds most like
    floor: Doubles  # (dimension,): the least variances
    least_frames: float  # for each child

    def gain(self, second: Flags) -> float:
        """Return the log-likelihood gained if the phones that are flagged go to the second child."""
        return division_gain(self.tallies, second, self.floor, self.least_frames)


class Criterion:
    """ML-SSS: any division may be made, and the greatest gain in likelihood comes first."""

    def divide(self, state: int, contexts: Contexts) -> tuple[float, Flags]:
        """Return the gain, and for every phone whether it goes to the second child."""
        gain, second = contextual_split(contexts.tallies, contexts.floor, contexts.least_frames)
        return gain, second[contexts.nearest]

    def urgency(self, tally: Doubles, gain: float, floor: Doubles) -> float:
        """States are split in falling order of this."""
        return gain
