"""Keys, origins and limits."""

import json
import select
import socket
import time
from contextlib import ExitStack

import httpx
import numpy as np
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from serving import Server, converse, wait_until
from synthetic import RATE, encode

KEY = {"Authorization": "Bearer second-secret"}
SILENCE = encode(np.zeros(160, np.int16))
END = '{"type": "end"}'
EOF = '{"eof": 1}'
LIMITS = {
    "default_model": "ja-hmnet", "api_keys": "first-secret, second-secret", "allowed_origins": "https://friend.example",
    "workers": 1, "stream_share": 0.05, "max_uploads": 2, "max_upload_bytes": 500_000, "max_spool_bytes": 600_000,
    "max_frame_bytes": 200_000, "max_result_bytes": 1000, "max_audio_seconds": 60, "idle_timeout": 2,
}  # fmt: skip


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("guarded"), **LIMITS) as running:
        yield running


def upload(server, content=SILENCE, headers=KEY):
    return httpx.post(f"{server.url}/v1/recognize", content=content, headers=headers)


def begin_upload(server, size, sent):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=20)
    head = f"POST /v1/recognize HTTP/1.1\r\nHost: x\r\nX-API-Key: first-secret\r\nContent-Length: {size}\r\n\r\n"
    connection.sendall(head.encode() + sent)
    return connection


def test_http_needs_a_key_but_probes_do_not(guarded):
    assert upload(guarded, headers={}).status_code == 401
    assert upload(guarded, headers={"Authorization": "Bearer second"}).status_code == 401
    assert upload(guarded, headers=KEY).status_code == 200
    assert httpx.post(f"{guarded.url}/v1/format", json={}).status_code == 401
    for path, status in {"/healthz": 200, "/": 200, "/metrics": 401, "/v1/models": 401}.items():
        assert httpx.get(guarded.url + path).status_code == status


def test_sockets_need_a_key_which_is_never_logged(guarded):
    def close_code(path, *messages, **options):
        return converse(guarded.ws + path, *messages, **options)[1]

    assert close_code("/v1/stream", b"\0\0") == 4401
    assert close_code("/v1/stream", '{"type": "start"}') == 4401
    assert close_code("/v1/stream", '{"type": "start", "api_key": "first-secret"}', END) == 1000
    assert close_code("/v1/stream", END, additional_headers=KEY) == 1000
    assert close_code("/vosk", EOF) == 4401
    assert close_code("/vosk?api_key=first-secret", EOF) == 1000
    assert close_code("/v1/realtime") == 4401
    browser_key = {"subprotocols": ["realtime", "openai-insecure-api-key.first-secret"]}
    for options in (browser_key, {"additional_headers": KEY}):
        with connect(f"{guarded.ws}/v1/realtime", **options) as connection:
            assert json.loads(connection.recv(10))["type"] == "session.created"
    assert "secret" not in guarded.log.read_text()


def test_only_its_own_page_and_allowed_origins_may_use_it(guarded, server):
    origins = ("https://stranger.example", "null", "https://friend.example", guarded.url)
    responses = [upload(guarded, headers=KEY | {"Origin": origin}) for origin in origins]
    assert [response.status_code for response in responses] == [403, 403, 200, 200]
    assert responses[2].headers["access-control-allow-origin"] == "https://friend.example"
    assert upload(server, headers={"Origin": "http://rebound.example", "Host": "rebound.example"}).status_code == 403
    with pytest.raises(InvalidStatus, match="403"):
        converse(f"{server.ws}/v1/stream", origin="https://stranger.example")


def test_too_much_audio_is_refused(guarded):
    with begin_upload(guarded, 10**9, b"") as connection:
        assert b" 413 " in connection.recv(100)
    assert upload(guarded, iter([bytes(100_000)] * 6)).status_code == 413
    assert httpx.post(f"{guarded.url}/v1/format", content=bytes(1001), headers=KEY).status_code == 413
    small_but_long = upload(guarded, encode(np.zeros(600 * RATE, np.int16), format="FLAC"))
    assert (small_but_long.status_code, "60 seconds" in small_but_long.text) == (413, True)
    assert converse(f"{guarded.ws}/v1/stream", bytes(200_002), additional_headers=KEY)[1] == 1009


def test_stalled_uploads_fill_the_spool_and_the_queue_until_they_time_out(guarded):
    with begin_upload(guarded, 500_000, bytes(450_000)) as first:
        wait_until(lambda: upload(guarded, bytes(200_000)).status_code == 503)
        with begin_upload(guarded, 100, b""):
            wait_until(lambda: guarded.metric("hmnet_queue", **KEY) == 2)
            assert upload(guarded).headers["retry-after"]
        assert b" 408 " in first.recv(100)
    assert upload(guarded).status_code == 200


def test_streams_are_admitted_by_cost_and_a_vanished_one_frees_its_place(guarded):
    def open_stream(model):
        connection = stack.enter_context(connect(f"{guarded.ws}/v1/stream?model={model}", additional_headers=KEY))
        return connection, json.loads(connection.recv(30))

    with ExitStack() as stack:
        first, _ = open_stream("ja-hmnet")
        assert [open_stream("ja-hmnet")[1]["type"] for _ in range(3)] == ["ready", "ready", "error"]
        assert converse(f"{guarded.ws}/v1/realtime", additional_headers=KEY)[1] == 1013
        first.socket.shutdown(socket.SHUT_RDWR)
        wait_until(lambda: guarded.metric("hmnet_streams", **KEY) == 2)
        assert open_stream("ja-hmnet&effort=careful")[1]["error"]["type"] == "busy"
        assert open_stream("ja-hmnet")[1]["type"] == "ready"


def test_an_idle_stream_is_closed(guarded):
    events, code = converse(f"{guarded.ws}/v1/stream", additional_headers=KEY)
    assert (events[-1]["error"]["type"], code) == ("timeout", 4408)


def open_without_reading(server, extra_header=""):
    """Return a Vosk socket that answers no ping."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=20)
    connection.sendall(
        f"GET /vosk?api_key=first-secret HTTP/1.1\r\nHost: x\r\n{extra_header}Upgrade: websocket\r\n"
        "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode()
    )
    assert b" 101 " in connection.recv(4096)
    return connection


def test_an_idle_vosk_client_is_kept_and_a_dead_one_is_not(guarded):
    with (
        connect(f"{guarded.ws}/vosk?api_key=first-secret", ping_interval=None) as idle,
        open_without_reading(guarded, "Sec-WebSocket-Protocol: ws\r\n") as asterisk,
        open_without_reading(guarded),
    ):
        idle.send(bytes(3200))
        idle.recv(10)
        wait_until(lambda: guarded.metric("hmnet_streams", **KEY) == 3)
        time.sleep(2 * LIMITS["idle_timeout"])
        wait_until(lambda: guarded.metric("hmnet_streams", **KEY) == 2)
        assert not select.select([asterisk], [], [], 0)[0], "a ping would make Asterisk hang up"
        idle.send(EOF)
        assert json.loads(idle.recv(10)) == {"text": ""}


def test_an_upload_whose_client_leaves_stops_being_worked_on(server):
    before = server.metric("hmnet_audio_seconds_total")
    audio = encode(np.zeros(3600 * RATE, np.int16), format="FLAC")
    with begin_upload(server, len(audio), audio):
        wait_until(lambda: server.metric("hmnet_queue") == 1)
    wait_until(lambda: server.metric("hmnet_queue") == 0)
    assert server.metric("hmnet_audio_seconds_total") - before < 1000
