import json

import numpy as np
import soundfile
from typer.testing import CliRunner

from hmnet_cli.main import app
from synthetic import HOTEL, RATE, THANKS, say


def evaluate(*arguments):
    command = ["evaluate", *map(str, arguments), "--model", "ja-hmnet", "--json", "--no-lattice", "--jobs", "1"]
    return json.loads(CliRunner().invoke(app, command, catch_exceptions=False).stdout)


def test_added_words_go_to_one_side_of_a_comparison(tmp_path):
    soundfile.write(tmp_path / "a.wav", say("ツキミソウを予約します"), RATE)
    (tmp_path / "m.tsv").write_text("audio\ttext\na.wav\t槻美荘を予約します\n", "utf-8")
    (tmp_path / "words.txt").write_text("槻美荘,ツキミソウ,5\n", "utf-8")
    summary = evaluate(tmp_path / "m.tsv", "--words", tmp_path / "words.txt", "--against", "ja-hmnet")
    assert summary["error_percent"] < summary["against_error_percent"]


def test_each_row_is_scored_on_its_own_channel(tmp_path):
    sides = [say(HOTEL), say(THANKS)]
    call = np.zeros((max(map(len, sides)), 2), np.int16)
    for channel, samples in enumerate(sides):
        call[: len(samples), channel] = samples
    soundfile.write(tmp_path / "call.wav", call, RATE)
    (tmp_path / "m.tsv").write_text(f"audio\ttext\tchannel\ncall.wav\t{HOTEL}\t0\ncall.wav\t{THANKS}\t1\n", "utf-8")
    assert evaluate(tmp_path / "m.tsv")["error_percent"] < 15
