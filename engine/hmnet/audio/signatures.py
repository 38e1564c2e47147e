"""Telling a compressed format from raw samples, by the first bytes alone."""

import re
from collections.abc import Callable
from typing import NamedTuple

_SIGNATURES = {
    "WebM or Matroska": rb"\x1a\x45\xdf\xa3",
    "Ogg": rb"OggS\x00",
    "FLAC": rb"fLaC",
    "MP3": rb"ID3[\x02-\x04]\x00",
    "MP4 or M4A": rb"(?s).{4}(ftyp|styp|moof)",
    "AMR": rb"#!AMR",
    "AIFF": rb"(?s)FORM.{4}AIF",
    "AVI": rb"(?s)RIFF.{4}AVI ",
    "AU": rb"\.snd\x00",
    "CAF": rb"caff\x00\x01",
    "FLV": rb"FLV\x01",
    "SPHERE": rb"NIST_1A",
    "WMA": rb"\x30\x26\xb2\x75\x8e\x66",
    "Wave64": rb"riff\x2e\x91\xcf\x11",
    "MPEG": rb"\x00\x00\x01\xba[\x21\x44]\x00[\x01\x04]\x00",
}

# Raw samples can look like one frame's header, but not like several at the right distances.
_FRAMES_TO_CHECK = 4
_FRAME_HEADER = 6  # bytes
_LONGEST_AAC_FRAME = 2048  # bytes
_TRANSPORT_PACKET = 188  # bytes
_MPEG1_RATES = (44100, 48000, 32000)
_MPEG1_KBPS = {  # by layer
    2: (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    3: (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
}
_MPEG2_KBPS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_RATE_DIVISORS = {3: 1, 2: 2, 0: 4}  # by the version's bits: MPEG 1, 2 and 2.5


class _Frames(NamedTuple):
    """How the start of the data fits one format's frames."""

    valid_headers: int
    contradicted: bool


def container_name(data: bytes) -> str | None:
    for name, signature in _SIGNATURES.items():
        if re.match(signature, data):
            return name
    for name, frame_size in _FRAME_SIZES.items():
        if _follow_frames(data, frame_size).valid_headers == _FRAMES_TO_CHECK:
            return name
    return None


def may_become_container(data: bytes) -> bool:
    """Tell whether the data is a compressed format's frames as far as it goes."""
    return any(not _follow_frames(data, frame_size).contradicted for frame_size in _FRAME_SIZES.values())


def _follow_frames(data: bytes, frame_size: Callable[[bytes], int]) -> _Frames:
    position = 0
    count = 0
    while count < _FRAMES_TO_CHECK and position + _FRAME_HEADER <= len(data):
        size = frame_size(data[position : position + _FRAME_HEADER])
        if not size:
            return _Frames(count, contradicted=True)
        position += size
        count += 1
    return _Frames(count, contradicted=False)


def _mp3_frame_size(header: bytes) -> int:
    """Return the bytes in a frame of MPEG audio layer 2 or 3, or 0 if this is not the header of one."""
    version = header[1] >> 3 & 3
    layer = 4 - (header[1] >> 1 & 3)
    bit_rate_index = (header[2] >> 4) - 1
    rate_index = header[2] >> 2 & 3
    padding = header[2] >> 1 & 1
    if header[0] != 0xFF or header[1] < 0xE0 or version not in _RATE_DIVISORS or layer not in (2, 3):
        return 0
    if not 0 <= bit_rate_index < len(_MPEG2_KBPS) or rate_index >= len(_MPEG1_RATES):
        return 0
    divisor = _RATE_DIVISORS[version]
    kbps = _MPEG1_KBPS[layer] if divisor == 1 else _MPEG2_KBPS
    samples = 576 if layer == 3 and divisor > 1 else 1152
    bytes_per_second = kbps[bit_rate_index] * 125
    return samples * bytes_per_second * divisor // _MPEG1_RATES[rate_index] + padding


def _aac_frame_size(header: bytes) -> int:
    """Return the bytes in an ADTS frame, or 0 if this is not the header of one."""
    size = int.from_bytes(header[3:6]) >> 5 & 0x1FFF
    synchronised = header[0] == 0xFF and header[1] & 0xF6 == 0xF0
    return size if synchronised and _FRAME_HEADER < size <= _LONGEST_AAC_FRAME else 0


def _transport_packet_size(header: bytes) -> int:
    """Return the bytes in an unscrambled packet of an MPEG transport stream, or 0 if this does not start one."""
    plausible = header[0] == 0x47 and header[1] < 0x80 and header[3] >> 4 in (1, 2, 3)
    return _TRANSPORT_PACKET if plausible else 0


_FRAME_SIZES = {"MP3": _mp3_frame_size, "AAC": _aac_frame_size, "MPEG-TS": _transport_packet_size}
