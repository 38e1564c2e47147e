"""The Python interface to a model."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from hmnet.audio.inputs import Audio, open_any, read_any
from hmnet.audio.pcm import Encoding
from hmnet.errors import InputError
from hmnet.formats import WRITERS, RecordingInfo
from hmnet.formats.retiming import Subtitles
from hmnet.model.loading import load_model
from hmnet.model.model import Model
from hmnet.model.store import Store, default_model
from hmnet.options import Method, Options, TextType
from hmnet.pipeline.alignment import Aligner
from hmnet.pipeline.recordings import recognize_recording
from hmnet.pipeline.stages.revision import revisions_of
from hmnet.pipeline.stream import Stream
from hmnet.pipeline.task import Task
from hmnet.results import Result


def load(
    model: str | os.PathLike[str] | None = None, *, models: str | os.PathLike[str] | None = None, device: str = "cpu"
) -> "Recognizer":
    """Load a model by its name or from its folder.

    `models` is a folder of further models, as HMNET_MODELS is. With `device="cuda"`, a second pass runs on the GPU.
    """
    folder = Store(models).locate(model or default_model())
    return Recognizer(load_model(folder, download=True, device=device))


class Recognizer:
    """Safe to share between threads. Keyword options are the fields of `hmnet.options.Options`."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.name = model.card.name
        self.version = model.card.version

    def recognize(
        self,
        audio: Audio,
        *,
        sample_rate: int | None = None,
        channel: int | None = None,
        track: int | None = None,
        jobs: int | None = None,
        **options: Any,
    ) -> Result:
        """Recognise a path, the bytes of a file, an open binary file, or samples with their `sample_rate`.

        A long recording uses `jobs` cores, or all of them.
        """
        checked = Options.of_keywords(**options)
        if jobs is not None and jobs < 1:
            raise InputError("jobs must be at least 1")
        with open_any(audio, sample_rate, channel, track) as recording:
            return recognize_recording(self.model, recording, checked, jobs)

    def align(
        self,
        audio: Audio,
        text: str,
        *,
        text_type: TextType = "text",
        sample_rate: int | None = None,
        channel: int | None = None,
        track: int | None = None,
        **options: Any,
    ) -> Result:
        """Find when each word and phone of a known text is said. Subtitles give a segment for each cue."""
        subtitles = Subtitles.parse(text)
        transcript = subtitles.transcript if subtitles else text
        with open_any(audio, sample_rate, channel, track) as recording:
            result = Aligner(self.model, transcript, text_type, Options.of_keywords(**options)).align(recording)
        return subtitles.retime(result) if subtitles else result

    def retime(self, audio: Audio, subtitles: str, **options: Any) -> str:
        """Return the text of an SRT or VTT file with each cue at the time of its speech. Options are `align`'s."""
        parsed = Subtitles.parse(subtitles)
        if parsed is None:
            raise InputError("subtitles must be the text of an SRT or VTT file, and this has no cues")
        result = self.align(audio, subtitles, **options)
        if result.mismatch:
            raise InputError("the subtitles do not fit the audio")
        return WRITERS[parsed.format].write(result, RecordingInfo("", self.model.writing, subtitles=parsed))

    def adapt(
        self, speech: Iterable[tuple[Audio, str | None]], *, sample_rate: int | None = None, method: Method = "all"
    ) -> bytes:
        """Return a profile of one speaker, to pass as `profile=`, from recordings with their texts or with None."""
        from hmnet.pipeline.enrolment import SpeakerRecording, enrol  # its kernels would slow every start

        recordings = [SpeakerRecording(*read_any(audio, sample_rate), text) for audio, text in speech]
        return enrol(self.model, recordings, method)

    def stream(
        self,
        sample_rate: int = 16000,
        *,
        encoding: Encoding = "pcm16",
        revise_with: "Recognizer | str | None" = None,
        **options: Any,
    ) -> Stream:
        """With `revise_with`, another model recognises each finished segment again before `feed` returns."""
        checked = Options.of_keywords(**options)
        if revise_with is None:
            return Stream(self.model, checked, sample_rate, encoding)
        reviser = load(revise_with) if isinstance(revise_with, str) else revise_with
        return Stream(
            self.model, checked, sample_rate, encoding, revise=lambda segment: revisions_of(reviser.model, segment)
        )

    def warm_up(self, *, everything: bool = False) -> None:
        """Build the lexical trees and load the kernels now, rather than during the first request."""
        hiss = np.random.default_rng(0).normal(0, 0.01, 8000)
        for language in self.model.card.languages:
            for unit in self.model.in_language(language).card.units:
                self.recognize(hiss, sample_rate=16000, unit=unit, language=language)
        if self.model.whisper:
            from hmnet.pipeline.stages.attention.listening import warm_up  # other models start sooner without it

            warm_up(self.model)
        if everything and (network := self.model.decoding_networks.get("words")):
            word = network.lexicon.entry(0, self.model.card.phones).term.text
            with suppress(InputError):  # the first word may be one that cannot be read
                self.recognize(hiss, sample_rate=16000, grammar=word, words=word)

    def prepare(self, options: Options) -> None:
        """Check options, and compile and cache any words, grammar or profile among them."""
        Task(self.model, options)
