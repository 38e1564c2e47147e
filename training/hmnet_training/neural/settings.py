"""The `[network]` part of a recipe."""

from pathlib import Path
from typing import Self

from pydantic import Field, PositiveFloat, ValidationInfo, field_validator, model_validator

from hmnet.acoustic.neural.languages import OTHER_LANGUAGE
from hmnet.acoustic.neural.shape import NetworkShape
from hmnet.model.card import Strict


class Languages(Strict):
    """Languages that share a network, which also learns to tell them apart. Shares are of the training time."""

    recipes: dict[str, Path] = Field(min_length=2)  # each says how its language's speech is found and aligned
    shares: dict[str, PositiveFloat]
    unlabelled: Path = Path()  # has a folder of clean recordings for each of `unlabelled_shares`
    unlabelled_shares: dict[str, PositiveFloat] = Field({})  # by language, or `und` for all the others
    reversed_share: float = Field(0, ge=0)  # the aligned speech played backwards, as `und`

    @field_validator("recipes")
    @classmethod
    def _beside_this_recipe(cls, recipes: dict[str, Path], info: ValidationInfo) -> dict[str, Path]:
        folder = info.context or Path()
        return {language: folder / path for language, path in recipes.items()}

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        if set(self.shares) != set(self.recipes) or set(self.unlabelled_shares) - {*self.recipes, OTHER_LANGUAGE}:
            raise ValueError("the shares must name the languages of the recipes")
        return self


class NetworkSettings(Strict):
    """How a streaming network is shaped and trained."""

    shape: NetworkShape = NetworkShape()
    encoder: str = "openai/whisper-base"  # where the weights start from; if empty, they are random
    start_from: str = ""  # a published model, whose weights and shape take the place of `encoder` and `shape`
    # Of audio, from which the encoder first learns to work in chunks. The model then holds its own copy of it.
    streaming_minutes: float = Field(0, ge=0)
    # Keep the encoder as it is. A CPU caches its output for this many passes over the speech; a GPU needs no cache.
    frozen: float = Field(0, ge=0)
    fixed_layers: int = Field(0, ge=0)  # the lowest layers are not trained, which saves two thirds of their time
    epochs: float = Field(10, gt=0)
    least_steps: int = Field(0, ge=0)  # with little speech, there are more epochs
    batch_seconds: float = Field(60, gt=0)
    encoder_rate: float = Field(1e-4, ge=0)
    head_rate: float = Field(1e-3, gt=0)
    dropout: float = Field(0.1, ge=0, lt=1)
    harshness: float = Field(1, ge=0, le=1)  # scales the shares of rows that get noise, a room or a telephone line
    masking: float = Field(1, ge=0)  # scales the amount of time and frequency that is hidden
    noises: tuple[Path, ...] = ()
    prior_weight: float = Field(0.5, ge=0, le=1)  # scores are posteriors over priors to this power
    speaker_minutes: float = Field(15, gt=0)  # a speaker's share grows as a square root beyond this
    languages: Languages | None = None

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.frozen and not self.encoder:
            raise ValueError("a frozen network needs an encoder")
        if self.streaming_minutes and (not self.encoder or self.fixed_layers >= self.shape.layers):
            raise ValueError("streaming_minutes needs an encoder, with some layers that are not fixed")
        return self

    def within(self, corpora: Path) -> Self:
        """Return these settings with their paths starting from the corpora folder."""
        changes: dict[str, object] = {"noises": tuple(corpora / path for path in self.noises)}
        if self.languages:
            changes["languages"] = self.languages.model_copy(update={"unlabelled": corpora / self.languages.unlabelled})
        return self.model_copy(update=changes)

    def for_encoder(self) -> "NetworkSettings":
        """Leave out what only the head depends on, so that changing that does not repeat the encoder's work."""
        shape = self.shape.model_copy(update={"head_width": 8, "delay": 0})
        kept = ("encoder", "streaming_minutes", "fixed_layers", "harshness", "noises", "speaker_minutes", "languages")
        return NetworkSettings(shape=shape, **{name: getattr(self, name) for name in kept})
