"""Files are read as a player would play them."""

import socket
import struct
from contextlib import suppress
from itertools import islice

import numpy as np
import pytest
import soxr

from hmnet.audio.files import open_audio, read_audio
from hmnet.audio.inputs import read_any
from hmnet.audio.pcm import PcmDecoder, as_samples
from hmnet.errors import InputError
from media_files import Track, beep_times, beeps, mux
from synthetic import HOTEL, RATE, encode, plain, say

ONE = beeps(0.5, seconds=2)
TWO = beeps(0.5, 5, seconds=6)


def read(data, **options):
    """Return the times of the beeps, and what was skipped."""
    with open_audio(data, **options) as recording:
        return beep_times(recording.samples(), recording.sample_rate), recording.skipped


def about(*times, within=0.08):
    return pytest.approx(times, abs=within)


@pytest.mark.parametrize(
    "kind",
    [
        "mpegts mp2 mpeg2video",
        "mpegts aac mpeg2video",
        "avi libmp3lame mpeg4",
        "flv aac flv",
        "mov pcm_s16le mpeg4",
        "vob ac3 mpeg2video",
        "mxf pcm_s16le mpeg2video",
        "nut flac mpeg4",
        "matroska eac3 mpeg4",
    ],
)
def test_video_containers_are_read(kind):
    container, codec, video = kind.split()
    assert read(mux(container, codec, TWO, video=video, video_seconds=6)) == (about(0.5, 5), [])


@pytest.mark.parametrize("kind", ["ac3 ac3", "wv wavpack", "tta tta", "caf alac", "adts aac", "mp2 mp2"])
def test_audio_containers_are_read(kind):
    assert read(mux(*kind.split(), TWO)) == (about(0.5, 5), [])


@pytest.mark.parametrize("kind", ["mp4 aac mpeg4", "matroska libopus mpeg4", "mpegts mp2 mpeg2video", "flv aac flv"])
@pytest.mark.parametrize("delay", [0.3, 12])
def test_audio_that_starts_after_the_picture_keeps_its_time(kind, delay):
    container, codec, video = kind.split()
    assert read(mux(container, codec, Track({delay: ONE}), video=video, video_seconds=13)) == (about(delay + 0.5), [])


@pytest.mark.parametrize("kind", ["matroska libopus", "mpegts aac", "mp4 aac"])
def test_a_clock_that_starts_late_counts_from_its_start(kind):
    data = mux(*kind.split(), Track({5 * 3600: ONE}))
    assert read(data) == (about(0.5), [])
    with open_audio(data) as recording:
        assert recording.stated_seconds < 2.1


@pytest.mark.parametrize("kind", ["matroska libopus", "mpegts aac", "mp4 aac", "flv aac"])
def test_a_gap_is_silence_and_is_reported(kind):
    data = mux(*kind.split(), Track({0: ONE, 15: ONE}))
    times, [skipped] = read(data)
    assert times == about(0.5, 15.5)
    assert (skipped.start, skipped.end) == about(2, 15, within=0.2)
    assert read(data, start=10)[0] == about(5.5)


def test_a_jump_of_days_is_closed_up_and_reported():
    times, [skipped] = read(mux("matroska", "libopus", Track({0: ONE, 10**6: ONE})))
    assert times == about(0.5, 2.5)
    assert "clock" in skipped.reason


@pytest.mark.parametrize("kind", ["mp4 aac", "matroska libopus"])
def test_the_default_track_is_read_unless_another_is_chosen(kind):
    data = mux(*kind.split(), ONE, Track({0: TWO}, default=True))
    assert read(data) == (about(0.5, 5), [])
    assert read(data, track=0) == (about(0.5), [])
    with pytest.raises(InputError, match=r"2 audio track.*no track 2"):
        read(data, track=2)


@pytest.mark.parametrize("kind", ["mp3 libmp3lame", "adts aac", "ipod aac", "ogg libopus", "flac flac"])
@pytest.mark.parametrize("junk", [bytes(3000), np.random.default_rng(0).bytes(3000)], ids=["zeros", "noise"])
def test_what_follows_damage_keeps_its_time(kind, junk):
    data = mux(*kind.split(), TWO)
    middle = len(data) // 2
    times, skipped = read(data[:middle] + junk + data[middle + len(junk) :])
    assert times == about(0.5, 5, within=0.15)
    assert skipped
    assert all(1.5 < each.start <= each.end < 4.5 for each in skipped)


