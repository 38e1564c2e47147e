import json

import pytest
import soxr
from websockets.sync.client import connect

from serving import converse
from synthetic import HOTEL, RATE, THANKS, WEATHER, encode, plain, say, talk

EOF = '{"eof" : 1}'


def config(**settings):
    return json.dumps({"config": {"sample_rate": 16000.0} | settings})


@pytest.mark.parametrize("path", ["/", "/vosk"])
def test_a_lock_step_telephone_client_gets_one_reply_for_each_frame(server, path):
    data = soxr.resample(talk(HOTEL, THANKS), RATE, 8000).tobytes()
    replies = []
    with connect(server.ws + path, subprotocols=["ws"]) as socket:
        for message in [b"", *(data[start : start + 3201] for start in range(0, len(data), 3201)), EOF]:
            socket.send(message)
            replies.append(socket.recv(10))
        assert list(socket) == []
    finals = [reply for reply in replies[:-1] if '"partial"' not in reply]
    assert [plain(json.loads(reply)["text"]) for reply in finals] == [HOTEL, THANKS]
    assert " の 予約 を " in finals[0]
    assert set(json.loads(finals[0])["result"][0]) == {"conf", "start", "end", "word"}
    assert any("の 予約" in json.loads(reply).get("partial", "") for reply in replies)
    assert json.loads(replies[-1]) == {"text": ""}


@pytest.mark.parametrize("path", ["/vosk/", "/asr", "/asr/", "/asr/ja/"])
def test_the_addresses_that_clients_use(server, path):
    assert converse(server.ws + path, EOF) == ([{"text": ""}], 1000)


def test_a_whole_wav_file_in_one_frame_loses_no_segment(server):
    audio = encode(soxr.resample(talk(HOTEL, THANKS), RATE, 22050), 22050)
    replies, _ = converse(server.ws, audio[:20], audio[20:], EOF.encode())
    assert [plain(reply.get("text", "-")) for reply in replies] == ["-", HOTEL + THANKS, ""]


def test_reset_flushes_and_times_keep_counting(server):
    replies, _ = converse(server.ws, config(), say(HOTEL).tobytes(), '{"reset" : 1}', say(THANKS).tobytes(), EOF)
    assert [plain(reply["text"]) for reply in replies[1::2]] == [HOTEL, THANKS]
    assert replies[3]["result"][0]["start"] > len(say(HOTEL)) / RATE


def test_alternatives_without_words(server):
    (_, reply), _ = converse(
        server.ws, config(model="ja-hmnet", words=0, max_alternatives=3), say(HOTEL).tobytes(), EOF
    )
    assert list(reply) == ["alternatives"]
    assert [set(rival) for rival in reply["alternatives"]] == [{"confidence", "text"}] * 3


@pytest.mark.parametrize(("spoken", "text"), [("東京、大阪、東京", "東京 大阪 東京"), (WEATHER, "[unk]")])
def test_the_words_of_a_phrase_list_recombine(server, spoken, text):
    (_, reply), _ = converse(server.ws, config(phrase_list=["東京 大阪 名古屋", "[unk]"]), say(spoken).tobytes(), EOF)
    assert reply["text"] == text
