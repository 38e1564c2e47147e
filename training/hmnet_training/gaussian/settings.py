"""The `[gaussian]` part of a recipe."""

from typing import Literal

from pydantic import Field

from hmnet.frontend.mean import MeanSettings
from hmnet.frontend.spectra import Analysis
from hmnet.model.card import Strict


class Copy(Strict):
    """One more version of every recording to train on."""

    voice: Literal["same", "other"] = "same"  # "other" shifts the spectrum into the other sex's range
    warp: float = Field(0, ge=0, le=0.3)  # the spectrum is further scaled, at random, by up to this much
    tempo: float = Field(0, ge=0, le=0.3)
    noise: float = Field(0, ge=0, le=1)  # the share of recordings to which noise is added


class Topology(Strict):
    states: int = Field(800, ge=1)
    states_per_root_hour: float | None = Field(None, gt=0)  # fewer states than that, as the square root of the speech
    start: Literal["shared", "phones"] = "shared"  # whether all phones share their first and last states at the start
    max_path: int = Field(4, ge=3, le=4)
    skips: bool = False
    pause_states: int = Field(1, ge=1, le=3)
    least_frames: int = Field(100, ge=2)  # for each child of a split
    mdl: float = Field(0, ge=0)  # stop when a split gains less than this times dimension times log(frames)


class GaussianSettings(Strict):
    """The defaults are those of the ATR report, on MFCCs."""

    analysis: Analysis = Analysis()
    mean: MeanSettings | None = MeanSettings()
    deltas: int = Field(1, ge=1, le=2)
    lda: int = Field(0, ge=0)  # the dimension after LDA and MLLT; 0 keeps the deltas
    copies: tuple[Copy, ...] = ()
    speaker_minutes: float = Field(1e6, gt=0)  # a speaker's weight grows as a square root beyond this
    topology: Topology = Topology()
    mixtures: float = Field(5, ge=1)  # Gaussians per state, on average
    mixture_exponent: float = Field(0, ge=0, le=1)  # a state's share follows its frames to this power
    pause_mixtures: int = Field(10, ge=1)
    smoothing: float = Field(10, ge=0)  # frames' worth of the state's variance added to each Gaussian's
    baum_welch_passes: int = Field(20, ge=0)
    embedded_passes: int = Field(10, ge=0)
    voice_prior: float | None = Field(20, gt=0)  # frames' worth of the pooled set in the male and female ones
