"""The Python interface to a model."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmnet.audio.files import AudioFile, Recording, open_audio
from hmnet.audio.pcm import Encoding, as_samples
from hmnet.errors import InputError
from hmnet.model.loading import load_model
from hmnet.model.model import Model
from hmnet.model.store import Store, default_model
from hmnet.options import Options
from hmnet.results import Event, Final, Result, Segment
from hmnet.stream import Stream

Audio = AudioFile | ArrayLike


def load(model: str | os.PathLike[str] | None = None, *, models: str | os.PathLike[str] | None = None) -> "Recognizer":
    """Load a model by its name or from its folder. `models` is a folder of further models, as HMNET_MODELS is."""
    return Recognizer(load_model(Store(models).locate(model or default_model()), download=True))


class Recognizer:
    """Safe to share between threads. Keyword options are the fields of `hmnet.options.Options`."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.name, self.version = model.card.name, model.card.version

    def recognize(
        self, audio: Audio, *, sample_rate: int | None = None, channel: int | None = None, **options: Any
    ) -> Result:
        """Recognise a path, the bytes of a file, an open binary file, or samples with their `sample_rate`."""
        checked = Options.of(**options)
        with open_any(audio, sample_rate, channel) as recording:
            stream = Stream(self.model, checked, recording.sample_rate, partials=False)
            events = [event for block in recording.blocks for event in stream.feed(block)]
        return self.result(events + stream.finish(), stream.duration, checked)

    def stream(self, sample_rate: int = 16000, *, encoding: Encoding = "pcm16", **options: Any) -> Stream:
        return Stream(self.model, Options.of(**options), sample_rate, encoding)

    def warm_up(self) -> None:
        """Build the lexical trees and load the kernels now, rather than during the first request."""
        hiss = np.random.default_rng(0).normal(0, 0.01, 8000)
        for unit in self.model.card.units:
            self.recognize(hiss, sample_rate=16000, unit=unit)

    def result(self, events: list[Event], duration: float, options: Options) -> Result:
        """Gather the finals of a stream."""
        segments = [event.segment for event in events if isinstance(event, Final) and is_heard(event.segment)]
        for number, segment in enumerate(segments):
            segment.id = number
        separator = self.model.writing.separator if options.unit == "words" else " "
        text = separator.join(segment.text for segment in segments if segment.text)
        return Result(text, duration, self.name, self.version, segments)


def is_heard(segment: Segment) -> bool:
    """Tell a real segment from one that only withdraws a partial result."""
    return bool(segment.words) or segment.rejected


@contextmanager
def open_any(audio: Audio, sample_rate: int | None, channel: int | None) -> Iterator[Recording]:
    if isinstance(audio, str | os.PathLike | bytes) or hasattr(audio, "read"):
        if sample_rate is not None:
            raise InputError("sample_rate is for arrays of samples; a file states its own")
        source: AudioFile = audio  # type: ignore[assignment]
        with open_audio(source, channel=channel) as recording:
            yield recording
    elif sample_rate is None or channel:
        raise InputError("an array of samples needs sample_rate, and has one channel")
    else:
        yield Recording(sample_rate, iter([as_samples(audio)]))  # type: ignore[arg-type]
