"""One recording, or a stretch of one, with what is known of it."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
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
_LARGEST_NUMBER = 1e9


@dataclass(frozen=True)
class Utterance:
    """What every corpus format is read into."""

    id: str
    audio: Path
    text: str = ""
    phones: Phones = ()
    speaker: str = ""
    gender: Gender = ""
    start: float = 0  # seconds
    end: float | None = None
    origin: str = ""  # the file and line, for messages
    times: tuple[float, ...] = ()  # seconds after `start` at which each phone begins, and at which the last ends
    pronunciations: tuple[tuple[str, Phones], ...] = ()  # of its words, if its labels show them
    telephone: bool = False  # pass it through a telephone line
    stamp: tuple[int, int] = (0, 0)  # the file's size and time, so that cached steps notice a change
    channel: int | None = None  # counted from 0; without it, the channels are mixed

    @property
    def description(self) -> str:
        return f"{self.id} ({self.origin})"

    def stamped(self) -> "Utterance":
        stat = self.audio.stat()
        return replace(self, audio=self.audio.absolute(), stamp=(stat.st_size, stat.st_mtime_ns))

    def samples(self, channel: int | None = None) -> tuple[Floats, int]:
        """Return its samples and their rate. `channel` serves if it names none of its own."""
        if self.channel is not None:
            channel = self.channel
        pieces = [np.empty(0, np.float32)]
        with open_audio(self.audio, channel=channel, start=self.start) as recording:
            rate = recording.sample_rate
            missing = sys.maxsize if self.end is None else round(self.end * rate) - round(self.start * rate)
            for block in recording.blocks:
                pieces.append(block[:missing])
                missing -= len(block)
                if missing <= 0:
                    break
        samples = np.concatenate(pieces)
        if self.start and not len(samples):
            raise InputError(f"{self.audio.name} ends before the start, {self.start:g} s")
        if self.telephone:
            return through_telephone(samples, rate), TELEPHONE_RATE
        return samples, rate


# What a reader yields: utterances, and in their midst a message for each problem.
Findings = Iterator[Utterance | str]


def report(problems: Sequence[str]) -> None:
    """Raise one error that lists the problems, if there are any."""
    if problems:
        raise InputError("\n".join(problems))


def gender_of(text: str) -> Gender:
    return _GENDERS.get(text[:1].lower(), "")


def parse_span(start: str, end: str) -> tuple[float, float | None]:
    """Read two times in seconds. Either may be empty; an end of -1, as in Kaldi, is the recording's."""
    first = parse_number(start or "0", "`start` must be seconds")
    if not end or re.fullmatch(r"-1(\.0*)?", end):
        return first, None
    last = parse_number(end, "`end` must be seconds")
    if last <= first:
        raise InputError("`end` must come after `start`")
    return first, last


def parse_channel(text: str) -> int | None:
    if not text:
        return None
    if not re.fullmatch(r"\d{1,3}", text):
        raise InputError(f"a channel must be a number counted from 0, not {text[:40]!r}")
    return int(text)


def parse_number(text: str, demand: str) -> float:
    with suppress(ValueError):
        number = float(text)
        if 0 <= number < _LARGEST_NUMBER:
            return number
    raise InputError(f"{demand}, such as 1.5, not {text[:40]!r}")
