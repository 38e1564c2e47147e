"""The sizes of a network scorer: Whisper's encoder, made to stream, under a small convolutional head."""

from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from hmnet._util.arrays import Floats
from hmnet.frontend.spectra import FeatureConfig

LOG_MEL = FeatureConfig(kind="log-mel", size=80, preemphasis=0, floor=1e-9)
STRIDE = 2  # feature frames per network frame
MEL_HISTORY = 3  # earlier feature frames that the first two convolutions see
HEAD_KERNELS = (9, 5)
_WHISPER_POSITIONS = 1500


class NetworkShape(BaseModel):
    """Sizes in time are in network frames of 20 ms."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    width: int = Field(512, ge=8, le=2048)
    heads: int = Field(8, ge=1, le=32)
    layers: int = Field(6, ge=1, le=32)
    taps: tuple[int, ...] = Field((4, 5, 6), min_length=1)  # the layers, from 1, whose outputs feed the head
    head_width: int = Field(256, ge=8, le=2048)
    chunk: int = Field(16, ge=1, le=1500)  # frames attend to their own chunk...
    history: int = Field(128, ge=1, le=1500)  # ...and to this many frames before it
    # The end of a chunk is encoded again with the next one, and only then gives its final scores.
    overlap: int = Field(0, ge=0)
    delay: int = Field(4, ge=0, le=12)  # the output for a frame comes this much later

    @model_validator(mode="after")
    def _overlaps_one_chunk(self) -> Self:
        if self.overlap > self.chunk:
            raise ValueError("the overlap is longer than a chunk")
        return self


def scale_log_mel(log_mel: Floats) -> Floats:
    """Whisper's scaling, without its floor relative to the loudest frame of the whole clip."""
    return log_mel * np.float32(0.25 / np.log(10)) + np.float32(1)


def positions(shape: NetworkShape) -> Floats:
    """Whisper's sinusoids, for a whole number of chunks; a longer stream goes round again.

    The encoder works as well at any position and takes the jump like the start of a clip. Retuning the sinusoids to
    wrap around smoothly doubles its errors.
    """
    rates = np.exp(-np.log(10000) / (shape.width // 2 - 1) * np.arange(shape.width // 2))
    angles = np.outer(np.arange(_WHISPER_POSITIONS - _WHISPER_POSITIONS % shape.chunk), rates)
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=1).astype(np.float32)
