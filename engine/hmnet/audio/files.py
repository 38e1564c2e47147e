"""Decoding recordings block by block, so that memory does not grow with their length."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO

import av
import numpy as np

from hmnet.arrays import Doubles, Floats
from hmnet.errors import InputError

AudioFile = str | os.PathLike[str] | bytes | IO[bytes]

# Playlists and concatenation scripts are left out: they would make FFmpeg open other files.
_CONTAINERS = "wav,w64,flac,mp3,ogg,nistsphere,matroska,mov,aac,aiff,au,caf,amr,asf,mpeg,s16le"
_OPTIONS = {"format_whitelist": _CONTAINERS, "max_size": "65536", "probesize": "32768", "analyzeduration": "1"}
_HEADERLESS_OPTIONS = {"sample_rate": "16000"}
_BLOCK = 32768  # samples


@dataclass(frozen=True)
class Recording:
    sample_rate: int
    blocks: Iterator[Floats]


@contextmanager
def open_audio(source: AudioFile, *, channel: int | None = None, name: str | None = None) -> Iterator[Recording]:
    """Open a path, bytes or a seekable binary file. Channels count from 0, and are mixed unless one is chosen."""
    if isinstance(source, str | os.PathLike):
        name = name or os.fspath(source)
    name = name or "the audio"
    with ExitStack() as stack:
        try:
            file = stack.enter_context(Path(source).open("rb")) if isinstance(source, str | os.PathLike) else source
        except OSError as error:
            raise InputError(f"cannot read {name}: {error.strerror}") from None
        frames = _frames(io.BytesIO(file) if isinstance(file, bytes) else file, name)
        stack.callback(getattr(frames, "close"))  # noqa: B009
        if first := next(frames, None):
            yield Recording(first.sample_rate, _mono(_blocks(chain([first], frames), first), channel, name))
        else:
            yield Recording(16000, iter(()))


def read_audio(source: AudioFile) -> tuple[Floats, int]:
    """Return all the samples of a recording, and their rate."""
    with open_audio(source) as recording:
        return np.concatenate([np.empty(0, np.float32), *recording.blocks]), recording.sample_rate


def _frames(file: IO[bytes], name: str) -> Iterator[av.AudioFrame]:
    if not file.read(1):
        return
    file.seek(0)
    headerless = name.lower().endswith(".16k")
    options = _OPTIONS | _HEADERLESS_OPTIONS if headerless else _OPTIONS
    try:
        with av.open(file, "r", "s16le" if headerless else None, options, metadata_errors="ignore") as container:
            if not container.streams.audio:
                raise InputError(f"{name} has no audio track")
            yield from _decode(container)
    except (av.FFmpegError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot decode {name}: it is damaged, or not in a known audio format ({cause})") from None


def _decode(container: av.container.InputContainer) -> Iterator[av.AudioFrame]:
    stream = container.streams.audio[0]
    damage: av.FFmpegError | None = None
    for packet in container.demux(stream):
        if damage and packet.size:
            raise damage
        try:
            yield from stream.decode(packet)
        except av.InvalidDataError as error:  # forgiven in the last packet: the recording was cut off
            damage = error


def _blocks(frames: Iterator[av.AudioFrame], first: av.AudioFrame) -> Iterator[Floats]:
    """Yield arrays of samples by channels, in the layout and at the rate of the first frame."""
    channels = first.layout.nb_channels
    converter = av.AudioResampler("flt", first.layout, first.sample_rate, frame_size=_BLOCK)
    for frame in chain(frames, [None]):
        try:
            blocks = converter.resample(frame)
        except ValueError:
            raise InputError("the audio changes its rate or its channels midway") from None
        for block in blocks:
            yield np.frombuffer(block.planes[0], np.float32, block.samples * channels).reshape(-1, channels)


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
