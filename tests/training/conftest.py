import numpy as np
import pytest

from synthetic import encode, say

PLACES = ["東京", "大阪", "札幌", "福岡", "広島", "名古屋", "静岡"]
WISHES = ["に行きたいです", "の天気を教えて", "までいくらですか", "で部屋を予約します"]


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A minute of speech by two voices, one transcript of which is wrong."""
    folder, rows = tmp_path_factory.mktemp("corpus"), ["audio\ttext\tgender"]
    for number, text in enumerate(place + wish for place in PLACES for wish in WISHES):
        low = number % 3 == 0
        samples = say(text, half_tone=-8.0 * low)
        (folder / f"{number}.wav").write_bytes(
            encode(samples + np.random.default_rng(number).integers(-20, 20, len(samples), np.int16))
        )
        rows.append(f"{number}.wav\t{text}\t{'m' if low else 'f'}")
    (folder / "wrong.wav").write_bytes((folder / "0.wav").read_bytes())
    (folder / "train.tsv").write_text("\n".join([*rows, f"wrong.wav\t{'福岡の天気を教えて' * 4}\tf"]), "utf-8")
    return folder


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    """Shared, so that tests with the same first steps pay for them once."""
    return tmp_path_factory.mktemp("work")