@pytest.mark.parametrize(
    "kind", ["mp3 libmp3lame", "adts aac", "ogg libopus", "flac flac", "wav pcm_s16le", "webm libopus", "mpegts aac"]
)
@pytest.mark.parametrize(("rate", "layout"), [(16000, "mono"), (48000, "stereo")])
def test_joined_files_are_all_read(kind, rate, layout):
    data = mux(*kind.split(), ONE, rate=16000) + mux(*kind.split(), TWO, rate=rate, layout=layout)
    assert read(data)[0] == about(0.5, 2.5, 7, within=0.2)


def test_a_picture_in_the_tag_of_a_joined_file_is_not_damage():
    picture = np.random.default_rng(0).bytes(1 << 14)
    tag = b"ID3\3\0\0\0\1\0\x0aPRIV" + struct.pack(">IH", len(picture), 0) + picture
    tagged = tag + mux("mp3", "libmp3lame", ONE, options={"id3v2_version": "0"})
    assert read(tagged * 2 + tag) == (about(0.5, 2.5), [])


def test_a_joined_file_that_cannot_be_decoded_is_reported():
    times, [skipped] = read(encode(ONE) + b"RIFF\0\0\0\0WAVE" + bytes(500))
    assert (times, skipped.start) == (about(0.5), 2)


def test_samples_past_a_stale_header_are_read_but_metadata_is_not():
    whole = encode(TWO)
    assert read(encode(ONE)[:44] + whole[44:]) == (about(0.5, 5), [])
    assert len(read_audio(whole + b"LIST\x0c\0\0\0INFOINAM\0\0\0\0")[0]) == len(TWO)


