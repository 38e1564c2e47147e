"""Files sent to a socket, which takes samples."""

import numpy as np
import pytest
import soxr

from serving import converse
from synthetic import HOTEL, RATE, encode, plain, say

LAST_MESSAGE = {"/v1/stream": '{"type": "end"}', "/vosk": '{"eof": 1}'}


def send_file(server, path, data, frame_size=3001):
    frames = [data[:7], *(data[start : start + frame_size] for start in range(7, len(data), frame_size))]
    return converse(server.ws + path, *frames, LAST_MESSAGE[path])


@pytest.mark.parametrize("path", LAST_MESSAGE)
@pytest.mark.parametrize(("form", "subtype", "rate"), [("WAV", "PCM_16", RATE), ("WAVEX", "PCM_24", 44100)])
def test_stereo_and_extensible_wav_are_read(server, path, form, subtype, rate):
    samples = soxr.resample(say(HOTEL), RATE, rate)
    replies, code = send_file(server, path, encode(np.stack([samples, samples], axis=1), rate, form, subtype))
    texts = [reply.get("segment", reply).get("text", "") for reply in replies if reply.get("type") != "partial"]
    assert (plain("".join(texts)), code) == (HOTEL, 1000)


@pytest.mark.parametrize("path", LAST_MESSAGE)
@pytest.mark.parametrize("form", ["MP3", "OGG", "FLAC"])
def test_compressed_audio_is_refused_by_name(server, path, form):
    replies, code = send_file(server, path, encode(say(HOTEL), format=form))
    assert code == 4400
    assert form in replies[-1]["error"]["message"].upper()


def test_audio_that_ends_within_its_header_is_refused(server):
    replies, code = send_file(server, "/v1/stream", encode(say(HOTEL))[:30])
    assert code == 4400
    assert "header" in replies[-1]["error"]["message"]
