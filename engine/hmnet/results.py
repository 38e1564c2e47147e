"""What recognition returns. Times are seconds from the start of the input. The client shares these types."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(slots=True)
class Phone:
    """One sound of a word."""

    text: str
    start: float
    end: float
    goodness: float | None = None  # from 0 to 1; alignment only


@dataclass(slots=True)
class Word:
    """A word as it is written, with how it was said."""

    text: str
    reading: str
    start: float
    end: float
    confidence: float
    phones: list[Phone] = field(default_factory=list)
    filler: bool = False  # a hesitation, left out of the text
    punctuation: str = ""  # the mark that follows the word in the segment's text
    speaker: str | None = None


@dataclass(slots=True)
class Alternative:
    """Another text that a segment may have had."""

    text: str
    confidence: float


@dataclass(slots=True)
class Segment:
    """Speech between two long pauses."""

    id: int
    text: str
    start: float
    end: float
    confidence: float
    voice: str
    rejected: bool = False  # the speech was outside the grammar, or in a language that the model lacks
    words: list[Word] = field(default_factory=list)
    alternatives: list[Alternative] = field(default_factory=list)
    rule: str | None = None  # the grammar's public rule that matched
    tags: list[str] | None = None
    lattice: str | None = None  # HTK SLF, on request
    speaker: str | None = None  # "1", "2", …, on request
    language: str = "und"  # an ISO 639 code; "und" if the model lacks the language, or states none


@dataclass(slots=True)
class Skipped:
    """A stretch of a file that could not be decoded, and counted as silence."""

    start: float
    end: float
    reason: str


@dataclass(slots=True)
class Result:
    """All that was recognised in one recording."""

    text: str
    duration: float
    model: str
    model_version: str
    segments: list[Segment]
    mismatch: bool | None = None  # alignment only: the text does not fit the audio
    skipped: list[Skipped] | None = None

    @property
    def words(self) -> list[Word]:
        return [word for segment in self.segments for word in segment.words]


@dataclass(slots=True)
class Ready:
    """A server has admitted the stream."""

    model: str
    model_version: str
    type: Literal["ready"] = "ready"


@dataclass(slots=True)
class Partial:
    """The open segment so far. `stable` only grows, and the final text starts with it."""

    id: int
    start: float
    end: float
    text: str
    stable: str
    type: Literal["partial"] = "partial"
    language: str = "und"  # of the text; it may change until `stable` has begun


@dataclass(slots=True)
class Final:
    """A finished segment."""

    segment: Segment
    type: Literal["final"] = "final"


@dataclass(slots=True)
class Revision:
    """A finished segment, recognised again by another model."""

    segment: Segment
    type: Literal["revision"] = "revision"


@dataclass(slots=True)
class Done:
    """The input has ended."""

    duration: float
    type: Literal["done"] = "done"
    skipped: list[Skipped] | None = None  # files only


Event = Ready | Partial | Final | Revision | Done
