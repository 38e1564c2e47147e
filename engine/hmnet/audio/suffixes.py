"""What a file's name tells. Content decides everything else."""

from typing import NamedTuple


class Headerless(NamedTuple):
    """Mono audio with no header: FFmpeg's name for it, and its rate unless the format fixes one."""

    demuxer: str
    sample_rate: int | None = None


HEADERLESS = {
    ".16k": Headerless("s16le", 16000),
    **dict.fromkeys([".ulaw", ".mulaw", ".ul", ".pcmu"], Headerless("mulaw", 8000)),
    **dict.fromkeys([".alaw", ".al", ".pcma"], Headerless("alaw", 8000)),
    ".gsm": Headerless("gsm"),
    ".g722": Headerless("g722"),
    ".g729": Headerless("g729"),
    # Asterisk's signed linear files
    ".sln": Headerless("s16le", 8000),
    ".sln16": Headerless("s16le", 16000),
    ".sln48": Headerless("s16le", 48000),
}

_AUDIO = """aac ac3 aif aifc aiff amr ape au awb caf dss dts eac3 flac m4a m4b mka mp2 mp3 mpga nist oga ogg oma opus
    ra rf64 shn snd sph spx tta voc w64 wav wave weba wma wv"""
_VIDEO = "3g2 3gp asf avi dv f4v flv m2t m2ts m4v mkv mov mp4 mpeg mpg mts mxf nut ogv qt rm rmvb ts vob webm wmv wtv"

# By these, recordings are told from the other files of a folder.
RECORDING_SUFFIXES = frozenset(HEADERLESS) | {f".{suffix}" for suffix in f"{_AUDIO} {_VIDEO}".split()}
