"""One recording, or a stretch of one, with what is known of it."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from hmnet._util.arrays import Floats
from hmnet.audio.files import open_audio
from hmnet.errors import InputError
from hmnet.text.terms import Phones
from hmnet_training.corpus.noise import TELEPHONE_RATE, through_telephone

Gender = Literal["male", "female", ""]
_GENDERS: dict[str, Gender] = {"m": "male", "男": "male", "f": "female", "女": "female"}


@dataclass(frozen=True)
class Utterance:
    id: str
    audio: Path
    text: str = ""
    phones: Phones = ()
    speaker: str = ""
    gender: Gender = ""
    start: float = 0
    end: float | None = None
    origin: str = ""  # the file and line, for messages
    times: tuple[float, ...] = ()  # seconds after `start` at which each phone begins, and at which the last ends
    pronunciations: tuple[tuple[str, Phones], ...] = ()  # of its words, if its labels show them
    telephone: bool = False  # hear it through a telephone line
    stamp: tuple[int, int] = (0, 0)  # the file's size and time, so that cached steps notice a change

    def stamped(self) -> "Utterance":
        stat = self.audio.stat()
        return replace(self, audio=self.audio.absolute(), stamp=(stat.st_size, stat.st_mtime_ns))

    def samples(self, channel: int | None = None) -> tuple[Floats, int]:
        with open_audio(self.audio, channel=channel, start=self.start) as recording:
            rate, pieces = recording.sample_rate, [np.empty(0, np.float32)]
            wanted = sys.maxsize if self.end is None else round(self.end * rate) - round(self.start * rate)
            for block in recording.blocks:
                pieces.append(block[:wanted])
                if (wanted := wanted - len(block)) <= 0:
                    break
        samples = np.concatenate(pieces)
        if self.start and not len(samples):
            raise InputError(f"{self.audio.name} ends before the start, {self.start:g} s")
        return (through_telephone(samples, rate), TELEPHONE_RATE) if self.telephone else (samples, rate)


# What a reader yields: utterances, and in their midst a message for each problem.
Findings = Iterator[Utterance | str]


def report(problems: Sequence[str]) -> None:
    if problems:
        raise InputError("\n".join(problems))


def gender_of(text: str) -> Gender:
    return _GENDERS.get(text[:1].lower(), "")


def parse_span(start: str, end: str) -> tuple[float, float | None]:
    """Read two times in seconds, either of which may be empty."""
    first, last = (
        parse_number(start or "0", "`start` must be seconds"),
        end and parse_number(end, "`end` must be seconds"),
    )
    if isinstance(last, float) and last <= first:
        raise InputError("`end` must come after `start`")
    return first, last if isinstance(last, float) else None


def parse_number(text: str, demand: str) -> float:
    try:
        if 0 <= (number := float(text)) < 1e9:
            return number
    except ValueError:
        pass
    raise InputError(f"{demand}, such as 1.5, not {text[:40]!r}")
