"""Audio as it arrives: from a file, standard input or the microphone."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from hmnet._util.arrays import Floats
from hmnet.audio.opening import read_opening
from hmnet.audio.pcm import Encoding
from hmnet.errors import InputError
from hmnet_cli.finding import STANDARD_INPUT
from hmnet_cli.progress import describe_skipped

_PIECES_PER_SECOND = 10
_READ_SIZE = 65536  # bytes


class Feed(NamedTuple):
    """The pieces of audio to give to a stream."""

    sample_rate: int
    encoding: Encoding
    chunks: Iterator[bytes] | Iterator[Floats]


@contextmanager
def open_feed(
    audio: str | None, mic: bool, sample_rate: int, encoding: Encoding, channel: int | None, track: int | None
) -> Iterator[Feed]:
    if mic and audio:
        raise InputError("give a file or --mic, not both")
    if audio and audio != STANDARD_INPUT:
        with _file(Path(audio), channel, track) as feed:
            yield feed
    elif track or (mic and channel):
        raise InputError("live audio has one track, and the microphone one channel")
    elif mic:
        yield Feed(sample_rate, "pcm16", _microphone(sample_rate))
    else:
        yield _standard_input(sample_rate, encoding, channel)


@contextmanager
def _file(path: Path, channel: int | None, track: int | None) -> Iterator[Feed]:
    from hmnet.audio.files import open_audio

    with open_audio(path, channel=channel, track=track) as recording:
        step = max(recording.sample_rate // _PIECES_PER_SECOND, 1)
        pieces = (block[start : start + step] for block in recording.blocks for start in range(0, len(block), step))
        yield Feed(recording.sample_rate, "float32", pieces)
    if recording.skipped:
        print(f"hmnet: {path}: {describe_skipped(recording.skipped)}", file=sys.stderr)


def _standard_input(sample_rate: int, encoding: Encoding, channel: int | None) -> Feed:
    """Take raw samples, or a WAV file of them, as arecord and ffmpeg write."""

    def read() -> bytes:
        data: bytes = sys.stdin.buffer.read1(_READ_SIZE)  # type: ignore[union-attr]
        return data

    arrived = b""
    opening = None
    while opening is None:
        more = read()
        arrived += more
        opening = read_opening(arrived, ended=not more, channel=channel)
    chunks = chain([opening.audio], iter(read, b""))
    if opening.wav:
        return Feed(opening.wav.sample_rate, "float32", map(opening.wav.decode, chunks))
    if channel:
        raise InputError("raw samples have one channel")
    return Feed(sample_rate, encoding, chunks)


def _microphone(sample_rate: int) -> Iterator[bytes]:
    try:
        import sounddevice
    except (ImportError, OSError):
        raise InputError("--mic needs sounddevice and PortAudio: in hmnet's folder, pip install '.[mic]'") from None
    recorded: SimpleQueue[bytes] = SimpleQueue()  # recording goes on while the recogniser is busy

    def keep(data: bytes, *_: object) -> None:
        recorded.put(bytes(data))

    block = sample_rate // _PIECES_PER_SECOND
    try:
        with sounddevice.RawInputStream(sample_rate, block, channels=1, dtype="int16", callback=keep):
            print("Listening; Ctrl-C ends.", file=sys.stderr)
            while True:
                yield recorded.get()
    except sounddevice.PortAudioError as error:
        raise InputError(f"cannot open the microphone: {error}") from None
