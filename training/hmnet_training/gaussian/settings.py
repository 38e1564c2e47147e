"""The `[gaussian]` part of a recipe."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from hmnet.frontend.mean import MeanSettings
from hmnet.frontend.spectra import FeatureConfig
from hmnet.model.card import Strict, VoiceName


def none_if_false(value: object) -> object:
    """TOML has no null."""
    return None if value is False else value


class Copy(Strict):
    """One more version of every recording to train on."""

    voice: Literal["same", "other"] = "same"  # "other" shifts the spectrum into the other sex's range
    warp: float = Field(0, ge=0, le=0.3)  # the spectrum is further scaled, at random, by up to this much
    tempo: float = Field(0, ge=0, le=0.3)
    noise: float = Field(0, ge=0, le=1)  # the share of recordings to which noise is added


class Topology(Strict):
    """How the HMnet is laid out or grown."""

    method: Literal["ml-sss", "sss", "tree", "half-syllables", "phones"] = "ml-sss"
    voice: VoiceName = "pooled"  # whose speech it is grown on
    states: int = Field(800, ge=1, le=50_000)
    states_per_root_hour: float | None = Field(None, gt=0)  # fewer states than that, as the square root of the speech
    start: Literal["shared", "phones"] = "shared"  # whether all phones share their first and last states at the start
    max_path: int = Field(4, ge=3, le=4)
    skips: bool = False
    pause_states: int = Field(1, ge=1, le=3)
    least_frames: int = Field(100, ge=2)  # for each child of a split
    mdl: float = Field(0, ge=0)  # stop when a split gains less than this times dimension times log(frames)
    vowels: tuple[str, ...] = ("a", "i", "u", "e", "o")  # for half-syllables
    least_segments: int = Field(80, ge=0)  # a rarer half-syllable is made of its phones' states


class GaussianSettings(Strict):
    """How a Gaussian model is trained. The defaults are those of the ATR report, on MFCCs."""

    analysis: FeatureConfig = FeatureConfig()
    mean: MeanSettings | None = MeanSettings()  # `false` in a recipe leaves the mean in
    deltas: int = Field(1, ge=1, le=2)
    lda: int = Field(0, ge=0)  # the dimension after LDA and MLLT; 0 keeps the deltas
    copies: tuple[Copy, ...] = ()
    speaker_minutes: float = Field(1e6, gt=0)  # a speaker's weight grows as a square root beyond this
    aligner: "GaussianSettings | None" = None  # a model made only to label the speech, adapted to each speaker
    least_phone_frames: int = Field(0, ge=0)  # shorter phones are left out until the embedded passes
    word_ends: bool = False  # phones have a second version for the ends of words
    topology: Topology = Topology()
    voice: VoiceName = "pooled"  # whose speech the mixtures are trained on
    # Mixtures start whole from "vq"; or Gaussians are split, evenly or in the states where they are widest.
    growth: Literal["vq", "splitting", "variance"] = "vq"
    mixtures: float = Field(5, ge=1)  # Gaussians per state, on average
    mixtures_per_root_hour: float | None = Field(None, gt=0)  # fewer than that, as the square root of the speech
    mixture_exponent: float = Field(0, ge=0, le=1)  # with "vq", a state's share follows its frames to this power
    pause_mixtures: int = Field(10, ge=1)
    smoothing: float = Field(10, ge=0)  # frames' worth of the state's variance added to each Gaussian's
    baum_welch_passes: int = Field(20, ge=0)
    embedded_passes: int = Field(10, ge=0)
    updates_per_alignment: int = Field(2, ge=1)  # an alignment costs far more than an update
    voice_prior: float | None = Field(20, gt=0)  # frames' worth of the pooled set in the others; `false` for no others
    normalised: bool = False  # one more set, by speaker-adaptive training, for profiles

    _switched_off = field_validator("mean", "aligner", "voice_prior", mode="before")(none_if_false)

    @model_validator(mode="after")
    def _labels_fit(self) -> Self:
        if self.aligner and (self.copies or self.lda):
            raise ValueError("an aligner's labels serve neither copies nor LDA")
        if self.aligner and self.aligner.word_ends and not self.word_ends:
            raise ValueError("an aligner has the phones of its model; set word_ends there")
        return self
