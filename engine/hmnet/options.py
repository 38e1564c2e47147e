"""The settings of one request. Python, the command line, REST and the stream all check them here."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

# Relative, because the client's wheel holds a copy of this module.
from ._util.textfile import read_text
from .errors import InputError, explain

Unit = Literal["words", "phones"]
Voice = Literal["auto", "male", "female", "pooled"]
PhoneLabels = Literal["atr", "ipa"]
Effort = Literal["careful", "normal", "fast", "fastest"]
Method = Literal["all", "speaker-mixture", "fmllr", "map-vfs", "codebook-mapping", "segment-mapping"]
TextType = Literal["text", "kana", "phones"]
MOST_SPEAKERS = 100
Speakers = Literal["auto", "channels"] | Annotated[int, Field(ge=1, le=MOST_SPEAKERS)]
USUAL_ENDPOINT_SILENCE = 0.9  # seconds


class Settings(BaseModel):
    """The options that fit in a query string."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    language: str = Field(
        "auto",
        pattern="^[a-z]{1,20}$",
        description="A code such as `ja` or `en`, or `auto` to tell by the speech.",
    )
    unit: Unit = Field("words", description="Recognise words, or a string of phones.")
    voice: Voice = Field("auto", description="The voice set to use; with `auto` they compete.")
    effort: Effort = Field("normal", description="Trade accuracy for speed.")
    n_best: int = Field(1, ge=1, le=100, description="How many texts to give for each segment, the best included.")
    phone_labels: PhoneLabels = Field("atr", description="Write phones in the model's symbols, or in IPA.")
    lattice: bool = Field(False, description="Add each segment's lattice, in HTK's SLF.")
    punctuation: bool = Field(True, description="Write commas, and the marks that end sentences.")
    line_length: int | None = Field(
        None, ge=4, le=200, description="The longest line of a subtitle, in characters; otherwise the language's own."
    )
    endpoint_silence: float | None = Field(
        None, ge=0.1, le=60, description="Seconds of pause that end a segment; otherwise it depends on the words."
    )
    max_segment: float = Field(30, ge=1, le=120, description="The longest segment, in seconds.")
    speakers: Speakers | None = Field(
        None, description="Say who spoke: `auto`, the number of speakers, or `channels` for one on each channel."
    )

    @field_validator("language", mode="before")
    @classmethod
    def _without_region(cls, value: Any) -> Any:
        """JA, ja-JP and ja_JP are all ja."""
        return re.split("[-_]", value.lower())[0] if isinstance(value, str) else value

    @field_validator("speakers", mode="wrap")
    @classmethod
    def _one_message(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """Pydantic would give a message for each member of the union, and take True for one speaker."""
        if not isinstance(value, bool):
            with suppress(ValidationError):
                return validate(value)
        raise ValueError(f"must be auto, channels, or a number from 1 to {MOST_SPEAKERS}")


class Options(Settings):
    """`words` and `grammar` are text, a list of lines or a `Path`; `profile` is bytes or a `Path`."""

    words: str | None = None
    grammar: str | None = None
    profile: bytes | None = None

    @field_validator("words", "grammar", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        if isinstance(value, list | tuple) and all(isinstance(line, str) for line in value):
            return "\n".join(value)
        return read_text(value) if isinstance(value, Path) else value

    @field_validator("profile", mode="before")
    @classmethod
    def _as_bytes(cls, value: Any) -> Any:
        try:
            return value.read_bytes() if isinstance(value, Path) else value
        except OSError as error:
            raise InputError(f"cannot read {value}: {error.strerror}") from None

    @classmethod
    def of(cls, **values: Any) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            raise InputError(explain(error)) from None

    @classmethod
    def of_keywords(cls, **values: Any) -> Self:
        """As `of`, for Python callers. Never for a server's requests, which must not learn what files exist."""
        refuse_file_names(values)
        return cls.of(**values)

    def changed(self, **values: Any) -> Self:
        return self.of(**dict(self) | values)


def refuse_file_names(values: dict[str, Any]) -> None:
    """A string is the text itself, so a file's name would be taken as one word or phrase."""
    for name in ("words", "grammar"):
        value = values.get(name)
        if isinstance(value, str) and os.path.isfile(value):
            raise InputError(f"{name}={value!r} names a file; pass Path({value!r}) to read it, or a list for a phrase")
