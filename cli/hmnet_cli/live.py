"""Audio as it arrives, and results as they form."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from hmnet._util.arrays import Floats
from hmnet.audio.pcm import Encoding
from hmnet.errors import InputError
from hmnet.formats import to_json
from hmnet.results import Event, Final, Partial, Revision

_PARTIAL_WIDTH = 36  # characters, which may be double width; a longer line would wrap and could not be erased


class Feed(NamedTuple):
    sample_rate: int
    encoding: Encoding
    chunks: Iterator[bytes] | Iterator[Floats]


@contextmanager
def open_feed(
    audio: str | None, mic: bool, sample_rate: int, encoding: Encoding, channel: int | None
) -> Iterator[Feed]:
    if mic and audio:
        raise InputError("give a file or --mic, not both")
    if mic:
        yield Feed(sample_rate, "pcm16", _microphone(sample_rate))
    elif audio in (None, "-"):
        yield _standard_input(sample_rate, encoding)
    else:
        from hmnet.audio.files import open_audio

        with open_audio(Path(audio), channel=channel) as recording:
            step = recording.sample_rate // 10
            pieces = (block[start : start + step] for block in recording.blocks for start in range(0, len(block), step))
            yield Feed(recording.sample_rate, "float32", pieces)


def _standard_input(sample_rate: int, encoding: Encoding) -> Feed:
    """Take raw samples, or a WAV file of them, as arecord and ffmpeg write."""
    from hmnet.audio.wav_header import split_header

    def read() -> bytes:
        data: bytes = sys.stdin.buffer.read1(65536)  # type: ignore[union-attr]
        return data

    data = sys.stdin.buffer.read(4)
    if data == b"RIFF":
        while not (found := split_header(data)):
            if not (more := read()):
                raise InputError("standard input ends within its WAV header")
            data += more
        (sample_rate, data), encoding = found, "pcm16"
    return Feed(sample_rate, encoding, chain([data], iter(read, b"")))


def _microphone(sample_rate: int) -> Iterator[bytes]:
    try:
        import sounddevice
    except (ImportError, OSError):
        raise InputError("--mic needs sounddevice and PortAudio: in hmnet's folder, pip install '.[mic]'") from None
    heard: SimpleQueue[bytes] = SimpleQueue()  # recording goes on while the recogniser is busy
    try:
        with sounddevice.RawInputStream(
            sample_rate, sample_rate // 10, channels=1, dtype="int16", callback=lambda data, *_: heard.put(bytes(data))
        ):
            print("Listening; Ctrl-C ends.", file=sys.stderr)
            while True:
                yield heard.get()
    except sounddevice.PortAudioError as error:
        raise InputError(f"cannot open the microphone: {error}") from None


def show(events: Sequence[Event], as_json: bool) -> None:
    """In text, finals go to standard output, and partials to a terminal's standard error with the unstable part dim."""
    for event in events:
        if as_json:
            print(to_json(event), flush=True)
            continue
        if sys.stderr.isatty():
            print(
                "\r\033[K" + (_partial_line(event) if isinstance(event, Partial) else ""),
                end="",
                file=sys.stderr,
                flush=True,
            )
        if isinstance(event, Final | Revision) and event.segment.text:
            print("revised: " * isinstance(event, Revision) + event.segment.text, flush=True)


def _partial_line(event: Partial) -> str:
    start = max(len(event.text) - _PARTIAL_WIDTH, 0)
    return f"{event.stable[start:]}\033[2m{event.text[max(start, len(event.stable)) :]}\033[0m"
