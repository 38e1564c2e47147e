"""Where the papers' other methods register, by the names that recipes use.

The main path imports nothing from `classic`. That package is loaded when a recipe first names one of its methods.
"""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, Generic, NamedTuple, TypeVar

from hmnet._util.arrays import Doubles
from hmnet.acoustic.topology import HMnet
from hmnet.model.card import Strict
from hmnet_training.acoustics import Acoustics
from hmnet_training.gaussian.criteria import Criterion
from hmnet_training.gaussian.features import Shard
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.gaussian.settings import GaussianSettings, Topology
from hmnet_training.jobs import Workspace

Method = TypeVar("Method")


class Registry(Generic[Method]):
    """Methods of one kind, by name."""

    def __init__(self) -> None:
        self._methods: dict[str, Method] = {}

    def register(self, name: str, method: Method) -> None:
        self._methods[name] = method

    def find(self, name: str) -> Method:
        import_module("hmnet_training.classic.registration")
        return self._methods[name]


class ScorerFamily(NamedTuple):
    """A kind of scorer that is trained on the Gaussians' alignment, and has a table of its own in a recipe."""

    settings: type[Strict]
    train: Callable[[Workspace, Any, Any, Any], Acoustics]  # also takes the corpus, the aligner and the settings


SCORERS = Registry[ScorerFamily]()
# By `gaussian.topology.method`: HMnets that are laid out at once, given the speech and the phones.
FIXED_TOPOLOGIES = Registry[Callable[[Sequence[Shard], Sequence[str], Topology], HMnet]]()
# By `gaussian.topology.method`: criteria for a round of state splitting, given the distances between phones too.
SPLIT_CRITERIA = Registry[Callable[[Sequence[Shard], GaussianModel, Doubles], Criterion]]()
# By `gaussian.growth`: ways from one Gaussian in each state to mixtures.
MIXTURE_GROWTH = Registry[Callable[[Workspace, list[Shard], GaussianModel, GaussianSettings], GaussianModel]]()
