"""The `[fuzzy_vq]` and `[hybrid]` parts of a recipe."""

from pydantic import Field, field_validator

from hmnet.classic.perceptron_shape import Net
from hmnet.frontend.mean import MeanSettings
from hmnet.frontend.spectra import FeatureConfig
from hmnet.model.card import Strict
from hmnet_training.gaussian.settings import none_if_false


class _Features(Strict):
    """The front-end, which need not be the aligner's."""

    analysis: FeatureConfig = FeatureConfig()
    mean: MeanSettings | None = MeanSettings()

    _switched_off = field_validator("mean", mode="before")(none_if_false)


class FuzzyVqSettings(_Features):
    """The sizes of the codebooks, and how many passes of Baum-Welch fit their tables."""

    codes: tuple[int, int, int] = (256, 256, 64)  # for the cepstrum, its delta and the delta of the power
    passes: int = Field(5, ge=1)


class Practice(Strict):
    """How one net is trained."""

    epochs: float = Field(4, gt=0)
    rate: float = Field(3e-3, gt=0)
    share: float = Field(1, gt=0, le=1)  # of the recordings that it learns from
    fuzzy_frames: int = Field(0, ge=0, le=10)  # within this many of a boundary, a frame belongs partly to both phones
    interpolation: int = Field(0, ge=0, le=32)  # samples are mixed with one of this many nearest neighbours (KNIT)


class HybridSettings(_Features):
    """The nets of a hybrid scorer, and how they are trained."""

    nets: tuple[Net, ...] = Field(min_length=1, max_length=8)
    practice: Practice = Practice()
    spread: bool = False  # the nets also get each feature's variance so far
    by_gender: bool = False  # male and female nets beside the pooled ones
    realignments: int = Field(0, ge=0)  # the nets label the speech again, and are trained anew
    least_frames: int = Field(3, ge=1, le=4)  # of a phone
    prior_weight: float = Field(0.8, ge=0, le=1)
