"""What the first bytes of a live stream show: raw samples, a WAV header, or compressed audio."""

import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmnet._util.arrays import Floats
from hmnet.audio import wav
from hmnet.audio.channels import Mixer
from hmnet.audio.pcm import SAMPLE_FORMATS, SampleFormat, unit_floats
from hmnet.audio.signatures import container_name, may_become_container
from hmnet.errors import InputError

_SIGNATURE_SIZE = 12  # bytes
_MAX_HEADER = 1 << 20  # bytes
_MAX_CHANNELS = 64
_POLARITY_BLOCK = 1024  # samples

_FORMAT_CHUNK = struct.Struct("<HHIIHH")
_EXTENSIBLE = 0xFFFE
_SUBFORMAT_OFFSET = 24  # bytes into the format chunk


def _widen_24_bits(values: NDArray[Any]) -> NDArray[np.int32]:
    wide = np.zeros((len(values), 4), np.uint8)
    wide[:, 1:] = values.view(np.uint8).reshape(-1, 3)
    return wide.view("<i4")[:, 0]


_WAV_FORMATS = {  # by format tag and bits
    (1, 8): SampleFormat("u1"),
    (1, 16): SAMPLE_FORMATS["pcm16"],
    (1, 24): SampleFormat("V3", _widen_24_bits),
    (1, 32): SampleFormat("<i4"),
    (3, 32): SAMPLE_FORMATS["float32"],
    (3, 64): SampleFormat("<f8"),
    (6, 8): SAMPLE_FORMATS["alaw"],
    (7, 8): SAMPLE_FORMATS["mulaw"],
}


class WavDecoder:
    """Turns the bytes after a WAV header into one channel of floats, however they are divided."""

    def __init__(self, sample_format: SampleFormat, sample_rate: int, channels: int, channel: int | None) -> None:
        if channel is not None and channel >= channels:
            raise InputError(f"the audio has {channels} channel(s), counted from 0, so there is no channel {channel}")
        self.sample_rate = sample_rate
        self.frame_size = np.dtype(sample_format.dtype).itemsize * channels  # bytes for one sample of every channel
        self._format = sample_format
        self._channels = channels
        self._channel = 0 if channels == 1 else channel
        self._rest = b""
        self._mixer = Mixer(channels)
        self._unobserved: Floats = np.empty((0, channels), np.float32)

    def decode(self, data: bytes) -> Floats:
        data = self._rest + data
        whole = len(data) - len(data) % self.frame_size
        self._rest = data[whole:]
        values = self._format.expand(np.frombuffer(data[:whole], self._format.dtype))
        samples = unit_floats(values).reshape(-1, self._channels)
        return self._mixed(samples) if self._channel is None else samples[:, self._channel].copy()

    def _mixed(self, samples: Floats) -> Floats:
        """Polarity is learnt from whole blocks that have passed, so that no sample waits for later ones."""
        mixed = [np.empty(0, np.float32)]
        while len(samples):
            piece, samples = np.split(samples, [_POLARITY_BLOCK - len(self._unobserved)])
            mixed.append(self._mixer.mix(piece))
            self._unobserved = np.concatenate([self._unobserved, piece])
            if len(self._unobserved) == _POLARITY_BLOCK:
                self._mixer.observe(self._unobserved)
                self._unobserved = self._unobserved[:0]
        return np.concatenate(mixed)


class Opening(NamedTuple):
    """How to read a stream."""

    wav: WavDecoder | None  # None for raw samples
    audio: bytes  # what has arrived, without any header


def read_opening(data: bytes, *, ended: bool = False, channel: int | None = None) -> Opening | None:
    """Examine all that has arrived. Return None if more is needed, which cannot be once the stream has `ended`.

    Compressed audio raises an error that names its format.
    """
    if len(data) < _SIGNATURE_SIZE and not ended:
        return None
    if wav.is_wav(data):
        opening = _read_wav_header(data, channel)
        if opening is None and (ended or len(data) > _MAX_HEADER):
            raise InputError("the audio ends within its WAV header, or the header is damaged")
        return opening
    if name := container_name(data):
        raise _not_streamable(name)
    if not ended and may_become_container(data):
        return None
    return Opening(None, data)


def _not_streamable(name: str) -> InputError:
    return InputError(
        f"the audio is {name}, but a stream takes raw samples or uncompressed WAV; "
        "decode it first, or have it recognised as a file"
    )


def _read_wav_header(data: bytes, channel: int | None) -> Opening | None:
    """The stated sizes are ignored: a file that is still being written does not know them."""
    description = b""
    for chunk in wav.chunks(lambda position, size: data[position : position + size]):
        if chunk.name == b"fmt ":
            description = data[chunk.start : chunk.start + chunk.size]
        elif chunk.name == b"data":
            return Opening(_wav_decoder(description, channel), data[chunk.start :])
    return None


def _wav_decoder(description: bytes, channel: int | None) -> WavDecoder:
    if len(description) < _FORMAT_CHUNK.size:
        raise InputError("the WAV header is damaged: it does not describe its samples")
    tag, channels, sample_rate, _, _, bits = _FORMAT_CHUNK.unpack_from(description)
    if tag == _EXTENSIBLE:
        tag = int.from_bytes(description[_SUBFORMAT_OFFSET : _SUBFORMAT_OFFSET + 2], "little")
    if (tag, bits) not in _WAV_FORMATS:
        raise _not_streamable(f"compressed WAV (format {tag:#x})")
    if not 1 <= channels <= _MAX_CHANNELS:
        raise InputError(f"a WAV stream may have from 1 to {_MAX_CHANNELS} channels, not {channels}")
    return WavDecoder(_WAV_FORMATS[tag, bits], sample_rate, channels, channel)
