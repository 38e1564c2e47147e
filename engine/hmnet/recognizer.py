"""The Python interface to a model."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmnet.aligner import Aligner
from hmnet.arrays import Floats
from hmnet.audio.files import AudioFile, Recording, open_audio
from hmnet.audio.pcm import Encoding, as_samples
from hmnet.errors import InputError
from hmnet.model.loading import load_model
from hmnet.model.model import Model
from hmnet.model.store import Store, default_model
from hmnet.options import Method, Options, TextType
from hmnet.results import Done, Event, Final, Result
from hmnet.spans import Spans
from hmnet.stream import Stream
from hmnet.task import Task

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
        self,
        audio: Audio,
        *,
        sample_rate: int | None = None,
        channel: int | None = None,
        jobs: int | None = None,
        **options: Any,
    ) -> Result:
        """Recognise a path, the bytes of a file, an open binary file, or samples with their `sample_rate`.

        A long recording uses `jobs` cores, or all of them.
        """
        checked = Options.of(**options)
        if jobs is not None and jobs < 1:
            raise InputError("jobs must be at least 1")
        with open_any(audio, sample_rate, channel) as recording:
            return self.result([event for events in self.events(recording, checked, jobs) for event in events], checked)

    def align(
        self,
        audio: Audio,
        text: str,
        *,
        text_type: TextType = "text",
        sample_rate: int | None = None,
        channel: int | None = None,
        **options: Any,
    ) -> Result:
        """Find when each word and phone of a known text is said."""
        with open_any(audio, sample_rate, channel) as recording:
            *_, [result] = Aligner(self.model, text, text_type, Options.of(**options)).progress(recording)
        return result

    def adapt(
        self, speech: Iterable[tuple[Audio, str | None]], *, sample_rate: int | None = None, method: Method = "all"
    ) -> bytes:
        """Return a profile of one speaker, to pass as `profile=`, from recordings with their texts or with None."""
        from hmnet.adaptation.enrolment import enrol

        return enrol(self, [(read_any(audio, sample_rate), text) for audio, text in speech], method)

    def stream(
        self,
        sample_rate: int = 16000,
        *,
        encoding: Encoding = "pcm16",
        revise_with: "Recognizer | str | None" = None,
        **options: Any,
    ) -> Stream:
        """With `revise_with`, another model hears each finished segment again before `feed` returns."""
        checked = Options.of(**options)
        if revise_with is None:
            return Stream(self.model, checked, sample_rate, encoding)
        reviser = load(revise_with) if isinstance(revise_with, str) else revise_with
        return Stream(self.model, checked, sample_rate, encoding, revise=lambda excerpt: [excerpt.revise(reviser)])

    def warm_up(self, *, everything: bool = False) -> None:
        """Build the lexical trees and load the kernels now, rather than during the first request."""
        hiss = np.random.default_rng(0).normal(0, 0.01, 8000)
        for unit in self.model.card.units:
            self.recognize(hiss, sample_rate=16000, unit=unit)
        if everything and (vocabulary := self.model.vocabularies.get("words")):
            word = vocabulary.lexicon.entry(0, self.model.card.phones).term.text
            with suppress(InputError):  # the first word may be one that cannot be read
                self.recognize(hiss, sample_rate=16000, grammar=word, words=word)

    def prepare(self, options: Options) -> None:
        """Check options, and compile and cache any words, grammar or profile among them."""
        Task(self.model, options)

    def events(
        self, recording: Recording, options: Options, jobs: int | None = None, pool: Executor | None = None
    ) -> Iterator[list[Event]]:
        """Yield the finals of a recording as they are found, and then `Done`."""
        yield from Spans(Task(self.model, options), recording, jobs, pool).events()

    def result(self, events: list[Event], options: Options) -> Result:
        """Gather what `events` yielded."""
        segments = [event.segment for event in events if isinstance(event, Final)]
        duration = max(event.duration for event in events if isinstance(event, Done))
        return replace(self.outline([segment.text for segment in segments], duration, options), segments=segments)

    def outline(self, texts: list[str], duration: float, options: Options) -> Result:
        """Return a result that lacks its segments, given their texts."""
        separator = self.model.writing.separator if options.unit == "words" else " "
        return Result(separator.join(filter(None, texts)), duration, self.name, self.version, [])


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
        yield Recording(sample_rate, iter([as_samples(audio)]))


def read_any(audio: Audio, sample_rate: int | None) -> tuple[Floats, int]:
    with open_any(audio, sample_rate, None) as recording:
        return recording.samples(), recording.sample_rate
