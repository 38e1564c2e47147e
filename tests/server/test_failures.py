"""Being stopped, a full disk, a damaged model, and clients that do not read."""

import base64
import json
import resource
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import httpx
import numpy as np
import pytest
import soxr
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from hmnet.model.store import BUNDLED
from serving import HMNET, Server, free_port, wait_until
from synthetic import HOTEL, RATE, encode, plain, say, talk

QUICK = {"default_model": "ja-hmnet", "preload": "ja-hmnet"}


def test_on_sigterm_a_stream_finishes_its_segment(tmp_path):
    data = say(HOTEL).tobytes() + bytes(4 * RATE)
    with Server(tmp_path, **QUICK) as server, connect(f"{server.ws}/v1/stream", max_queue=None) as connection:
        connection.send(data[:50_000])
        assert [json.loads(connection.recv(10))["type"] for _ in range(2)] == ["ready", "partial"]
        server.process.send_signal(signal.SIGTERM)
        wait_until(lambda: httpx.get(f"{server.url}/readyz").status_code == 503)
        connection.send(data[50_000:60_000])
        assert httpx.post(f"{server.url}/v1/recognize", content=b"x").status_code == 503
        connection.send(data[60_000:])
        *_, final, done = map(json.loads, connection)
        assert (plain(final["segment"]["text"]), done["type"], connection.close_code) == (HOTEL, "done", 1001)
        server.process.wait(10)


def test_on_sigterm_speech_that_never_pauses_gets_its_last_result(tmp_path):
    speech = np.tile(say(HOTEL)[4000:-4000], 20).tobytes()
    frames = (speech[start : start + 3200] for start in range(0, len(speech), 3200))
    with Server(tmp_path, shutdown_timeout=3, **QUICK) as server, ExitStack() as stack:
        paths = ["/v1/stream", "/vosk?sample_rate=16000", "/v1/realtime"]
        native, vosk, realtime = (stack.enter_context(connect(server.ws + path, max_queue=None)) for path in paths)
        for number, frame in enumerate(frames):
            faster = soxr.resample(np.frombuffer(frame, np.int16), RATE, 24000).tobytes()
            append = {"type": "input_audio_buffer.append", "audio": base64.b64encode(faster).decode()}
            for connection, message in ((native, frame), (vosk, frame), (realtime, json.dumps(append))):
                with suppress(ConnectionClosed):
                    connection.send(message)
            if number == 30:
                server.process.send_signal(signal.SIGTERM)
            if number == 35:
                with pytest.raises(InvalidStatus, match="503"):
                    connect(f"{server.ws}/v1/stream")
            if server.process.poll() is not None:
                break
            time.sleep(0.1)

        *_, final, done = map(json.loads, native)
        assert "予約" in final["segment"]["text"]
        assert 3.5 < done["duration"] < 10
        assert "予約" in json.loads(list(vosk)[-1])["text"]
        assert "予約" in json.loads(list(realtime)[-2])["transcript"]
        assert [connection.close_code for connection in (native, vosk, realtime)] == [1001] * 3


def test_a_damaged_default_model_stops_the_server(tmp_path):
    folder = shutil.copytree(BUNDLED / "ja-hmnet", tmp_path / "mine")
    next(folder.glob("acoustic-*")).write_bytes(b"cut off")
    arguments = ["serve", "--model", "mine", "--models", tmp_path, "--port", str(free_port())]
    finished = subprocess.run([*HMNET, *arguments], capture_output=True, text=True, timeout=120)
    assert finished.returncode != 0
    assert "mine is damaged" in finished.stderr
    assert "Traceback" not in finished.stderr


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("impatient"), idle_timeout=1, **QUICK) as running:
        yield running


def test_a_client_that_never_reads_loses_its_slot(impatient):
    audio = encode(talk(*[HOTEL] * 30))
    query = "format=ndjson&lattice=true&unit=phones&effort=careful"
    with socket.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)  # keeps the server's buffer small too
        connection.connect(("127.0.0.1", impatient.port))
        head = f"POST /v1/recognize?{query} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(audio)}\r\n\r\n"
        connection.sendall(head.encode() + audio)
        wait_until(lambda: '"status": 499' in impatient.log.read_text(), 200)
        assert impatient.metric("hmnet_queue") == 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_full_disk_is_named_and_small_uploads_go_on(impatient):
    def post(**request):
        return httpx.post(f"{impatient.url}/v1/recognize", timeout=60, **request)

    large = encode(np.zeros(60 * RATE, np.int16))
    before = resource.prlimit(impatient.process.pid, resource.RLIMIT_FSIZE, (1_200_000, resource.RLIM_INFINITY))
    try:
        for response in (post(content=large), post(files={"file": large})):
            assert response.status_code == 503
            assert "cannot write a temporary file" in response.json()["error"]["message"]
        assert plain(post(content=encode(say(HOTEL))).json()["text"]) == HOTEL
        assert impatient.metric("hmnet_queue") == 0
    finally:
        resource.prlimit(impatient.process.pid, resource.RLIMIT_FSIZE, before)
