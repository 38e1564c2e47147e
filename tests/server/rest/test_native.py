import json
import shutil

import httpx
import pytest

from hmnet.formats import to_json
from hmnet.model.store import BUNDLED
from synthetic import HOTEL, THANKS, encode, plain, say, talk


def post(server, route="recognize", content=None, files=None, data=None, **params):
    return httpx.post(f"{server.url}/v1/{route}", content=content, files=files, data=data, params=params, timeout=120)


def test_a_raw_body_and_a_form_give_what_python_does(server, recognizer, hotel_wav):
    expected, audio = json.loads(to_json(recognizer.recognize(hotel_wav, n_best=3))), hotel_wav.read_bytes()
    assert post(server, content=audio, model=recognizer.name, n_best=3).json() == expected
    assert post(server, files={"file": audio}, model=recognizer.name, n_best=3).json() == expected


@pytest.mark.parametrize(
    ("form", "start"),
    [
        ("text", HOTEL),
        ("srt", "1\n00:"),
        ("vtt", "WEBVTT"),
        ("ctm", "a 1 "),
        ("textgrid", "File type"),
        ("slf", "VERSION"),
    ],
)
def test_formats(server, hotel_wav, form, start):
    assert post(server, files={"file": ("a.wav", hotel_wav.read_bytes())}, format=form).text.startswith(start)


def test_a_result_too_large_to_hold_is_the_same(server, gaussian):
    audio, options = encode(talk(*[HOTEL, THANKS] * 25)), {"lattice": True, "effort": "careful", "unit": "phones"}
    response = post(server, content=audio, model="ja-hmnet", **options)
    assert "content-length" not in response.headers
    assert response.json() == json.loads(to_json(gaussian.recognize(audio, **options)))


def test_segments_can_come_as_lines(server):
    *finals, done = map(
        json.loads, post(server, content=encode(talk(HOTEL, THANKS)), format="ndjson").text.splitlines()
    )
    assert [plain(line["segment"]["text"]) for line in finals] == [HOTEL, THANKS]
    assert done["type"] == "done"


def test_words_grammars_and_alignment_take_fields(server, hotel_wav):
    files = {"file": hotel_wav.read_bytes()}
    assert post(server, files=files, data={"words": "此の\tコノ\t9"}).json()["text"].startswith("此のホテル")
    assert post(server, files=files | {"grammar": THANKS.encode()}).json()["segments"][0]["rejected"]
    assert plain(post(server, files=files).json()["text"]) == HOTEL
    assert post(server, "align", files=files, data={"text": HOTEL}).json()["mismatch"] is False


@pytest.mark.parametrize(
    ("request_", "status", "message"),
    [
        ({"content": b"not audio"}, 400, "cannot decode"),
        ({"content": b"", "model": "../ja-hmnet"}, 404, "no model named"),
        ({"content": b"", "model": str(BUNDLED / "ja-hmnet")}, 404, "no model named"),
        ({"content": b"", "n_best": 0}, 400, "n_best"),
        ({"content": b"", "nbest": 2}, 400, "nbest"),
        ({"files": {"audio": b""}}, 400, "`file`"),
        ({"files": {"file": b""}, "data": {"model": "ja-hmnet"}}, 400, "query string"),
        ({"files": {"file": b"", "words": "部屋".encode("shift_jis")}}, 400, "not UTF-8"),
        ({"route": "align", "files": {"file": b""}}, 400, "`text`"),
        ({"route": "nothing"}, 404, "Not Found"),
    ],
)
def test_errors_name_their_cause(server, request_, status, message):
    response = post(server, **request_)
    assert response.status_code == status
    assert message in response.json()["error"]["message"]


def test_models_come_and_go_without_a_restart(server, hotel_wav):
    def version(name):
        return post(server, content=hotel_wav.read_bytes(), model=name).json()["model_version"]

    card = shutil.copytree(BUNDLED / "ja-hmnet", server.models / "mine") / "model.json"
    first = version("mine")
    card.write_text(json.dumps(json.loads(card.read_text("utf-8")) | {"description": "new"}))
    assert version("mine") != first
    card.write_text("{")
    damaged = post(server, content=b"", model="mine")
    assert (damaged.status_code, "mine is damaged" in damaged.text) == (422, True)
    listed = {model["id"]: model for model in httpx.get(f"{server.url}/v1/models").json()["data"]}
    assert listed["mine"]["error"]
    assert (listed["ja-neural"]["default"], version("ja-hmnet")) == (True, first)


def test_work_is_counted_and_logged_without_its_text(server):
    before = server.metric("hmnet_audio_seconds_total")
    response = httpx.post(f"{server.url}/v1/recognize", content=encode(say(THANKS)), headers={"X-Request-ID": "abc-1"})
    assert server.metric("hmnet_audio_seconds_total") - before == pytest.approx(response.json()["duration"], abs=0.01)
    lines = [json.loads(line) for line in server.log.read_text("utf-8").splitlines()]
    assert [(line["route"], line["status"]) for line in lines if line.get("request_id") == "abc-1"] == [
        ("/v1/recognize", 200)
    ]
    assert response.headers["x-request-id"] == "abc-1"
    assert "ありがとう" not in str(lines)


def test_openapi_describes_results_and_errors(server):
    operation = httpx.get(f"{server.url}/openapi.json").json()["paths"]["/v1/recognize"]["post"]
    assert operation["responses"]["200"]["content"]["application/json"]["schema"]["$ref"].endswith("/Result")
    assert operation["responses"]["503"]["content"]["application/json"]["schema"]["$ref"].endswith("/ErrorBody")
