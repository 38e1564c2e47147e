"""The sizes of one Whisper, as its `config.json` gives them."""

from pydantic import BaseModel, ConfigDict, Field

SAMPLE_RATE = 16000
FRAME_RATE = 50  # of the encoder's states
WINDOW_FRAMES = 1500  # Whisper was trained on clips padded to this length
TAIL_SECONDS = 0.25  # of true silence after each clip, which its last frames attend to by position
LONGEST_CLIP = WINDOW_FRAMES / FRAME_RATE - TAIL_SECONDS
MAX_TOKENS = 448
HEAD_SIZE = 64


class Shape(BaseModel):
    """Every Whisper has heads of `HEAD_SIZE`, and one width for its encoder and its decoder."""

    model_config = ConfigDict(frozen=True, extra="ignore", populate_by_name=True)

    width: int = Field(alias="d_model", ge=HEAD_SIZE, multiple_of=HEAD_SIZE)
    mel_bands: int = Field(alias="num_mel_bins", ge=2, le=128)
    encoder_layers: int = Field(ge=1)
    decoder_layers: int = Field(ge=1)

    @property
    def heads(self) -> int:
        return self.width // HEAD_SIZE