def test_a_file_that_ends_before_its_stated_length_says_so():
    data = encode(TWO, format="FLAC")
    times, [skipped] = read(data[: len(data) // 2])
    assert (times, skipped.end) == (about(0.5), 6)


@pytest.mark.parametrize("scale", [1, 2**15, 2**23, 2**31])
def test_floats_on_the_scale_of_integers_are_rescaled(scale):
    samples = np.concatenate([np.zeros(3 * RATE), TWO])
    assert read_audio(encode(samples * scale, subtype="FLOAT"))[0] == pytest.approx(samples, abs=1e-6)


def test_an_array_on_the_scale_of_integers_is_rescaled_but_a_piece_of_a_stream_is_refused():
    assert read_any(ONE * 32768, RATE)[0] == pytest.approx(ONE, abs=1e-6)
    with pytest.raises(InputError, match="scale of ±32768"):
        as_samples(ONE * 32768)


def test_a_click_does_not_change_the_scale_and_a_late_change_is_named():
    clicked = np.concatenate([[100], TWO])
    assert read(encode(clicked, subtype="FLOAT"))[0] == about(0.5, 5)
    with pytest.raises(InputError, match="scale of ±32768"):
        read(encode(np.concatenate([np.tile(TWO, 12), TWO * 32768]), subtype="FLOAT"))


@pytest.mark.parametrize(("suffix", "subtype"), [(".ulaw", "ULAW"), (".AL", "ALAW"), (".gsm", "GSM610")])
def test_headerless_telephone_audio_is_known_by_its_name(suffix, subtype):
    data = encode(soxr.resample(TWO, RATE, 8000), 8000, "RAW", subtype)
    assert read(data, name=f"call{suffix}") == (about(0.5, 5), [])
    assert read(encode(TWO), name=f"call{suffix}") == (about(0.5, 5), [])


@pytest.mark.parametrize(
    "kind",
    [
        "mp3 libmp3lame",
        "adts aac",
        "ipod aac",
        "ogg libopus",
        "flac flac",
        "wav pcm_s16le",
        "webm libopus",
        "mpegts aac",
        "flv aac",
        "avi mp2",
    ],
)
def test_any_damage_gives_sound_samples_or_a_clear_error(kind):
    data = mux(*kind.split(), ONE[:RATE], rate=16000)
    generator = np.random.default_rng(0)
    survivors = 0
    for _ in range(20):
        mutant = np.frombuffer(data, np.uint8).copy()
        mutant[generator.integers(generator.choice([100, len(data)]), size=4)] = generator.integers(256, size=4)
        with suppress(InputError), open_audio(mutant.tobytes()) as recording:
            assert all(np.abs(block).max(initial=0) <= 8 for block in islice(recording.blocks, 100))
            survivors += 1
    assert survivors


def sphere(coding, sample_size, count, data):
    fields = [
        f"sample_count -i {count}",
        "channel_count -i 1",
        f"sample_rate -i {RATE}",
        f"sample_n_bytes -i {sample_size}",
        "sample_byte_format -s2 01" if sample_size == 2 else "sample_byte_format -s1 1",
        f"sample_coding -s{len(coding)} {coding}",
    ]
    return "\n".join(["NIST_1A", "   1024", *fields, "end_head\n"]).encode().ljust(1024) + data


def shorten(samples, block=256):
    """Version 2 of the format, with every block stored as first differences in Rice codes."""

    def rice(value, low_bits):
        return "0" * (value >> low_bits) + "1" + format(value, "032b")[32 - low_bits :]

    def number(value):
        return rice(value.bit_length(), 2) + rice(value, value.bit_length())

    signed_16_bits, differences_command, quit_command, energy = 5, 1, 4, 8
    bits = [number(value) for value in (signed_16_bits, 1, block, 0, 0, 0)]
    for differences in np.diff(samples.astype(int), prepend=0).reshape(-1, block).tolist():
        bits += [rice(differences_command, 2), rice(energy, 3)]
        bits += [rice(2 * value if value >= 0 else -2 * value - 1, energy + 1) for value in differences]
    text = "".join(bits) + rice(quit_command, 2)
    text += "0" * (-len(text) % 32)
    return b"ajkg\2" + int(text, 2).to_bytes(len(text) // 8)


def test_sphere_may_be_shortened_or_in_mu_law():
    samples = np.rint(TWO * 32767).astype(np.int16)
    shortened = sphere("pcm,embedded-shorten-v2.00", 2, len(samples), shorten(samples))
    assert np.array_equal(read_audio(shortened)[0] * 32768, samples)
    assert read(shortened, start=4)[0] == about(1)

    codes = bytes(range(256)) * 10
    assert np.array_equal(
        read_audio(sphere("ulaw", 1, len(codes), codes))[0] * 32768, PcmDecoder("mulaw").decode(codes)
    )
    with pytest.raises(InputError, match="no decoder"):
        read(sphere("ulaw,embedded-shorten-v2.00", 1, len(samples), shorten(samples)))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"),
        ("list.mp3", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"),
        ("list.ffconcat", "ffconcat version 1.0\nfile {}\n"),
        ("list.pls", "[playlist]\nFile1={}\n"),
        ("list.mpd", '<?xml version="1.0"?><MPD profiles="urn:mpeg:dash:profile:full"><BaseURL>{}</BaseURL></MPD>'),
    ],
)
def test_playlists_are_refused_and_nothing_that_they_name_is_opened(tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.ts").write_bytes(mux("mpegts", "aac", ONE))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        for target in ("a.ts", tmp_path / "a.ts", f"http://127.0.0.1:{listener.getsockname()[1]}/a.ts"):
            (tmp_path / name).write_text(text.format(target))
            with pytest.raises(InputError, match="is a playlist"):
                read(tmp_path / name)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_result_has_a_players_times_and_what_was_skipped(neural):
    speech = say(HOTEL) / 32768
    data = mux("matroska", "libopus", ONE, Track({0: speech, 10: speech}))
    result = neural.recognize(data, track=1)
    assert [plain(segment.text) for segment in result.segments] == [HOTEL, HOTEL]
    assert result.segments[1].start - result.segments[0].start == pytest.approx(10, abs=0.1)
    assert [round(skipped.end) for skipped in result.skipped] == [10]
    assert neural.recognize(encode(speech)).skipped is None
