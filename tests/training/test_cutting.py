import subprocess

import numpy as np
import pytest

import hmnet
from hmnet.model.store import BUNDLED
from hmnet_training.corpus.pronouncer import Pronouncer
from hmnet_training.corpus.sources import read_source
from hmnet_training.cutting import cut_long
from hmnet_training.jobs import Workspace, workers
from hmnet_training.publishing import Published
from serving import HMNET
from synthetic import RATE, encode, say, talk

WORDS = {
    "sakura": "さくら", "tomato": "トマト", "kimono": "きもの",
    "cika": "しか", "mikan": "みかん", "nasu": "なす", "karate": "からて",
    "soramame": "そらまめ", "tanuki": "たぬき", "komori": "こもり", "mesu": "めす", "tokoro": "ところ",
}  # fmt: skip
SENTENCES = [np.random.default_rng(n).choice(list(WORDS), 4).tolist() for n in range(45)]


def spoken(words):
    return "".join(WORDS[word] for word in words)


@pytest.fixture(scope="module")
def audio():
    return encode(talk(*map(spoken, SENTENCES), pause=0.4))


def test_japanese_is_cut_between_its_sentences_by_the_bundled_model(audio, tmp_path):
    (tmp_path / "talk.wav").write_bytes(audio)
    (tmp_path / "talk.txt").write_text("。\n".join(map(spoken, SENTENCES)), "utf-8")
    with workers(1):
        pieces, dropped = cut_long(
            Workspace(tmp_path / ".w"), read_source(tmp_path), Pronouncer("ja"), Published(BUNDLED / "ja-hmnet", "")
        )
    ends = np.cumsum([len(say(spoken(words))) / RATE + 0.4 for words in SENTENCES])
    assert not dropped
    assert max(piece.end - piece.start for piece in pieces) < 16
    for piece in pieces:
        inside = [
            spoken(words) for words, end in zip(SENTENCES, ends, strict=True) if piece.start < end - 1.1 < piece.end
        ]
        assert piece.text == "".join(inside)


def test_one_long_recording_and_a_rule_file_give_a_recogniser_for_a_new_language(audio, tmp_path):
    (tmp_path / "speech").mkdir()
    (tmp_path / "speech/talk.wav").write_bytes(audio)
    (tmp_path / "speech/talk.txt").write_text(" ".join(word for words in SENTENCES for word in words))
    (tmp_path / "rules.txt").write_text("c -> S / _ i\nu -> u | / s _ #\n")
    subprocess.run(
        [*HMNET, "train", "speech", "--name", "new", "--rules", "rules.txt", "--jobs", "1"], cwd=tmp_path, check=True
    )
    recognizer, words = hmnet.load(tmp_path / "models/new"), ["tanuki", "cika", "tomato", "sakura"]
    assert recognizer.recognize(say(spoken(words)), sample_rate=RATE).text.split() == words
    [word] = recognizer.align(say("しま"), "cima", sample_rate=RATE).words
    assert [phone.text for phone in word.phones] == ["S", "i", "m", "a"]
