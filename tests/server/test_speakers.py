import httpx
import numpy as np

from serving import converse
from synthetic import HOTEL, THANKS, dialogue, encode, plain, say


def recognize(server, audio, **query):
    return httpx.post(f"{server.url}/v1/recognize", params=query, files={"file": audio}, timeout=60)


def test_rttm_finds_the_speakers_unless_their_number_is_given(server):
    audio = encode(dialogue()[0])
    for query, speakers in (({}, ["1", "2", "1"]), ({"speakers": 1}, ["1"])):
        lines = recognize(server, audio, format="rttm", **query).text.splitlines()
        assert [line.split()[7] for line in lines] == speakers


def test_each_channel_of_an_upload_is_a_speaker(server):
    sides = [say(HOTEL), say(THANKS)]
    call = np.stack([np.pad(side, (0, max(map(len, sides)) - len(side))) for side in sides], axis=1)
    segments = recognize(server, encode(call), speakers="channels").json()["segments"]
    assert {segment["speaker"]: plain(segment["text"]) for segment in segments} == {"1": HOTEL, "2": THANKS}


def test_a_socket_gives_a_final_for_each_turn(server):
    events, _ = converse(f"{server.ws}/v1/stream?speakers=auto", dialogue()[0].tobytes(), '{"type": "end"}')
    finals = [event["segment"] for event in events if event["type"] == "final"]
    assert [(final["id"], final["speaker"]) for final in finals] == [(0, "1"), (1, "2"), (2, "1")]
