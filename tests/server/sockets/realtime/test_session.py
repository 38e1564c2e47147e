"""The official client against the real server. Every event must be valid by the client's own types."""

import base64

import openai
import pytest
import soxr
from openai.types.realtime import RealtimeServerEvent
from pydantic import TypeAdapter

from synthetic import HOTEL, RATE, THANKS, encode, plain, say, talk

EVENT = TypeAdapter(RealtimeServerEvent)
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


class Session:
    def __init__(self, connection):
        self.connection = connection
        self.buffer = connection.input_audio_buffer

    def until(self, kind):
        """Return the events up to the first whose type ends so."""
        events = []
        while not events or not events[-1].type.endswith(kind):
            events.append(EVENT.validate_json(self.connection._connection.recv(30)))
        return events

    def update(self, **audio_input):
        self.connection.session.update(session={"type": "transcription", "audio": {"input": audio_input}})

    def events_so_far(self):
        """The answer to an empty update marks the end."""
        self.update()
        return self.until("session.updated")[:-1]

    def append(self, data):
        for start in range(0, len(data), 4801):
            self.buffer.append(audio=base64.b64encode(data[start : start + 4801]).decode())

    def speak(self, samples):
        self.append(soxr.resample(samples, RATE, 24000).tobytes())


@pytest.fixture
def session(server):
    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key="unused")
    with client.realtime.connect(model="gpt-4o-transcribe", extra_query={"intent": "transcription"}) as connection:
        assert connection.recv().session.type == "transcription"
        yield Session(connection)


def kinds(events):
    return [event.type.rpartition(".")[2] for event in events]


def of_kind(events, kind):
    return [event for event in events if event.type.endswith(kind)]


def transcripts(events):
    return [plain(event.transcript) for event in of_kind(events, "completed")]


def test_the_server_detects_turns(session):
    session.speak(talk(HOTEL, THANKS))
    events = session.events_so_far()
    one_turn = ["speech_started", "speech_stopped", "committed", "added", "completed", "done"]
    assert [kind for kind in kinds(events) if kind != "delta"] == one_turn * 2
    assert transcripts(events) == [HOTEL, THANKS]
    for completed in of_kind(events, "completed"):
        deltas = [event.delta for event in of_kind(events, "delta") if event.item_id == completed.item_id]
        assert "".join(deltas) == completed.transcript
    assert kinds(events).index("delta") < kinds(events).index("speech_stopped")

    first, second = of_kind(events, "committed")
    assert (first.previous_item_id, second.previous_item_id) == (None, first.item_id)
    second_start = of_kind(events, "speech_started")[1]
    assert second_start.item_id == second.item_id
    assert second_start.audio_start_ms == pytest.approx(len(talk(HOTEL)) / RATE * 1000, abs=500)


def test_a_longer_silence_keeps_the_turn_open_until_a_commit(session):
    session.update(turn_detection={"type": "server_vad", "silence_duration_ms": 5000})
    session.speak(talk(HOTEL))
    assert "speech_stopped" not in kinds(session.until("session.updated") + session.events_so_far())
    session.buffer.commit()
    assert transcripts(session.events_so_far()) == [HOTEL]


def test_without_turn_detection_a_commit_makes_one_item(session):
    session.update(turn_detection=None)
    assert session.until("session.updated")[-1].session.audio.input.turn_detection is None
    session.speak(talk(HOTEL, THANKS))
    assert set(kinds(session.events_so_far())) == {"delta"}
    session.buffer.commit()
    assert transcripts(session.events_so_far()) == [HOTEL + THANKS]

    session.buffer.commit(event_id="again")
    error = session.until("error")[-1].error
    assert (error.code, error.event_id) == ("input_audio_buffer_commit_empty", "again")


@pytest.mark.parametrize("turn_detection", [None, {"type": "server_vad"}])
def test_cleared_audio_is_in_no_transcript(session, turn_detection):
    session.update(turn_detection=turn_detection)
    session.speak(say(HOTEL)[: 2 * RATE])
    session.buffer.clear()
    session.speak(say(THANKS))
    session.buffer.commit()
    events = session.until("cleared") + session.events_so_far()
    assert transcripts(events) == [THANKS]
    assert len(of_kind(events, "speech_started")) == len(of_kind(events, "speech_stopped"))


@pytest.mark.parametrize(("kind", "subtype"), [("audio/pcmu", "ULAW"), ("audio/pcma", "ALAW")])
def test_g711_after_pcm_keeps_the_sessions_clock(session, kind, subtype):
    session.append(bytes(10 * 2 * 24000))
    session.update(format={"type": kind})
    session.until("session.updated")
    session.append(encode(soxr.resample(talk(HOTEL), RATE, 8000), 8000, "RAW", subtype))
    events = session.events_so_far()
    assert transcripts(events) == [HOTEL]
    assert events[0].audio_start_ms == pytest.approx(10_000, abs=500)


def test_keywords_join_the_vocabulary_and_outlast_other_updates(session):
    session.update(transcription={"keywords": ["ぬまりべ", "★"]})
    session.update(transcription={"language": "ja"})
    session.speak(talk("こちらはヌマリベさんです"))
    assert "ぬまりべ" in session.until("completed")[-1].transcript


def test_refused_events_leave_the_session_as_it_was(session):
    session.update(transcription={"language": "ko"}, turn_detection=None)
    session.update(transcription={"model": "none"})
    session.update(format={"type": "audio/pcm", "rate": 16000})
    session.connection.session.update(session={"type": "realtime"})
    session.connection.response.create()
    session.buffer.append(audio="not base64")
    session.connection._connection.send("not JSON")
    session.connection._connection.send(b"\0\0")
    session.speak(talk(THANKS))
    events = session.events_so_far()
    assert kinds(events)[:9] == ["error"] * 8 + ["speech_started"]
    assert transcripts(events) == [THANKS]
