"""Decoding one audio track, and going on past damage."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import av
from av.container import InputContainer

from hmnet._util.arrays import Floats
from hmnet.audio.containers import undecodable
from hmnet.audio.joined import Part
from hmnet.audio.pcm import MAX_RATE, MIN_RATE, unit_floats

# These store the time of their packets. For the others FFmpeg counts packets, and miscounts after a change of rate.
_STORING_TIMES = {"asf", "avi", "dhav", "flac", "flv", "live_flv", "matroska", "mov", "mpeg", "mpegts", "mxf", "nut"}
_STORING_TIMES |= {"ogg", "rm", "wtv"}
_STATING_LENGTH = {"flac", "matroska", "mov", "ogg"}  # for the others, FFmpeg may only guess from the bit rate
_SEEKING_EXACTLY = {"aiff", "alaw", "flac", "mov", "mp3", "mulaw", "nistsphere", "ogg", "s16le", "w64", "wav"}
_SETTLING_SECONDS = 1.5  # after a seek, a decoder needs some packets before its output is right
_MAX_FAILED_READS = 100  # in a row
_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")
_FAILURES = (av.FFmpegError, OSError, ValueError, IndexError)  # PyAV raises the last when a stream appears midway


class Frame(NamedTuple):
    """What one packet decodes to."""

    samples: Floats  # (samples, channels)
    sample_rate: int
    time: float | None = None  # seconds on a player's clock, if the container stores it

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.sample_rate


class Damage(NamedTuple):
    """Bytes that could not be decoded."""

    seconds: float  # estimated from the bit rate


class TrackDecoder:
    """Gives a track's frames, with the damage between them."""

    def __init__(self, container: InputContainer, stream: av.AudioStream, part: Part, name: str) -> None:
        self._container = container
        self._stream = stream
        self._part = part
        self._name = name
        self._format = container.format.name.partition(",")[0]
        self._origin: float | None = None  # the container's time at which a player's clock shows 0
        self._just_sought = False
        self._damaged = False
        self._good_bytes = 0
        self._good_seconds = 0.0
        if stream.codec_context.name == "flac":  # or a damaged frame would decode to noise
            stream.codec_context.options = {"err_detect": "crccheck+explode"}

    @property
    def stated_seconds(self) -> float:
        """The least length that the header allows, or 0. A Matroska file's duration counts from its clock's zero."""
        if self._format not in _STATING_LENGTH:
            return 0
        start = max(self._container.start_time or 0, 0)
        return max((self._container.duration or 0) - start, 0) / av.time_base

    @property
    def stated_end(self) -> float:
        """Where the header says that this track ends, in seconds, or 0."""
        if self._format not in _STATING_LENGTH:
            return 0
        if len(self._container.streams) == 1:
            return self.stated_seconds
        return float((self._stream.duration or 0) * (self._stream.time_base or 0))

    def read(self, start: float = 0) -> tuple[float, Iterator[Frame | Damage]]:
        """Return a time no later than `start`, and the frames from then on."""
        frames = self._decode()
        if start < 2 * _SETTLING_SECONDS or not self._seeks_exactly():
            return 0, frames
        if not any(isinstance(frame, Frame) for frame in frames):  # the first frame sets the origin
            return start, iter(())
        try:
            self._container.seek(round(((self._origin or 0) + start - _SETTLING_SECONDS) * av.time_base))
        except av.FFmpegError:
            raise undecodable(self._name) from None
        self._just_sought = True
        frames = self._decode()
        landed = next((frame for frame in frames if isinstance(frame, Frame)), None)
        if landed is None:
            return start, iter(())
        return min(landed.time or 0, start), chain([landed], frames)

    def _seeks_exactly(self) -> bool:
        return self._format in _SEEKING_EXACTLY and self._stream.codec_context.name != "shorten"

    def _decode(self) -> Iterator[Frame | Damage]:
        previous_end = None
        for packet in self._packets():
            if packet is None:
                yield self._damage(0)
                continue
            zeros = self._leading_zeros(packet)
            if passed_over := zeros + self._bytes_between(previous_end, packet):
                yield self._damage(passed_over)
            previous_end = None if packet.pos is None else packet.pos + packet.size
            try:
                frames = [self._frame(decoded) for decoded in self._stream.decode(packet)]
            except _FAILURES:
                if packet.size and not bytes(packet).startswith(_TAGS):
                    yield self._damage(packet.size - zeros)
                continue
            self._good_bytes += packet.size - zeros
            self._good_seconds += sum(frame.seconds for frame in frames)
            yield from frames
        if self._damaged and not self._good_seconds:
            raise undecodable(self._name)

    def _packets(self) -> Iterator["av.Packet[Any] | None"]:
        """Yield None wherever the container cannot be read."""
        failures = 0
        while failures < _MAX_FAILED_READS:
            try:
                for packet in self._container.demux(self._stream):
                    failures = 0 if packet.size else failures
                    yield packet
                return
            except _FAILURES:
                failures += 1
                yield None

    def _leading_zeros(self, packet: "av.Packet[Any]") -> int:
        """The MP3 decoder passes over a stretch of zeros with no error."""
        if self._format != "mp3" or not self._good_seconds:
            return 0
        return packet.size - len(bytes(packet).lstrip(b"\0"))

    def _bytes_between(self, previous_end: int | None, packet: "av.Packet[Any]") -> int:
        """The AAC demuxer passes over anything that is not a packet, with no error."""
        if self._format != "aac" or previous_end is None or (packet.pos or 0) <= previous_end:
            return 0
        if self._part.peek(previous_end, 8).startswith(_TAGS):
            return 0
        return (packet.pos or 0) - previous_end

    def _damage(self, size: int) -> Damage:
        self._damaged = True
        return Damage(size * self._good_seconds / max(self._good_bytes, 1))

    def _frame(self, decoded: av.AudioFrame) -> Frame:
        if self._good_seconds and not MIN_RATE <= decoded.sample_rate <= MAX_RATE:
            raise ValueError("a damaged header gave an impossible rate")
        values = decoded.to_ndarray()
        interleaved = values.T if decoded.format.is_planar else values.reshape(-1, decoded.layout.nb_channels)
        if self._origin is None:
            self._origin = self._find_origin(decoded.time or 0)
        timed = self._format in _STORING_TIMES or self._just_sought
        self._just_sought = False
        time = decoded.time - self._origin if timed and decoded.time is not None else None
        return Frame(unit_floats(interleaved), decoded.sample_rate, time)

    def _find_origin(self, first_time: float) -> float:
        """A player starts its clock with the earliest stream, which may be the picture."""
        start = self._container.start_time
        alone = len(self._container.streams) == 1 and not self._damaged
        if start is None or alone or self._format not in _STORING_TIMES:
            return first_time
        return min(start / av.time_base, first_time)
