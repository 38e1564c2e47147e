"""Audio as Python callers give it: a path, the bytes of a file, an open file, or samples."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from numpy.typing import ArrayLike

from hmnet._util.arrays import Floats
from hmnet.audio.files import AudioFile, Recording, open_audio
from hmnet.audio.pcm import as_samples
from hmnet.errors import InputError

Audio = AudioFile | ArrayLike


@contextmanager
def open_any(
    audio: Audio, sample_rate: int | None, channel: int | None, track: int | None = None
) -> Iterator[Recording]:
    if isinstance(audio, str | os.PathLike | bytes) or hasattr(audio, "read"):
        if sample_rate is not None:
            raise InputError("sample_rate is for arrays of samples; a file states its own")
        source: AudioFile = audio  # type: ignore[assignment]
        with open_audio(source, channel=channel, track=track) as recording:
            yield recording
    elif sample_rate is None or channel or track:
        raise InputError("an array of samples needs sample_rate, and has one channel and one track")
    else:
        yield Recording(sample_rate, iter([as_samples(audio, whole=True)]))


def read_any(audio: Audio, sample_rate: int | None) -> tuple[Floats, int]:
    with open_any(audio, sample_rate, None) as recording:
        return recording.samples(), recording.sample_rate
