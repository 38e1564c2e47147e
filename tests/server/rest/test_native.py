import io
import json
import shutil

import av
import httpx
import pytest

from hmnet.formats import to_json
from hmnet.model.store import BUNDLED
from synthetic import HOTEL, RATE, THANKS, WEATHER, encode, plain, say, talk


def post(server, route="recognize", content=None, files=None, data=None, **params):
    return httpx.post(f"{server.url}/v1/{route}", content=content, files=files, data=data, params=params, timeout=120)


def two_tracks(*tracks):
    file = io.BytesIO()
    with av.open(file, "w", "matroska") as container:
        streams = [container.add_stream("flac", RATE, layout="mono") for _ in tracks]
        for stream, samples in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
            frame.sample_rate = RATE
            frame.pts = 0
            container.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()


def test_a_raw_body_and_a_form_give_what_python_does(server, recognizer, hotel_wav):
    expected = json.loads(to_json(recognizer.recognize(hotel_wav, n_best=3)))
    audio = hotel_wav.read_bytes()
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
    audio = encode(talk(*[HOTEL, THANKS] * 25))
    options = {"lattice": True, "effort": "careful", "unit": "phones"}
    response = post(server, content=audio, model="ja-hmnet", **options)
    assert "content-length" not in response.headers
    assert response.json() == json.loads(to_json(gaussian.recognize(audio, **options)))


def test_segments_can_come_as_lines(server):
    *finals, done = map(
        json.loads, post(server, content=encode(talk(HOTEL, THANKS)), format="ndjson").text.splitlines()
    )
    assert [plain(line["segment"]["text"]) for line in finals] == [HOTEL, THANKS]
    assert done["type"] == "done"


def test_progress_rises_and_done_is_the_last_line(server):
    response = post(server, content=encode(talk(*[HOTEL, THANKS] * 4)), format="ndjson", progress=True)
    *lines, done = map(json.loads, response.text.splitlines())
    seconds = [line["seconds"] for line in lines if line["type"] == "progress"]
    assert seconds == sorted(seconds)
    assert 0 < seconds[-1] <= done["duration"] + 0.05


def test_words_grammars_and_alignment_take_fields(server, hotel_wav):
    files = {"file": hotel_wav.read_bytes()}
    assert post(server, files=files, data={"words": "此の\tコノ\t9"}).json()["text"].startswith("此のホテル")
    assert post(server, files=files | {"grammar": THANKS.encode()}).json()["segments"][0]["rejected"]
    assert plain(post(server, files=files).json()["text"]) == HOTEL
    assert post(server, "align", files=files, data={"text": HOTEL}).json()["mismatch"] is False


def test_a_tab_counts_as_a_space(server, hotel_wav):
    files = {"file": hotel_wav.read_bytes()}
    text = HOTEL.replace("予約", "\t予約")
    assert post(server, "align", files=files, data={"text": text}).json()["mismatch"] is False
    assert "".join(post(server, files=files, data={"grammar": text}).json()["text"].split()) == HOTEL


def test_an_alignment_that_does_not_fit_is_an_error_where_the_format_cannot_say_so(server, hotel_wav):
    request = {"files": {"file": hotel_wav.read_bytes()}, "data": {"text": WEATHER * 3}}
    assert post(server, "align", **request).json()["mismatch"] is True
    for form in ("srt", "textgrid", "text"):
        response = post(server, "align", format=form, **request)
        assert (response.status_code, response.json()["error"]["type"]) == (422, "mismatch")


def test_subtitles_are_retimed(server):
    cues = f"1\n00:01:00,000 --> 00:01:01,000\n{HOTEL}\n\n2\n00:01:01,000 --> 00:01:02,000\n{THANKS}\n"
    request = {"files": {"file": encode(talk(HOTEL, THANKS, pause=0.2))}, "data": {"text": cues}}
    assert [segment["text"] for segment in post(server, "align", **request).json()["segments"]] == [HOTEL, THANKS]
    assert post(server, "align", format="srt", **request).text.startswith("1\n00:00:00,")


def test_a_track_can_be_chosen(server):
    audio = two_tracks(say(HOTEL), say(THANKS))
    assert [plain(post(server, content=audio, track=track).json()["text"]) for track in (0, 1)] == [HOTEL, THANKS]
    assert post(server, content=audio, track=2).status_code == 400


def test_skipped_audio_is_reported_in_every_json_result(server):
    audio = bytearray(encode(talk(HOTEL, THANKS, pause=3), format="MP3"))
    audio[len(audio) // 2 : len(audio) // 2 + 600] = bytes(range(200)) * 3
    files = {"file": bytes(audio)}
    skipped = post(server, files=files).json()["skipped"]
    assert set(skipped[0]) == {"start", "end", "reason"}
    assert json.loads(post(server, files=files, format="ndjson").text.splitlines()[-1])["skipped"] == skipped
    assert post(server, "align", files=files, data={"text": HOTEL + THANKS}).json()["skipped"] == skipped
    assert post(server, "audio/transcriptions", files=files).json()["skipped"] == skipped
    last_event = post(server, "audio/transcriptions", files=files, data={"stream": "true"}).text.split("data: ")[-1]
    assert json.loads(last_event)["skipped"] == skipped


@pytest.mark.parametrize(
    ("request_", "status", "message"),
    [
        ({"content": b"not audio"}, 400, "cannot decode"),
        ({"content": b"x", "model": "../ja-hmnet"}, 404, "no model named"),
        ({"content": b"x", "model": str(BUNDLED / "ja-hmnet")}, 404, "no model named"),
        ({"content": b"x", "n_best": 0}, 400, "n_best"),
        ({"content": b"x", "nbest": 2}, 400, "nbest"),
        ({"files": {"audio": b""}}, 400, "`file`"),
        ({"files": {"file": b"x"}, "data": {"model": "ja-hmnet"}}, 400, "query string"),
        ({"files": {"file": b"x", "words": "部屋".encode("shift_jis")}}, 400, "not UTF-8"),
        ({"route": "align", "files": {"file": b"x"}}, 400, "`text`"),
        ({"content": b""}, 400, "empty"),
        ({"files": {"file": b""}}, 400, "empty"),
        ({"route": "align", "files": {"file": b""}, "data": {"text": HOTEL}}, 400, "empty"),
        ({"files": {"file": b"x", "grammar": b""}}, 400, "`grammar` is empty"),
        ({"files": {"file": b"x", "profile": b""}}, 400, "`profile` is empty"),
        ({"files": {"file": b"x"}, "data": {"grammar": ""}}, 400, "`grammar` is empty"),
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
    damaged = post(server, content=b"x", model="mine")
    assert (damaged.status_code, "mine is damaged" in damaged.text) == (422, True)
    listed = {model["id"]: model for model in httpx.get(f"{server.url}/v1/models").json()["data"]}
    assert listed["mine"]["error"]
    assert (listed["ja-en-neural"]["default"], version("ja-hmnet")) == (True, first)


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
