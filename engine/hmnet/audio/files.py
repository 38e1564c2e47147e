"""Decoding recordings block by block, so that memory does not grow with their length."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any

import av
import numpy as np

from hmnet._util.arrays import Doubles, Floats
from hmnet.errors import InputError

AudioFile = str | os.PathLike[str] | bytes | IO[bytes]

# Playlists and concatenation scripts are left out: they would make FFmpeg open other files.
_CONTAINERS = "wav,w64,flac,mp3,ogg,nistsphere,matroska,mov,aac,aiff,au,caf,amr,asf,mpeg,s16le"
# By default FFmpeg spends longer studying a short WAV file than we spend recognising it.
_LITTLE_PROBING = {"max_size": "8192", "probesize": "32"}
_OPTIONS = {"format_whitelist": _CONTAINERS} | _LITTLE_PROBING
_HEADERLESS_OPTIONS = {"sample_rate": "16000"}
# PyAV 18, the last for Python 3.11, fails on tags that are not UTF-8 unless told otherwise. Later ones lack the option.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}
_STATING_LENGTH = ("flac", "ogg", "matroska", "mov")  # for the others, FFmpeg may only guess from the bit rate
_SEEKING_EXACTLY = ("wav", "w64", "flac", "mp3", "ogg", "nistsphere", "aiff", "s16le", "mov")
_SETTLING_SECONDS = 1.5
_BLOCK = 32768  # samples


@dataclass(frozen=True)
class Recording:
    sample_rate: int
    blocks: Iterator[Floats]
    stated_seconds: float = 0  # what the file says of its length, if anything

    def samples(self) -> Floats:
        return np.concatenate([np.empty(0, np.float32), *self.blocks])


@contextmanager
def open_audio(
    source: AudioFile, *, channel: int | None = None, name: str | None = None, start: float = 0
) -> Iterator[Recording]:
    """Open a path, bytes or a binary file at `start` seconds. Channels count from 0; if none is chosen, they mix."""
    if isinstance(source, str | os.PathLike):
        name = name or os.fspath(source)
    name = name or "the audio"
    with ExitStack() as stack:
        try:
            file = stack.enter_context(Path(source).open("rb")) if isinstance(source, str | os.PathLike) else source
        except OSError as error:
            raise InputError(f"cannot read {name}: {error.strerror}") from None
        file = io.BytesIO(file) if isinstance(file, bytes) else file
        file = file if file.seekable() else io.BytesIO(file.read())
        if not file.read(1):
            yield Recording(16000, iter(()))
            return
        file.seek(0)
        headerless = name.lower().endswith(".16k")
        options = _OPTIONS | _HEADERLESS_OPTIONS if headerless else _OPTIONS
        with _failure_named(name):
            container = stack.enter_context(
                av.open(file, "r", "s16le" if headerless else None, options, **_LENIENT_TAGS)
            )
        if not container.streams.audio:
            raise InputError(f"{name} has no audio track")
        frames = _frames(container, name)
        if first := next(frames, None):
            frames, place = _seek(container, frames, first, start, name)
            blocks = _mono(_blocks(frames, first, round((start - place) * first.sample_rate), name), channel, name)
            states_length = container.format.name.startswith(_STATING_LENGTH)
            yield Recording(first.sample_rate, blocks, states_length * (container.duration or 0) / av.time_base)
        else:
            yield Recording(16000, iter(()))


def read_audio(source: AudioFile) -> tuple[Floats, int]:
    """Return all the samples of a recording, and their rate."""
    with open_audio(source) as recording:
        return recording.samples(), recording.sample_rate


@contextmanager
def _failure_named(name: str) -> Iterator[None]:
    try:
        yield
    except (av.FFmpegError, ValueError, OSError):
        raise InputError(f"cannot decode {name}: it is damaged, or not in a known audio format") from None


def _frames(container: av.container.InputContainer, name: str) -> Iterator[av.AudioFrame]:
    stream, decoded = container.streams.audio[0], False
    damage: av.FFmpegError | None = None
    with _failure_named(name):
        for packet in container.demux(stream):
            if damage and (packet.size or not decoded):
                raise damage
            try:
                yield from stream.decode(packet)
                decoded = True
            except av.InvalidDataError as error:  # forgiven in the last packet: the recording was cut off
                damage = error


def _seek(
    container: av.container.InputContainer,
    frames: Iterator[av.AudioFrame],
    first: av.AudioFrame,
    start: float,
    name: str,
) -> tuple[Iterator[av.AudioFrame], float]:
    """Return the frames from somewhat before `start`, so that the decoder has settled by then, and their time."""
    if start < 2 * _SETTLING_SECONDS or not container.format.name.startswith(_SEEKING_EXACTLY):
        return chain([first], frames), 0
    origin = first.time or 0
    with _failure_named(name):
        container.seek(round((origin + start - _SETTLING_SECONDS) * av.time_base))
    frames = _frames(container, name)
    landed = next(frames, None)
    return (chain([landed], frames), (landed.time or 0) - origin) if landed else (frames, start)


def _blocks(frames: Iterator[av.AudioFrame], first: av.AudioFrame, skip: int, name: str) -> Iterator[Floats]:
    """Yield floats, shaped (samples, channels). FFmpeg's own converter takes milliseconds to set up."""
    channels, pieces, size = first.layout.nb_channels, [], 0
    for frame in frames:
        if (frame.sample_rate, frame.layout.nb_channels) != (first.sample_rate, channels):
            raise InputError(f"{name} changes its rate or its channels midway")
        with _failure_named(name):
            values = frame.to_ndarray()
        samples = (values.T if frame.format.is_planar else values.reshape(-1, channels)).astype(np.float32)
        if values.dtype.kind != "f":
            samples = samples / np.float32(2 ** (8 * values.itemsize - 1)) - np.float32(values.dtype.kind == "u")
        samples, skip = samples[max(skip, 0) :], skip - len(samples)
        pieces.append(samples)
        if (size := size + len(samples)) >= _BLOCK:
            yield np.concatenate(pieces)
            pieces, size = [], 0
    if pieces:
        yield np.concatenate(pieces)


def _mono(blocks: Iterator[Floats], channel: int | None, name: str) -> Iterator[Floats]:
    products: Doubles | float = 0.0
    for block in blocks:
        channels = block.shape[1]
        if channel is not None and channel >= channels:
            raise InputError(f"{name} has {channels} channel(s), counted from 0, so there is no channel {channel}")
        if channel is not None or channels == 1:
            yield block[:, channel or 0].copy()
        else:
            # A channel wired in reverse would cancel its twin, so it is turned the right way up.
            products = np.asarray(products + block[:, 0].astype(np.float64) @ block)
            yield block @ (np.where(products < -0.25 * products[0], -1, 1) / channels).astype(np.float32)
