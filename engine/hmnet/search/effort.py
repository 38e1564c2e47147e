"""Named trades between speed and accuracy, relative to a model's own settings."""

from typing import NamedTuple

from hmnet.options import Effort
from hmnet.search.settings import SearchSettings


class Trade(NamedTuple):
    beams: float
    active: float
    frames_per_score: int  # Gaussians only; more than one also means the pooled voice set alone
    cpu: float  # at most, as a multiple of the model's usual cost

    def apply(self, settings: SearchSettings) -> SearchSettings:
        beams = {name: getattr(settings, name) * self.beams for name in ("beam", "word_beam", "lattice_beam")}
        return settings.model_copy(update=beams | {"max_active": max(1, round(settings.max_active * self.active))})


TRADES: dict[Effort, Trade] = {
    "careful": Trade(1.25, 4, 1, 3),
    "normal": Trade(1, 1, 1, 1),
    "fast": Trade(0.85, 0.4, 1, 1),
    "fastest": Trade(0.65, 0.1, 3, 1),
}
