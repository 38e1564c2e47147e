import json

import pytest
import soxr
from websockets.sync.client import connect

from serving import converse
from synthetic import HOTEL, RATE, THANKS, encode, plain, say, talk

END = '{"type": "end"}'


def texts(events, kind="final"):
    return [event["segment"]["text"] for event in events if event["type"] == kind]


@pytest.mark.parametrize("size", [333, 3200, 10**7])
def test_any_frame_size_gives_what_python_does(server, recognizer, size):
    data = talk(HOTEL, THANKS).tobytes()
    frames = [data[start : start + size] for start in range(0, len(data), size)]
    events, code = converse(f"{server.ws}/v1/stream?model={recognizer.name}", *frames, END)
    assert "".join(texts(events)) == recognizer.recognize(talk(HOTEL, THANKS), sample_rate=RATE).text
    assert (events[0]["type"], events[1]["type"], events[-1]["type"], code) == ("ready", "partial", "done", 1000)
    assert events[-1]["duration"] == pytest.approx(len(data) / 2 / RATE, abs=1e-3)


def test_a_telephone_stream_starts_with_a_message(server):
    mulaw = encode(soxr.resample(say(HOTEL), RATE, 8000), 8000, "RAW", "ULAW")
    events, _ = converse(
        f"{server.ws}/v1/stream", '{"type": "start", "sample_rate": 8000, "encoding": "mulaw"}', mulaw, END
    )
    assert plain(*texts(events)) == HOTEL


def test_ready_comes_unasked_and_a_late_start_still_counts(server):
    with connect(f"{server.ws}/v1/stream") as socket:
        assert json.loads(socket.recv(5))["type"] == "ready"
        for message in ('{"type": "start", "unit": "phones"}', say(THANKS).tobytes(), END):
            socket.send(message)
        assert "a r i g a t o o" in texts(list(map(json.loads, socket)))[0]


def test_flush_and_configure(server):
    configure = json.dumps({"type": "configure", "grammar": [f"「{THANKS}」"]})
    events, _ = converse(
        f"{server.ws}/v1/stream", say(HOTEL).tobytes(), '{"type": "flush"}', configure, say(THANKS).tobytes(), END
    )
    assert texts(events) == [f"{HOTEL}。", f"「{THANKS}」"]


def test_revisions_follow_their_finals_and_precede_done(server):
    events, _ = converse(
        f"{server.ws}/v1/stream?model=ja-hmnet&revise_with=ja-neural", talk(HOTEL, THANKS).tobytes(), END
    )
    order = [(event["type"], event["segment"]["id"]) for event in events if "segment" in event]
    assert list(map(plain, texts(events, "revision"))) == [HOTEL, THANKS]
    assert all(order.index(("final", number)) < order.index(("revision", number)) for number in (0, 1))
    assert events[-1]["type"] == "done"


@pytest.mark.parametrize(
    ("query", "message", "kind", "code"),
    [
        ("model=none", END, "unknown_model", 4404),
        ("sample_rate=1", END, "invalid_request", 4400),
        ("colour=red", END, "invalid_request", 4400),
        ("api_key=secret", END, "invalid_request", 4400),
        ("", "hello", "invalid_request", 4400),
        ("", "[" * 100_000, "invalid_request", 4400),
        ("", '{"type": "configure", "model": "ja-hmnet"}', "invalid_request", 4400),
        ("encoding=float32", b"\xff" * 64000, "invalid_request", 4400),
        ("no_input_timeout=1", bytes(4 * RATE), "no_input", 4408),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_error_event_precedes_its_close_code(server, query, message, kind, code):
    events, closed_with = converse(f"{server.ws}/v1/stream?{query}", message)
    assert (events[-1]["type"], events[-1]["error"]["type"], closed_with) == ("error", kind, code)
