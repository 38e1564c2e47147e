"""What training gives, whatever the kind of scorer."""

from typing import NamedTuple

from hmnet._util.arrays import Arrays
from hmnet.acoustic.topology import HMnet
from hmnet.frontend.features import FrontEnd
from hmnet.model.card import ScorerCard


class Acoustics(NamedTuple):
    """An acoustic model that is ready to publish."""

    front_end: FrontEnd
    hmnet: HMnet
    scorer: ScorerCard
    arrays: Arrays  # the scorer's
    voices: tuple[str, ...] = ("pooled",)
    stride: int = 1  # feature frames for each scored frame
