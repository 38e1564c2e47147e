"""Audio and video files for the tests, made with PyAV."""

import io
from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np
import soxr

from synthetic import RATE


class Track(NamedTuple):
    """Pieces of audio by the second at which they start."""

    pieces: dict[float, np.ndarray]
    default: bool = False


def mux(container, codec, *tracks, rate=48000, video=None, video_seconds=1, layout="mono", options=None):
    """Each track is a `Track`, or just its float samples. `video` names a codec for a picture from 0 s."""
    file = io.BytesIO()
    with av.open(file, "w", container, options or {}) as output:
        packets = _picture(output, video, video_seconds) if video else []
        tracks = [track if isinstance(track, Track) else Track({0: track}) for track in tracks]
        streams = [output.add_stream(codec, rate, layout=layout) for _ in tracks]
        for stream, track in zip(streams, tracks, strict=True):
            stream.disposition = av.stream.Disposition.default.value if track.default else 0
            packets += _sound(stream, track)
        output.mux(sorted(packets, key=lambda packet: (packet.pts or 0) * packet.time_base))
    return file.getvalue()


def _picture(output, codec, seconds):
    stream = output.add_stream(codec, 25)
    stream.width = stream.height = 32
    packets = []
    for number in range(25 * seconds):
        frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")
        frame.pts = number
        packets += stream.encode(frame)
    return packets + stream.encode(None)


def _sound(stream, track):
    """Encode the pieces as one, and then move each piece's packets to its time."""
    pieces = {start: soxr.resample(samples, RATE, stream.rate) for start, samples in track.pieces.items()}
    frame = av.AudioFrame.from_ndarray(np.concatenate(list(pieces.values()))[None].astype(np.float32), "flt", "mono")
    frame.sample_rate = stream.rate
    frame.time_base = Fraction(1, stream.rate)
    frame.pts = 0
    packets = [*stream.encode(frame), *stream.encode(None)]
    ends = np.cumsum([len(samples) for samples in pieces.values()]) / stream.rate
    shifts = np.array(list(pieces)) - [0, *ends[:-1]]
    for packet in packets:
        if packet.pts is not None:
            piece = np.searchsorted(ends[:-1], float(packet.pts * packet.time_base))
            packet.pts = packet.dts = packet.pts + round(shifts[piece] / packet.time_base)
    return packets


def beeps(*times, seconds):
    """Faint hiss, with a tone of 0.3 s at each time."""
    samples = np.random.default_rng(0).normal(0, 0.002, round(seconds * RATE))
    tone = 0.5 * np.sin(2 * np.pi * 500 * np.arange(round(0.3 * RATE)) / RATE)
    for time in times:
        samples[round(time * RATE) :][: len(tone)] += tone
    return samples


def beep_times(samples, rate):
    step = rate // 100
    loud = np.abs(samples[: len(samples) // step * step]).reshape(-1, step).mean(axis=1) > 0.2
    edges = np.flatnonzero(np.diff(loud, prepend=False, append=False)).reshape(-1, 2)
    return [start * step / rate for start, stop in edges.tolist() if stop - start > 20]
