"""Damaged messages, vanishing clients and crowds, on /v1/realtime and /v1/format. FUZZ_ROUNDS makes it longer."""

import base64
import copy
import json
import os
import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
import soxr
from websockets.sync.client import connect

from hmnet.formats import WRITERS
from serving import Server, wait_until
from synthetic import HOTEL, RATE, THANKS, encode, plain, say, talk

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 300))
PLACES = 4
ODD_VALUES = [
    None, True, 0, -1, 1e-9, 0.5, 7, 1e308, 10**30, float("nan"), float("inf"), "", " ", "\n\n", "\0", "\ud800", "。",
    '"', "../x", "𠮷" * 300, "1" * 300, "und", "en", "ja-hmnet", "audio/pcmu", [], [None], [""], ["\ud800"], {},
    {"type": None},
]  # fmt: skip
COMMIT = {"type": "input_audio_buffer.commit", "event_id": "a"}
CLEAR = {"type": "input_audio_buffer.clear"}
INPUT = {
    "format": {"type": "audio/pcm", "rate": 24000},
    "transcription": {"model": "whisper-1", "language": "ja", "languages": ["ja"], "keywords": ["月見荘"]},
    "turn_detection": {"type": "server_vad", "silence_duration_ms": 300},
}
UPDATE = {"type": "session.update", "event_id": "b", "session": {"type": "transcription", "audio": {"input": INPUT}}}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    limits = {"max_streams": PLACES, "max_uploads": PLACES}
    with Server(tmp_path_factory.mktemp("small"), default_model="ja-hmnet", **limits) as running:
        yield running


@pytest.fixture(autouse=True)
def nothing_fails_or_is_left(small):
    logged = len(small.log.read_text())
    yield
    wait_until(lambda: small.metric("hmnet_streams") == small.metric("hmnet_queue") == 0)
    assert small.metric("hmnet_stream_load") == 0
    assert [line for line in small.log.read_text()[logged:].splitlines() if '"level": "info"' not in line][:3] == []


@pytest.fixture(scope="module")
def result(small):
    audio = encode(talk(HOTEL, THANKS))
    return httpx.post(f"{small.url}/v1/recognize?lattice=true&n_best=2", content=audio, timeout=60).json()


def mutated(message, generator):
    """Return a copy in which one value, at any depth, is odd, missing or doubled."""
    message = copy.deepcopy(message)
    holder = message
    while True:
        key = generator.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key] and generator.random() < 0.85):
            break
        holder = holder[key]
    if generator.random() < 0.8:
        holder[key] = copy.deepcopy(generator.choice(ODD_VALUES))
    elif isinstance(holder, list) and generator.random() < 0.5:
        holder.insert(key, holder[key])
    elif len(holder) > 1:
        del holder[key]
    return message


def append(samples):
    audio = soxr.resample(samples, RATE, 24000).tobytes()
    return {"type": "input_audio_buffer.append", "audio": base64.b64encode(audio).decode()}


def realtime(server):
    return connect(f"{server.ws}/v1/realtime", max_queue=None, open_timeout=60)


def read_until(connection, kind):
    while not (event := json.loads(connection.recv(60)))["type"].endswith(kind):
        pass
    return event


def test_a_damaged_result_is_written_or_refused(small, result):
    generator = random.Random(0)
    statuses = set()
    with httpx.Client(base_url=small.url, timeout=60) as client:
        for _ in range(ROUNDS):
            segments = mutated({"segments": result["segments"]}, generator)
            for segment in result["segments"]:
                segment["speaker"] = generator.choice([None, "1", "a b"])
            damaged = generator.choice([mutated(result, generator), result | segments])
            query = {"format": generator.choice(list(WRITERS)), "line_length": generator.choice([4, 16])}
            response = client.post("/v1/format", params=query, content=json.dumps(damaged))
            statuses.add(response.status_code)
    assert statuses == {200, 400}


def test_a_session_outlasts_damaged_events(small):
    generator = random.Random(0)
    pieces = [append(say(HOTEL)[start : start + 4000]) for start in range(0, 32000, 4000)]
    with realtime(small) as connection:
        connection.send(json.dumps(COMMIT | {"event_id": "\ud800"}))
        for _ in range(ROUNDS):
            event = generator.choice([UPDATE, UPDATE, COMMIT, CLEAR, *generator.sample(pieces, 2)])
            for _ in range(generator.randrange(3)):
                event = mutated(event, generator)
            text = json.dumps(event)
            connection.send(generator.choices([text, text[: len(text) // 2], text.encode()], [20, 1, 1])[0])
        last = copy.deepcopy(UPDATE)
        last["session"]["audio"]["input"]["turn_detection"]["silence_duration_ms"] = 999
        for event in (CLEAR, last, append(talk(THANKS))):
            connection.send(json.dumps(event))
        while '"silence_duration_ms": 999' not in connection.recv(60):
            pass
        assert plain(read_until(connection, "completed")["transcript"]).endswith("ございました")


def test_clients_that_vanish_give_back_their_places(small, result):
    generator = random.Random(0)
    body = json.dumps(result).encode()
    request = f"POST /v1/format?format=srt HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
    events = [UPDATE, append(say(THANKS)[:8000]), COMMIT, CLEAR]
    for _ in range(ROUNDS // 10):
        with socket.create_connection(("127.0.0.1", small.port)) as upload:
            upload.sendall(request[: generator.choice([generator.randrange(len(request)), len(request)])])
        with realtime(small) as connection:
            if json.loads(connection.recv(60))["type"] == "session.created":
                for event in events[: generator.randrange(5)]:
                    connection.send(json.dumps(event))
                connection.socket.shutdown(socket.SHUT_RDWR)


def test_a_crowd_is_refused_and_those_admitted_are_served(small):
    with ExitStack() as stack, ThreadPoolExecutor(5 * PLACES) as pool:
        connections = list(pool.map(lambda _: stack.enter_context(realtime(small)), range(5 * PLACES)))
        firsts = {connection: json.loads(connection.recv(60)) for connection in connections}
        admitted = [connection for connection, first in firsts.items() if first["type"] == "session.created"]
        assert len(admitted) == PLACES
        assert {first["error"]["type"] for first in firsts.values() if "error" in first} == {"busy"}
        for connection in admitted:
            connection.send(json.dumps(append(talk(THANKS))))
            assert plain(read_until(connection, "completed")["transcript"]).endswith("ございました")


def test_long_texts_in_a_short_recording_keep_nobody_waiting(small, result):
    heavy = result | {"segments": [result["segments"][0] | {"text": f"{HOTEL}。" * 600}]}

    def reformat(_):
        return httpx.post(f"{small.url}/v1/format?format=srt", json=heavy, timeout=300).status_code

    with ThreadPoolExecutor(3 * PLACES) as pool, httpx.Client(base_url=small.url, timeout=300) as client:
        started = time.monotonic()
        replies = [pool.submit(reformat, number) for number in range(3 * PLACES)]
        waits = []
        while not all(reply.done() for reply in replies):
            waits.append(client.get("/healthz").elapsed.total_seconds())
            time.sleep(0.05)
        assert {reply.result() for reply in replies} == {200, 503}
        assert max(waits) < (time.monotonic() - started) / PLACES


def test_more_text_than_the_longest_recording_could_hold_is_refused(small, result):
    endless = result | {"segments": [result["segments"][0] | {"text": "あ" * 400_000}]}
    response = httpx.post(f"{small.url}/v1/format", json=endless, timeout=60)
    assert (response.status_code, "360000 characters" in response.text) == (413, True)
