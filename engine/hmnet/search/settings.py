"""The weights and widths of a search."""

from pydantic import BaseModel, ConfigDict, Field


class SearchSettings(BaseModel):
    """Beams and costs are in the language model's units, nats; acoustic scores are divided by `lm_weight`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    lm_weight: float = Field(12, ge=0.01, le=1000)
    second_weight: float | None = Field(None, ge=0.01, le=1000)  # the lattice is searched again with this in its place
    word_cost: float = Field(0, ge=-100, le=100)
    pause_cost: float = Field(1, ge=0)
    # In place of `pause_cost`, for a pause at which the n-gram ends a sentence and starts anew. Without it none does.
    sentence_pause_cost: float | None = Field(None, ge=0)
    duration_weight: float = Field(0, ge=0)  # of each phone's log-normal duration, paid as it ends
    grammar_duration_weight: float = Field(0.1, ge=0)  # speech outside a grammar fits it by stretching phones
    worst_pause: float | None = Field(None, gt=0)  # the most that a frame of pause may cost, whatever the sound
    # A grammar's segment with no more speech than this can be aligned again. Cards do not hold it.
    short_answer_frames: int = Field(0, ge=0, exclude=True)
    beam: float = Field(11, gt=0)
    word_beam: float = Field(8, gt=0)
    lattice_beam: float = Field(5, ge=0)
    max_active: int = Field(1500, ge=1, le=1_000_000)  # phone models
    commit_after: float = Field(1.2, gt=0, le=1000)  # seconds, after which the best path's words become stable
