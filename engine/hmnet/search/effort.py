"""Named trades between speed and accuracy, relative to a model's own settings."""

from typing import NamedTuple

from hmnet.options import Effort
from hmnet.search.settings import SearchSettings


class Trade(NamedTuple):
    """What one level of effort changes."""

    beam_factor: float
    max_active_factor: float
    frames_per_score: int  # Gaussians only; more than one also means the pooled voice set alone
    cpu: float  # at most, as a multiple of the model's usual cost

    def apply(self, settings: SearchSettings) -> SearchSettings:
        changes = {name: getattr(settings, name) * self.beam_factor for name in ("beam", "word_beam", "lattice_beam")}
        changes["max_active"] = max(1, round(settings.max_active * self.max_active_factor))
        return settings.model_copy(update=changes)


TRADES: dict[Effort, Trade] = {
    "careful": Trade(beam_factor=1.25, max_active_factor=4, frames_per_score=1, cpu=3),
    "normal": Trade(beam_factor=1, max_active_factor=1, frames_per_score=1, cpu=1),
    "fast": Trade(beam_factor=0.85, max_active_factor=0.4, frames_per_score=1, cpu=1),
    "fastest": Trade(beam_factor=0.65, max_active_factor=0.1, frames_per_score=3, cpu=1),
}
