"""Second passes on a server with one worker. The test decides how long they take, and their texts end in `!`."""

import base64
import json
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest
import soxr
from websockets.sync.client import connect

from hmnet.model.store import BUNDLED
from serving import Server, converse, wait_until
from synthetic import HOTEL, RATE, THANKS, encode, plain, say, talk

END = '{"type": "end"}'
SLOW_HMNET = [sys.executable, Path(__file__).parents[1] / "slow_hmnet.py"]


def slow_server(folder, **settings):
    shutil.copytree(BUNDLED / "ja-hmnet", folder / "models/slow")
    return Server(folder, SLOW_HMNET, default_model="slow", workers=1, **settings)


@pytest.fixture(scope="module")
def slow(tmp_path_factory):
    with slow_server(tmp_path_factory.mktemp("slow")) as running:
        yield running


@contextmanager
def second_passes_held(server):
    hold = server.models.with_name("hold")
    hold.touch()
    try:
        yield
    finally:
        hold.unlink()


def read_until(connection, condition):
    events = [json.loads(connection.recv(60))]
    while not condition(events[-1]):
        events.append(json.loads(connection.recv(60)))
    return events


def texts(events, kind="final"):
    return [plain(event["segment"]["text"]) for event in events if event["type"] == kind]


def upload(server, model):
    response = httpx.post(f"{server.url}/v1/recognize?model={model}", content=encode(say(THANKS)), timeout=60)
    return plain(response.json()["text"])


def test_second_passes_hold_up_no_partials_and_no_other_work(slow):
    with connect(f"{slow.ws}/v1/stream", max_queue=None) as connection, ThreadPoolExecutor() as pool:
        with second_passes_held(slow):
            slow_upload = pool.submit(upload, slow, "slow")
            connection.send(talk(HOTEL, THANKS).tobytes())
            assert texts(read_until(connection, lambda event: event.get("id") == 1)) == []
            other_stream, _ = converse(f"{slow.ws}/v1/stream?model=ja-hmnet", say(THANKS).tobytes(), END)
            assert texts(other_stream) == [THANKS]
            assert upload(slow, "ja-hmnet") == THANKS
            assert not slow_upload.done()
        assert slow_upload.result() == f"{THANKS}!"
        # The client sends nothing more, and still gets its finals.
        events = read_until(connection, lambda event: event.get("segment", {}).get("id") == 1)
        assert texts(events) == [f"{HOTEL}!", f"{THANKS}!"]


def test_a_revision_has_its_second_pass(slow):
    events, _ = converse(f"{slow.ws}/v1/stream?model=ja-hmnet&revise_with=slow", say(THANKS).tobytes(), END)
    assert texts(events) + texts(events, "revision") == [THANKS, f"{THANKS}!"]


def test_vosk_gets_each_final_in_the_reply_to_its_frame(slow):
    replies, _ = converse(f"{slow.ws}/vosk?sample_rate=16000", talk(HOTEL).tobytes(), '{"eof": 1}')
    assert [plain(reply["text"]) for reply in replies] == [HOTEL, ""]


def test_realtime_reports_turns_at_once_and_transcripts_in_order(slow):
    audio = base64.b64encode(soxr.resample(talk(HOTEL, THANKS), RATE, 24000).tobytes()).decode()
    with connect(f"{slow.ws}/v1/realtime", max_queue=None) as connection:
        with second_passes_held(slow):
            connection.send(json.dumps({"type": "input_audio_buffer.append", "audio": audio}))
            committed = [read_until(connection, lambda event: "committed" in event["type"])[-1] for _ in range(2)]
        completed = [read_until(connection, lambda event: "transcript" in event)[-1] for _ in range(2)]
    assert [plain(event["transcript"]) for event in completed] == [f"{HOTEL}!", f"{THANKS}!"]
    assert [event["item_id"] for event in completed] == [event["item_id"] for event in committed]


def test_admission_counts_the_second_pass_only_where_it_runs(slow):
    def open_stream(**settings):
        connection = stack.enter_context(connect(f"{slow.ws}/v1/stream"))
        connection.send(json.dumps({"type": "start"} | settings))
        return connection, json.loads(connection.recv(60))["type"]

    wait_until(lambda: slow.metric("hmnet_streams") == 0)
    with ExitStack() as stack:
        assert open_stream(model="slow")[1] == "ready"
        assert open_stream(model="ja-hmnet", revise_with="slow")[1] == "ready"
        full, _ = converse(f"{slow.ws}/v1/stream?model=slow", END)
        assert full[-1]["error"]["type"] == "busy"
        with_grammar, answer = open_stream(model="slow", grammar=THANKS)
        assert answer == "ready"
        with_grammar.send('{"type": "configure", "grammar": null}')
        assert json.loads(with_grammar.recv(60))["error"]["type"] == "busy"


def test_a_shutdown_that_cannot_wait_gives_the_first_pass(tmp_path):
    with (
        slow_server(tmp_path, shutdown_timeout=1) as server,
        connect(f"{server.ws}/v1/stream", max_queue=None) as connection,
        second_passes_held(server),
    ):
        connection.send(talk(HOTEL).tobytes() + say(THANKS)[:RATE].tobytes())
        read_until(connection, lambda event: event.get("id") == 1)
        server.process.send_signal(signal.SIGTERM)
        events = list(map(json.loads, connection))
        assert (texts(events)[0], len(texts(events))) == (HOTEL, 2)
        assert (events[-1]["type"], connection.close_code) == ("done", 1001)
