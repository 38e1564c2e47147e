"""Opening a file with FFmpeg, and choosing its audio track."""

import re
from pathlib import PurePath
from typing import Any

import av
from av.container import InputContainer
from av.stream import Discard, Disposition

from hmnet.audio import wav
from hmnet.audio.joined import Part
from hmnet.audio.suffixes import HEADERLESS
from hmnet.errors import InputError

# Only demuxers that read nothing but the file itself. Playlists, manifests and scripts would make FFmpeg open other
# files and addresses, and so would a MOV's external references, which it leaves alone unless asked.
_AUDIO_DEMUXERS = (
    "aac,ac3,aiff,amr,ape,au,caf,dsf,dss,dts,eac3,flac,ilbc,ircam,loas,mp3,mpc,mpc8,nistsphere,ogg,oma,qcp,shn,sox,"
    "tak,truehd,tta,voc,w64,wav,wv"
)
_VIDEO_DEMUXERS = "asf,avi,dhav,dv,flv,live_flv,matroska,mov,mpeg,mpegts,mxf,nut,rm,wtv"
_SELF_CONTAINED = {"format_whitelist": f"{_AUDIO_DEMUXERS},{_VIDEO_DEMUXERS}", "protocol_whitelist": "none"}
_PLAYLIST = re.compile(rb"(?is)(\xef\xbb\xbf)?\s*(#EXTM3U|ffconcat|\[playlist]|v=0\s|.*<(MPD|asx|smil|playlist)\b)")

# By default FFmpeg spends longer studying a short WAV file than we spend recognising it.
_LITTLE_PROBING = {"max_size": "8192", "probesize": "32"}
_FULLY_DESCRIBED = (b"fLaC", b"NIST_1A", b".snd")  # like WAV, these headers leave nothing to find out
# PyAV 18, the last for Python 3.11, fails on tags that are not UTF-8 unless told otherwise. Later ones lack the option.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}
_TRUE_POSITIONS = {"fflags": "+noparse+nofillin"}  # the parser would hide how many damaged bytes were passed over
_HEAD = 1024  # bytes


def open_container(part: Part, name: str) -> InputContainer:
    head = part.peek(0, _HEAD)
    demuxer, options = _how_to_open(part, head, name)
    try:
        container: InputContainer = av.open(part, "r", demuxer, options, **_LENIENT_TAGS)
        if container.format.name == "aac":
            container.close()
            part.seek(0)
            container = av.open(part, "r", "aac", _TRUE_POSITIONS, **_LENIENT_TAGS)
    except (av.FFmpegError, ValueError, OSError):
        if _PLAYLIST.match(head):
            raise InputError(
                f"cannot decode {name}: it is a playlist, and other files and addresses are never opened; "
                "give the recordings themselves"
            ) from None
        raise undecodable(name) from None
    return container


def undecodable(name: str) -> InputError:
    return InputError(f"cannot decode {name}: it is damaged, or not in a known audio format")


def choose_track(container: InputContainer, track: int | None, name: str) -> av.AudioStream:
    """Return the audio track of this number, or else the one that a player would choose."""
    tracks = container.streams.audio
    if not tracks:
        raise InputError(f"{name} has no audio track")
    if track is None:
        chosen = next((stream for stream in tracks if stream.disposition & Disposition.default), tracks[0])
    elif 0 <= track < len(tracks):
        chosen = tracks[track]
    else:
        raise InputError(f"{name} has {len(tracks)} audio track(s), counted from 0, so there is no track {track}")
    if chosen.codec_context is None:
        raise InputError(f"cannot decode {name}: FFmpeg has no decoder for the codec of its audio")
    for stream in container.streams:
        if stream is not chosen:
            stream.discard = Discard.all
    return chosen


def _how_to_open(part: Part, head: bytes, name: str) -> tuple[str | None, dict[str, str]]:
    """Return the demuxer, if the content cannot show it, and FFmpeg's options."""
    if wav.is_wav(head):
        stale = wav.understates_length(part.peek, part.size)
        return None, _SELF_CONTAINED | _LITTLE_PROBING | {"ignore_length": str(int(stale))}
    if head.startswith(_FULLY_DESCRIBED):
        return None, _SELF_CONTAINED | _LITTLE_PROBING
    if headerless := HEADERLESS.get(PurePath(name).suffix.lower()):
        rate = {"sample_rate": str(headerless.sample_rate)} if headerless.sample_rate else {}
        return headerless.demuxer, _LITTLE_PROBING | rate
    return None, _SELF_CONTAINED
