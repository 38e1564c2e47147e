"""A Gaussian HMnet in training."""

from dataclasses import dataclass

from hmnet.acoustic.gaussian import Mixtures
from hmnet.acoustic.topology import HMnet
from hmnet.arrays import Floats


@dataclass(frozen=True)
class GaussianModel:
    transform: Floats  # from spliced statics to features
    hmnet: HMnet
    mixtures: Mixtures
