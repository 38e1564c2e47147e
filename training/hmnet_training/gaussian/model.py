"""A Gaussian HMnet in training."""

from dataclasses import dataclass

from hmnet._util.arrays import Floats
from hmnet.acoustic.gmm.gaussian import Mixtures
from hmnet.acoustic.topology import HMnet


@dataclass(frozen=True)
class GaussianModel:
    """What each pass of training takes and gives."""

    transform: Floats  # from spliced statics to features
    hmnet: HMnet
    mixtures: Mixtures
