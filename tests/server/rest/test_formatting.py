import copy
import re

import httpx
import pytest

from synthetic import HOTEL, THANKS, encode, talk


def recognize(server, form):
    files = {"file": ("call.wav", encode(talk(HOTEL, THANKS)))}
    return httpx.post(f"{server.url}/v1/recognize", files=files, params={"format": form, "lattice": True}, timeout=60)


def reformat(server, result, **params):
    return httpx.post(f"{server.url}/v1/format", json=result, params=params, timeout=60)


@pytest.fixture(scope="module")
def recognized(server):
    return recognize(server, "json").json()


@pytest.fixture
def result(recognized):
    return copy.deepcopy(recognized)


@pytest.mark.parametrize("form", ["json", "text", "srt", "vtt", "ctm", "textgrid", "slf"])
def test_an_unchanged_result_is_written_as_recognition_writes_it(server, result, form):
    expected = recognize(server, form)
    response = reformat(server, result, format=form, name="call")
    assert response.text.rstrip() == expected.text.rstrip()
    assert response.headers["content-type"] == expected.headers["content-type"]


@pytest.mark.parametrize("form", ["json", "text", "srt", "vtt", "textgrid"])
def test_a_corrected_segment_is_written_even_after_its_model_has_gone(server, result, form):
    result["segments"][1]["text"] = "どうもお世話になりました。"
    result["model"] = "removed"
    assert "お世話になりました" in reformat(server, result, format=form).text.replace("\n", "")


@pytest.mark.parametrize(
    ("change", "message"),
    [({"start": -1}, "out of order"), ({"end": 1e9}, "outside"), ({"end": "NaN"}, "end|nan"), ({"text": 3}, "text")],
)
def test_a_faulty_result_is_refused(server, result, change, message):
    result["segments"][1] |= change
    response = reformat(server, result, format="srt")
    assert response.status_code == 400
    assert re.search(message, response.json()["error"]["message"])


def test_lattices_that_were_not_asked_for_cannot_be_written(server, result):
    del result["segments"][0]["lattice"]
    assert "lattice=true" in reformat(server, result, format="slf").json()["error"]["message"]


def test_options_reach_the_writer(server, result):
    lines = reformat(server, result, format="srt", line_length=9).text.splitlines()
    assert 0 < max(len(line) for line in lines if not line.isascii()) <= 9
