import numpy as np
import pytest

from hmnet.audio.files import read_audio
from hmnet.audio.opening import read_opening
from hmnet.errors import InputError
from media_files import beeps, mux
from synthetic import HOTEL, RATE, encode, say

BEEP = beeps(0.2, seconds=1)


def stream(data, step, channel=None):
    """Read the data as it would arrive in pieces; return the opening and the decoded samples."""
    size = step
    while not (opening := read_opening(data[:size], ended=size >= len(data), channel=channel)):
        size += step
    pieces = [opening.audio, *(data[start : start + step] for start in range(size, len(data), step))]
    return opening, opening.wav and np.concatenate([opening.wav.decode(piece) for piece in pieces])


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW"])
def test_a_streamed_wav_gives_the_samples_of_the_file(container, subtype):
    data = encode(np.outer(BEEP, [1, 0.5]), 22050, container, subtype)
    opening, samples = stream(data, 1001)
    assert opening.wav.sample_rate == 22050
    assert samples == pytest.approx(read_audio(data)[0], abs=1e-6)


def test_mixing_does_not_cancel_nor_depend_on_the_pieces():
    data = encode(np.outer(BEEP, [1, -1]))
    _, samples = stream(data, 7)
    assert np.array_equal(samples, stream(data, 5000)[1])
    assert samples[RATE // 10 :] == pytest.approx(BEEP[RATE // 10 :], abs=1e-4)
    assert stream(data, 5000, channel=1)[1] == pytest.approx(-BEEP, abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("webm libopus", "WebM"),
        ("ogg libopus", "Ogg"),
        ("flac flac", "FLAC"),
        ("mp3 libmp3lame", "MP3"),
        ("mp2 mp2", "MP3"),
        ("adts aac", "AAC"),
        ("ipod aac", "M4A"),
        ("mpegts aac", "MPEG-TS"),
        ("wav adpcm_ms", "compressed WAV"),
    ],
)
def test_compressed_audio_is_named(kind, name):
    with pytest.raises(InputError, match=name):
        stream(mux(*kind.split(), BEEP), 5)


@pytest.mark.parametrize("rate", [8000, 22050, 44100])
def test_mp3_with_no_tag_is_named(rate):
    with pytest.raises(InputError, match="MP3"):
        stream(mux("mp3", "libmp3lame", BEEP, rate=rate, options={"id3v2_version": "0"}), 100)


@pytest.mark.parametrize("subtype", ["PCM_16", "ULAW", "ALAW", "FLOAT"])
@pytest.mark.parametrize("level", [1, 0.001])
def test_raw_samples_are_never_taken_for_a_format(subtype, level):
    data = encode(say(HOTEL) / 32768 * level, format="RAW", subtype=subtype)
    starts = [start for start in range(len(data) - 1) if data[start] in b"\xff\x47"][::7][:1500]
    assert all(read_opening(data[start : start + 9000], ended=True).wav is None for start in starts)
    assert read_opening(b"\xff" * 160) == read_opening(b"\xff" * 160, ended=True)


def test_a_stream_that_ends_within_its_header_is_an_error():
    assert read_opening(encode(BEEP)[:40]) is None
    with pytest.raises(InputError, match="within its WAV header"):
        read_opening(encode(BEEP)[:40], ended=True)
