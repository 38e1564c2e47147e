"""From a stream's events to the Realtime API's, in which each turn of speech is a conversation item."""

import uuid
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from hmnet.results import Final, Partial
from hmnet.text.joining import Passage
from hmnet_server.sockets.connection import JsonObject
from hmnet_server.sockets.later_passes import Endpoint, StreamEvent

_TRANSCRIPTION = "conversation.item.input_audio_transcription"


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def server_event(kind: str, **fields: Any) -> JsonObject:
    return {"type": kind, "event_id": new_id("event"), **fields}


@dataclass
class _Item:
    """One turn: a segment if the server detects turns, and otherwise all the segments up to a commit."""

    id: str = field(default_factory=lambda: new_id("item"))
    previous_id: str | None = None
    finals: Passage = field(default_factory=Passage)  # so far
    sent_text: str = ""  # the deltas so far, joined
    speech_seconds: float = 0
    finals_due: int = 0
    speech_started: bool = False
    cleared: bool = False


class Turns:
    """Keeps track of the items. Each method returns the events to send."""

    def __init__(self) -> None:
        self.detects_turns = True
        self.time_offset = 0.0  # seconds of the session's audio that came before the present stream
        self._open = _Item()
        self._committed = deque[_Item]()  # those that are not yet completed
        self._awaiting_finals = deque[_Item]()  # the item of each segment between its endpoint and its final

    @property
    def open_id(self) -> str:
        return self._open.id

    @property
    def has_uncommitted_speech(self) -> bool:
        return bool(self._open.finals.text or self._open.finals_due)

    def translate(self, event: StreamEvent) -> list[JsonObject]:
        if isinstance(event, Partial):
            return self._partial(event)
        if isinstance(event, Endpoint):
            return self._endpoint(event)
        if isinstance(event, Final):
            return self._final(event)
        return []

    def commit(self) -> list[JsonObject]:
        item = self._open
        self._open = _Item(previous_id=item.id)
        self._committed.append(item)
        committed = server_event("input_audio_buffer.committed", item_id=item.id, previous_item_id=item.previous_id)
        added = _item_event("conversation.item.added", item, transcript=None)
        return [committed, added, *self._completions()]

    def begin_clearing(self) -> None:
        """The open item gets no more text. The stream is flushed next, and then `end_clearing` is called."""
        self._open.cleared = True

    def end_clearing(self) -> list[JsonObject]:
        self._open = _Item(previous_id=self._open.previous_id)
        return [server_event("input_audio_buffer.cleared")]

    def _partial(self, partial: Partial) -> list[JsonObject]:
        events = self._speech_started(partial.start)
        if not self._awaiting_finals:  # clients join deltas in the order of their arrival
            so_far = self._open.finals.followed_by(Passage(partial.stable, partial.language))
            events += _delta(self._open, so_far.text)
        return events

    def _endpoint(self, endpoint: Endpoint) -> list[JsonObject]:
        item = self._open
        item.finals_due += 1
        item.speech_seconds += endpoint.end - endpoint.start
        self._awaiting_finals.append(item)
        events = self._speech_started(endpoint.start)
        if item.speech_started:
            item.speech_started = False
            end = self._milliseconds(endpoint.end)
            events.append(server_event("input_audio_buffer.speech_stopped", item_id=item.id, audio_end_ms=end))
        if self.detects_turns and not item.cleared:
            events += self.commit()
        return events

    def _final(self, final: Final) -> list[JsonObject]:
        item = self._awaiting_finals.popleft()
        item.finals_due -= 1
        item.finals = item.finals.followed_by(Passage.of(final.segment))
        return _delta(item, item.finals.text) + self._completions()

    def _speech_started(self, seconds: float) -> list[JsonObject]:
        item = self._open
        if not self.detects_turns or item.speech_started or item.cleared:
            return []
        item.speech_started = True
        start = self._milliseconds(seconds)
        return [server_event("input_audio_buffer.speech_started", item_id=item.id, audio_start_ms=start)]

    def _completions(self) -> list[JsonObject]:
        events = []
        while self._committed and not self._committed[0].finals_due:
            item = self._committed.popleft()
            usage = {"type": "duration", "seconds": round(item.speech_seconds, 3)}
            events.append(_transcription_event("completed", item, transcript=item.finals.text, usage=usage))
            events.append(_item_event("conversation.item.done", item, transcript=item.finals.text))
        return events

    def _milliseconds(self, stream_seconds: float) -> int:
        return round((self.time_offset + stream_seconds) * 1000)


def _delta(item: _Item, text: str) -> list[JsonObject]:
    """Deltas only append, so they carry only text that will not change."""
    if item.cleared or text == item.sent_text or not text.startswith(item.sent_text):
        return []
    delta = text.removeprefix(item.sent_text)
    item.sent_text = text
    return [_transcription_event("delta", item, delta=delta)]


def _transcription_event(kind: str, item: _Item, **fields: Any) -> JsonObject:
    return server_event(f"{_TRANSCRIPTION}.{kind}", item_id=item.id, content_index=0, **fields)


def _item_event(kind: str, item: _Item, transcript: str | None) -> JsonObject:
    message = {
        "id": item.id,
        "object": "realtime.item",
        "type": "message",
        "role": "user",
        "status": "completed",
        "content": [{"type": "input_audio", "transcript": transcript}],
    }
    return server_event(kind, previous_item_id=item.previous_id, item=message)
