import asyncio
import subprocess
import sys
from pathlib import Path

import pytest

import hmnet
from hmnet import Done, Final, InputError, UnknownModelError
from hmnet_client import AsyncClient, Client, ServerError
from serving import free_port
from synthetic import HOTEL, RATE, THANKS, say, talk


def test_the_client_returns_what_the_engine_does(server, gaussian, hotel_wav):
    profile = gaussian.adapt([(hotel_wav, HOTEL)])
    with Client(server.url, model="ja-hmnet") as client:
        for engine_call in (
            lambda engine: engine.recognize(hotel_wav, n_best=2, words=["沼利部\tヌマリベ"], profile=profile),
            lambda engine: engine.recognize(say(THANKS) / 32768, sample_rate=RATE, unit="phones"),
            lambda engine: engine.align(hotel_wav.read_bytes(), HOTEL, phone_labels="ipa"),
            lambda engine: (stream := engine.stream(RATE, profile=profile)).feed(talk(HOTEL)) + stream.finish(),
        ):
            assert engine_call(client) == engine_call(gaussian)
        assert "ja-large" in [summary.name for summary in client.models()]


def test_the_asynchronous_client(server, hotel_wav):
    async def use():
        async with AsyncClient(server.url) as client, client.stream(RATE) as stream:
            await stream.feed(say(HOTEL))
            await stream.finish()
            return await client.recognize(hotel_wav), [event async for event in stream]

    result, events = asyncio.run(use())
    assert result == hmnet.load().recognize(hotel_wav)
    assert events[-2:] == [Final(result.segments[0]), Done(result.duration)]


def test_errors_keep_their_types(server):
    with pytest.raises(InputError, match="cannot decode"):
        Client(server.url).recognize(b"noise")
    with pytest.raises(UnknownModelError):
        Client(server.url).stream(model="none")
    with pytest.raises(ServerError, match="cannot talk"):
        Client(f"127.0.0.1:{free_port()}").models()


def test_a_files_name_is_not_taken_for_a_grammar(server, gaussian, hotel_wav, tmp_path):
    grammar = tmp_path / "order.txt"
    grammar.write_text(HOTEL, "utf-8")
    for engine in (gaussian, Client(server.url)):
        with pytest.raises(InputError, match="pass Path"):
            engine.recognize(hotel_wav, grammar=str(grammar))
        with pytest.raises(InputError, match="pass Path"):
            engine.stream(words=str(grammar))
        assert engine.recognize(hotel_wav, grammar=grammar).text == HOTEL


def test_the_client_does_not_load_numba():
    code = "import sys, hmnet_client; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_the_translation_example_starts_before_the_sentence_ends(server):
    root = Path(__file__).parents[2]
    command = [sys.executable, root / "examples" / "translate_live.py", root / "samples" / "hotel.wav", server.url]
    lines = subprocess.check_output(command, encoding="utf-8").splitlines()
    assert lines[0].startswith("ja to en, so far: 明日")
    assert lines[-1] == "ja to en, whole:  明日から2泊で部屋を予約したいのですが。"
