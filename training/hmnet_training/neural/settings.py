"""The `[network]` part of a recipe."""

from pathlib import Path

from pydantic import Field

from hmnet.acoustic.network_shape import NetworkShape
from hmnet.model.card import Strict


class NetworkSettings(Strict):
    shape: NetworkShape = NetworkShape()
    encoder: str = "openai/whisper-base"  # where the weights start from; if empty, they are random
    frozen: float = Field(
        0, ge=0
    )  # keep the encoder as it is, and cache its output for this many passes over the speech
    fixed_layers: int = Field(0, ge=0)  # the lowest layers are not trained, which saves two thirds of their time
    epochs: float = Field(10, gt=0)
    batch_seconds: float = Field(60, gt=0)
    encoder_rate: float = Field(1e-4, ge=0)
    head_rate: float = Field(1e-3, gt=0)
    dropout: float = Field(0.1, ge=0, lt=1)
    harshness: float = Field(1, ge=0, le=1)  # scales the shares of rows that get noise, a room or a telephone line
    masking: float = Field(1, ge=0)  # scales the amount of time and frequency that is hidden
    noises: tuple[Path, ...] = ()
    prior_weight: float = Field(0.5, ge=0, le=1)  # scores are posteriors over priors to this power
    speaker_minutes: float = Field(15, gt=0)  # a speaker's share grows as a square root beyond this
