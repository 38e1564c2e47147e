"""One server in several processes."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import psutil
import pytest
from websockets.sync.client import connect

from serving import HMNET, Server, wait_until
from synthetic import HOTEL, RATE, encode, plain, say

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="several processes need Linux")
PLACES = 20  # all fall to one of two processes once in half a million times
SMALL = {"processes": 2, "default_model": "ja-hmnet", "max_streams": PLACES, "stream_share": 100}


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("pair"), processes=2, max_streams=PLACES, stream_share=100) as running:
        wait_until(lambda: running.log.read_text().count('"ready"') == 2, 120)
        yield running


def children(server):
    return psutil.Process(server.process.pid).children()


def held_by(process, sockets):
    peers = {connection.raddr.port for connection in process.net_connections() if connection.raddr}
    return [socket for socket in sockets if socket.local_address[1] in peers]


def open_streams(stack, server, count):
    """Return those that were admitted. All ask at once."""

    def attempt(_):
        socket = stack.enter_context(connect(f"{server.ws}/v1/stream?model=ja-hmnet", open_timeout=60))
        return socket if json.loads(socket.recv(60))["type"] == "ready" else None

    with ThreadPoolExecutor(count) as pool:
        return [socket for socket in pool.map(attempt, range(count)) if socket]


def recognize(server, **fields):
    response = httpx.post(f"{server.url}/v1/recognize", files={"file": encode(say(HOTEL))}, data=fields, timeout=60)
    return plain(response.json()["text"])


def test_every_process_recognises_and_any_reports_the_sum(pair):
    before = pair.metric("hmnet_audio_seconds_total")
    assert {recognize(pair, words="何曜日") for _ in range(8)} == {HOTEL}
    wait_until(lambda: pair.metric("hmnet_queue") == 0)
    for _ in range(8):
        assert pair.metric("hmnet_audio_seconds_total") - before == pytest.approx(8 * len(say(HOTEL)) / RATE)


def test_the_processes_share_the_models_memory(pair):
    for child in children(pair):
        memory = child.memory_full_info()
        assert memory.uss < memory.rss / 2


def test_limits_hold_for_all_together_and_a_killed_process_gives_back_its_places(pair):
    with ExitStack() as stack:
        sockets = open_streams(stack, pair, PLACES + 10)
        assert len(sockets) <= PLACES
        while len(sockets) < PLACES:  # two that ask for the last place together may both be refused
            [another] = open_streams(stack, pair, 1)
            sockets.append(another)
        assert open_streams(stack, pair, 4) == []
        assert {pair.metric("hmnet_streams") for _ in range(8)} == {PLACES}

        victim, survivor = children(pair)
        lost, kept = held_by(victim, sockets), held_by(survivor, sockets)
        assert lost
        assert kept
        victim.kill()
        wait_until(lambda: len(children(pair)) == 2 and victim not in children(pair))
        assert pair.metric("hmnet_streams") == len(kept)
        assert len(open_streams(stack, pair, len(lost))) == len(lost)
        kept[0].send('{"type": "end"}')
        assert json.loads(kept[0].recv(30))["type"] == "done"
    assert "is being replaced" in pair.log.read_text()


def test_a_second_server_cannot_share_the_port(pair):
    command = [*HMNET, "serve", "--processes", "2", "--port", str(pair.port)]
    assert "cannot listen on" in subprocess.run(command, capture_output=True, text=True, timeout=120).stderr


def test_a_signal_drains_every_process(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with Server(tmp_path, **SMALL) as server, ExitStack() as stack:
        sockets = open_streams(stack, server, PLACES)
        speaking = [held_by(child, sockets)[0] for child in children(server)]
        for socket in speaking:
            socket.send(say(HOTEL).tobytes())
            socket.recv(60)
        everyone = children(server)
        assert list(tmp_path.glob("hmnet-metrics-*"))
        server.process.send_signal(signal.SIGTERM)
        for socket in speaking:
            *_, final, done = map(json.loads, socket)
            assert (plain(final["segment"]["text"]), done["type"], socket.close_code) == (HOTEL, "done", 1001)
        assert server.process.wait(30) == 0
    assert not any(child.is_running() for child in everyone)
    assert not list(tmp_path.glob("hmnet-metrics-*"))
    assert "error" not in server.log.read_text()


def test_no_process_outlives_a_killed_supervisor(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with Server(tmp_path, **SMALL) as server:
        orphans = children(server)
    assert len(orphans) == 2
    wait_until(lambda: all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in orphans), 60)


def test_a_model_that_no_process_can_load_stops_the_server(tmp_path):
    variables = {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1", "HMNET_PRELOAD": ","}
    command = [*HMNET, "serve", "--processes", "2", "--port", "0", "--model", "turbo"]
    ended = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 1
    assert "hmnet models pull turbo" in ended.stderr
