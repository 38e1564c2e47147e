"""Reading recordings block by block, so that memory does not grow with their length."""

import io
import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from dataclasses import dataclass, field
from itertools import chain, groupby
from pathlib import Path
from typing import IO

import numpy as np

from hmnet._util.arrays import Floats
from hmnet.audio.channels import Mixer
from hmnet.audio.containers import choose_track, open_container
from hmnet.audio.decoding import Frame, TrackDecoder
from hmnet.audio.joined import Part, split_joined
from hmnet.audio.pcm import Resampler
from hmnet.audio.scale import rescaled
from hmnet.audio.timeline import Timeline
from hmnet.errors import InputError
from hmnet.results import Skipped

AudioFile = str | os.PathLike[str] | bytes | IO[bytes]

_BLOCK = 32768  # samples
_RATE_OF_EMPTY_AUDIO = 16000
_LOUDEST_DECODED = 4  # a lossy decoder overshoots full scale a little, and on damage by any amount


@dataclass(frozen=True)
class Recording:
    """One channel of samples at one rate, to be read once."""

    sample_rate: int
    blocks: Iterator[Floats]
    stated_seconds: float = 0  # what the file says of its length, if anything
    skipped: list[Skipped] = field(default_factory=list)  # grows as the blocks are read
    channels: Iterable["Recording"] = ()  # if `blocks` mixes several: each alone, to be read in turn instead

    def samples(self) -> Floats:
        return np.concatenate([np.empty(0, np.float32), *self.blocks])


@contextmanager
def open_audio(
    source: AudioFile,
    *,
    channel: int | None = None,
    track: int | None = None,
    name: str | None = None,
    start: float = 0,
) -> Iterator[Recording]:
    """Open a path, bytes or a binary file at `start` seconds.

    Channels and tracks count from 0. If none is chosen, the channels of the file's default track are mixed.
    """
    if isinstance(source, str | os.PathLike):
        name = name or os.fspath(source)
    name = name or "the audio"
    with ExitStack() as stack:
        parts = _parts(source, name, stack)
        yield _open_parts(parts, stack, channel=channel, track=track, name=name, start=start)


def _open_parts(
    parts: list[Part], stack: ExitStack, *, channel: int | None, track: int | None, name: str, start: float
) -> Recording:
    """Each reader has copies of the parts, so that it has its own position in the file."""
    reader = _Reader([copy(part) for part in parts], track, name, start)
    frames = stack.enter_context(closing(reader.frames()))
    first = next(frames, None)
    if first is None:
        return Recording(_RATE_OF_EMPTY_AUDIO, iter(()), skipped=reader.timeline.skipped)
    channels = first.samples.shape[1]
    if channel is not None and not 0 <= channel < channels:
        raise InputError(f"{name} has {channels} channel(s), counted from 0, so there is no channel {channel}")

    blocks = _mono_blocks(chain([first], frames), channel, first.sample_rate)
    blocks = rescaled(blocks, name) if reader.stores_floats else map(_limited, blocks)
    blocks = _without_first(round((start - reader.first_time) * first.sample_rate), blocks)
    mixed = range(channels) if channel is None and channels > 1 else ()
    apart = (_open_parts(parts, stack, channel=number, track=track, name=name, start=start) for number in mixed)
    return Recording(first.sample_rate, blocks, reader.stated_seconds, reader.timeline.skipped, apart)


def read_audio(source: AudioFile) -> tuple[Floats, int]:
    """Return all the samples of a recording, and their rate."""
    with open_audio(source) as recording:
        return recording.samples(), recording.sample_rate


class _Reader:
    """Reads joined files one after another. Its attributes describe the one in hand."""

    def __init__(self, parts: list[Part], track: int | None, name: str, start: float) -> None:
        self.timeline = Timeline()
        self.first_time = 0.0  # of the first frame, in seconds
        self.stated_seconds = 0.0
        self.stores_floats = False
        self._parts = parts
        self._track = track
        self._name = name
        self._start = start if len(parts) == 1 else 0

    def frames(self) -> Generator[Frame, None, None]:
        failures = []
        for part in self._parts:
            try:
                yield from self._frames_of(part)
            except InputError as error:
                failures.append(error)
                self.timeline.note(0, "one of the joined files cannot be decoded")
        if failures and len(failures) == len(self._parts):
            raise failures[0]

    def _frames_of(self, part: Part) -> Iterator[Frame]:
        with open_container(part, self._name) as container:
            stream = choose_track(container, self._track, self._name)
            self.stores_floats = stream.codec_context.name.startswith(("pcm_f", "wavpack"))
            decoder = TrackDecoder(container, stream, part, self._name)
            self.stated_seconds = decoder.stated_seconds
            self.first_time, frames = decoder.read(self._start)
            yield from self.timeline.place(frames, first_time=self.first_time, stated_end=decoder.stated_end)


def _parts(source: AudioFile, name: str, stack: ExitStack) -> list[Part]:
    if isinstance(source, bytes):
        return split_joined(io.BytesIO(source), None)
    path = None
    try:
        if isinstance(source, str | os.PathLike):
            path = Path(source)
            file: IO[bytes] = stack.enter_context(path.open("rb"))
        else:
            file = source
        if not file.seekable():
            return split_joined(io.BytesIO(file.read()), None)
        return split_joined(file, path)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None


def _mono_blocks(frames: Iterable[Frame], channel: int | None, sample_rate: int) -> Iterator[Floats]:
    """Follow any change of rate or of channels. FFmpeg's own converter takes milliseconds to set up."""
    for (rate, channels), run in groupby(frames, lambda frame: (frame.sample_rate, frame.samples.shape[1])):
        blocks = _one_channel(_gathered(run), channel, channels)
        if rate == sample_rate:
            yield from blocks
        else:
            resampler = Resampler(rate, sample_rate)
            yield from map(resampler.push, blocks)
            yield resampler.push(np.empty(0, np.float32), last=True)


def _gathered(frames: Iterable[Frame]) -> Iterator[Floats]:
    """Join frames into blocks shaped (samples, channels)."""
    pieces = []
    size = 0
    for frame in frames:
        pieces.append(frame.samples)
        size += len(frame.samples)
        if size >= _BLOCK:
            yield np.concatenate(pieces)
            pieces = []
            size = 0
    if pieces:
        yield np.concatenate(pieces)


def _one_channel(blocks: Iterable[Floats], channel: int | None, channels: int) -> Iterator[Floats]:
    """Where a recording loses the chosen channel midway, those that remain are mixed."""
    if channels == 1:
        channel = 0
    mixer = Mixer(channels)
    for block in blocks:
        if channel is not None and channel < channels:
            yield block[:, channel].copy()
        else:
            mixer.observe(block)
            yield mixer.mix(block)


def _limited(block: Floats) -> Floats:
    if np.abs(block).max(initial=0) <= _LOUDEST_DECODED:
        return block
    return np.nan_to_num(block).clip(-_LOUDEST_DECODED, _LOUDEST_DECODED)


def _without_first(count: int, blocks: Iterable[Floats]) -> Iterator[Floats]:
    for block in blocks:
        if count < len(block):
            yield block[max(count, 0) :]
        count -= len(block)
