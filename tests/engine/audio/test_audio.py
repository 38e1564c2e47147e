import io

import numpy as np
import pytest
import soundfile
import soxr

from hmnet.audio.files import open_audio, read_audio
from hmnet.audio.pcm import PcmDecoder, Resampler, as_samples
from hmnet.errors import InputError
from media_files import mux
from synthetic import HOTEL, RATE, encode, plain, say


@pytest.fixture(scope="module")
def speech():
    return say(HOTEL) / 32768


@pytest.mark.parametrize(
    "kind", ["WAV PCM_16", "WAV PCM_24", "WAV PCM_32", "WAV FLOAT", "WAV DOUBLE", "FLAC PCM_16", "NIST PCM_16"]
)
def test_lossless_files_give_their_samples(speech, kind):
    samples, rate = read_audio(encode(speech, RATE, *kind.split()))
    assert rate == RATE
    assert samples == pytest.approx(speech, abs=4e-5)


@pytest.mark.parametrize(
    "kind", ["WAV PCM_U8", "WAV ULAW", "MP3 MPEG_LAYER_III", "OGG VORBIS", "OGG OPUS", "webm libopus", "ipod aac"]
)
def test_lossy_files_are_recognised(neural, speech, kind):
    data = encode(speech, RATE, *kind.split()) if kind.isupper() else mux(*kind.split(), speech)
    assert plain(neural.recognize(data).text) == HOTEL


@pytest.mark.parametrize(
    "change",
    [lambda x: x * 0.01, lambda x: np.clip(4 * x, -1, 1), lambda x: x + 0.3],
    ids=["quiet", "clipped", "offset"],
)
def test_poor_recordings_are_recognised(neural, speech, change):
    assert plain(neural.recognize(encode(change(speech))).text) == HOTEL


@pytest.mark.parametrize("rate", [8000, 22050, 48000])
def test_times_do_not_depend_on_the_rate(neural, speech, rate):
    def starts(samples, sample_rate):
        words = neural.recognize(samples, sample_rate=sample_rate).words
        return [word.start for word in words if word.text != "お願い"]  # nothing shows where を ends and it begins

    assert starts(soxr.resample(speech, RATE, rate), rate) == pytest.approx(starts(speech, RATE), abs=0.07)


def test_headerless_files_are_little_endian(tmp_path, speech):
    (tmp_path / "a.16K").write_bytes(say(HOTEL).astype("<i2").tobytes())
    assert read_audio(tmp_path / "a.16K")[0] == pytest.approx(speech)


@pytest.mark.parametrize(("other", "level"), [(1, 1), (0, 0.5), (-1, 1)])
def test_channels_are_mixed_without_cancelling(speech, other, level):
    assert read_audio(encode(np.outer(speech, [1, other])))[0] == pytest.approx(level * speech, abs=1e-4)


def test_one_channel_can_be_chosen(speech):
    data = encode(np.outer(speech, [0, 1]))
    with open_audio(data, channel=1) as recording:
        assert recording.samples() == pytest.approx(speech, abs=1e-4)
    with pytest.raises(InputError, match="no channel 2"), open_audio(data, channel=2) as recording:
        recording.samples()


@pytest.mark.parametrize("size", [b"\0\0\0\0", b"\xff\xff\xff\xff"])
def test_a_streamed_wav_header_is_read_to_the_end(speech, size):
    data = encode(speech)
    assert len(read_audio(data[:4] + size + data[8:40] + size + data[44:])[0]) == len(speech)
    with open_audio(data[:4] + size + data[8:40] + size + data[44:] * 3, start=4) as recording:
        assert len(recording.samples()) == 3 * len(speech) - 4 * RATE


@pytest.mark.parametrize("format", ["WAV", "FLAC", "MP3"])
def test_a_file_that_was_cut_off_gives_what_it_has(speech, format):
    data = encode(speech, format=format)
    assert 0.5 * len(speech) < len(read_audio(data[: len(data) * 3 // 4 | 1])[0]) < len(speech)


@pytest.mark.parametrize("audio", [b"", encode(np.zeros(0)), encode(np.zeros(3)), encode(np.zeros(5 * RATE))], ids=len)
def test_empty_audio_and_silence_give_an_empty_result(recognizer, audio):
    result = recognizer.recognize(audio)
    assert (result.text, result.segments) == ("", [])


@pytest.mark.parametrize("content", [b"not audio at all", b"RIFF\0\0", b"ffconcat version 1.0\nfile hotel.wav\n"])
def test_undecodable_audio_names_the_file(hotel_wav, content):
    path = hotel_wav.with_name("bad.wav")
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"cannot decode .*bad\.wav"):
        read_audio(path)


@pytest.mark.parametrize("samples", [[0, np.nan], [np.inf], np.zeros((5, 2)), ["a"]])
def test_impossible_samples_are_refused(samples):
    with pytest.raises(InputError):
        as_samples(samples)


@pytest.mark.parametrize(("encoding", "subtype"), [("mulaw", "ULAW"), ("alaw", "ALAW")])
def test_g711_agrees_with_libsndfile(encoding, subtype):
    codes = bytes(range(256))
    expected, _ = soundfile.read(
        io.BytesIO(codes), dtype="int16", samplerate=8000, channels=1, format="RAW", subtype=subtype
    )
    assert PcmDecoder(encoding).decode(codes).tolist() == expected.tolist()


@pytest.mark.parametrize("rate", [8000, 44100])
def test_resampling_does_not_depend_on_chunking(rate):
    samples, resampler = np.random.default_rng(0).normal(0, 0.1, 30000).astype(np.float32), Resampler(rate, RATE)
    pieces = [resampler.push(piece) for piece in np.array_split(samples, 311)] + [
        resampler.push(samples[:0], last=True)
    ]
    assert np.array_equal(np.concatenate(pieces), Resampler(rate, RATE).push(samples, last=True))


@pytest.mark.parametrize(
    "kind",
    [
        "WAV PCM_16",
        "FLAC PCM_16",
        "NIST PCM_16",
        "MP3 MPEG_LAYER_III",
        "OGG VORBIS",
        "OGG OPUS",
        "webm libopus",
        "ipod aac",
    ],
)
def test_starting_midway_gives_the_samples_that_reading_through_would(speech, kind):
    long = np.tile(speech, 4)
    data = encode(long, RATE, *kind.split()) if kind.isupper() else mux(*kind.split(), long)
    whole, rate = read_audio(data)
    for start in (0.5, 6.25, 100):
        with open_audio(data, start=start) as recording:
            assert np.allclose(recording.samples(), whole[round(start * rate) :], atol=0.02)


def test_tags_in_shift_jis_do_no_harm(speech):
    data, tag = encode(speech), b"LIST\x14\0\0\0INFOINAM\x08\0\0\0" + "会議録".encode("shift_jis") + b"\0\0"
    assert len(read_audio(data[:36] + tag + data[36:])[0]) == len(speech)
