import json

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from hmnet import InputError
from hmnet_cli.main import app
from synthetic import HOTEL, RATE, THANKS, WEATHER, dialogue, say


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


def test_speakers_are_scored_against_an_rttm_file(tmp_path):
    samples, times = dialogue()
    soundfile.write(tmp_path / "a.wav", samples, RATE)
    manifest = tmp_path / "m.tsv"
    manifest.write_text(f"audio\ttext\na.wav\t{HOTEL}{THANKS}{WEATHER}\n", "utf-8")
    with pytest.raises(InputError, match=r"a\.rttm"):
        evaluate(manifest, "--speakers")

    turns = zip("aba", times, strict=True)
    lines = [f"SPEAKER a 1 {start} {end - start} <NA> <NA> {name} <NA> <NA>\n" for name, (start, end) in turns]
    (tmp_path / "a.rttm").write_text("".join(lines))
    assert evaluate("--speakers", manifest)["speaker_error_percent"] == 0
    assert 10 < evaluate(manifest, "--speakers", 1)["speaker_error_percent"] < 50
    assert "speaker_error_percent" not in evaluate(manifest)
