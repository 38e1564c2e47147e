import json
import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from media_files import Track, mux
from serving import HMNET
from synthetic import HOTEL, RATE, THANKS, encode, plain, say, talk

FAST = ("--model", "ja-hmnet")


def run(*arguments, input=None):
    done = subprocess.run([*HMNET, *map(str, arguments)], capture_output=True, input=input)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


@pytest.fixture
def folder(tmp_path):
    for name, text in (("a", HOTEL), ("b", THANKS)):
        (tmp_path / f"{name}.wav").write_bytes(encode(say(text)))
        (tmp_path / f"{name}.txt").write_text(text, "utf-8")
    (tmp_path / "m.tsv").write_text(f"audio\ttext\na.wav\t{HOTEL}\nb.wav\t{THANKS}ね\n", "utf-8")
    return tmp_path


def test_the_readmes_sample_is_recognised():
    assert run("recognize", Path(__file__).parents[2] / "samples" / "hotel.wav")[:2] == (
        0,
        "明日から2泊で部屋を予約したいのですが。\n",
    )


def test_every_interface_gives_the_same_text(server, neural, tmp_path):
    (path := tmp_path / "a.wav").write_bytes(encode(talk(HOTEL, THANKS)))
    outputs = [
        run(command, path, *remote)[1]
        for command in ("recognize", "stream")
        for remote in ((), ("--server", server.url))
    ]
    outputs += [run("stream", "-", input=data)[1] for data in (path.read_bytes(), talk(HOTEL, THANKS).tobytes())]
    assert {output.replace("\n", "") for output in outputs} == {neural.recognize(path).text}


def test_a_bad_file_does_not_stop_the_others(folder):
    files = [folder / name for name in ("a.wav", "a.txt", "b.wav")]
    status, output, errors = run("recognize", *files, *FAST, "--format", "json")
    lines = [json.loads(line) for line in output.splitlines()]
    assert [line["audio"] for line in lines] == list(map(str, files))
    assert [plain(line.get("text", "-")) for line in lines] == [HOTEL, "-", THANKS]
    assert (status, f"cannot decode {files[1]}" in errors) == (1, True)


def test_nothing_is_overwritten_unasked(folder):
    (folder / "a.txt").write_text("precious")
    command = ("recognize", folder / "a.wav", *FAST, "--output-dir", folder)
    assert "--force" in run(*command)[2]
    assert (folder / "a.txt").read_text() == "precious"
    assert run(*command, "--force")[0] == 0
    assert (folder / "a.txt").read_text("utf-8") == HOTEL + "。\n"
    assert "2 recordings" in run(*command, folder / "a.wav", "--force")[2]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's full device")
def test_a_full_disk_is_named(folder):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*HMNET, "recognize", folder / "a.wav", *FAST], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"hmnet: cannot write the output: No space left on device\n")


def test_tracks_settings_and_skipped_audio_are_alike_with_a_server(server, tmp_path):
    speech = talk(HOTEL, THANKS, pause=0.1) / 32768
    (path := tmp_path / "a.mkv").write_bytes(mux("matroska", "flac", speech[:RATE], Track({0: speech, 20: speech})))
    command = ("recognize", path, "--track", "1", "--endpoint-silence", "0.2", "--line-length", "8", "--format", "srt")
    status, output, errors = run(*command)
    assert (status, output, errors) == run(*command, "--server", server.url)
    assert "\n00:00:20," in output
    assert "このホテルの\n" in output
    assert "to 20.0 s (the file has no audio here)" in errors


def test_standard_input_may_be_stereo_wav_but_not_compressed():
    stereo = encode(np.outer(say(HOTEL) / 32768, [1, 1]), format="WAVEX")
    assert plain(run("stream", "-", *FAST, input=stereo)[1]) == HOTEL + "\n"
    status, _, errors = run("stream", "-", *FAST, input=encode(say(HOTEL), format="MP3"))
    assert (status, "the audio is MP3" in errors) == (1, True)


@pytest.mark.parametrize(("form", "status"), [("srt", 1), ("json", 0)])
def test_a_text_that_does_not_fit_fails_unless_the_format_says_so(folder, form, status):
    found, output, errors = run("align", folder / "a.wav", "--text", THANKS * 3, "--format", form)
    assert (found, "does not fit" in errors) == (status, True)
    assert ('"mismatch":true' in output) == (form == "json")


def test_subtitles_are_retimed_here_and_on_a_server(server, tmp_path):
    (tmp_path / "a.wav").write_bytes(encode(talk(HOTEL, THANKS)))
    cues = f"1\n00:01:00,000 --> 00:01:02,000\n<i>{HOTEL}</i>\n\n2\n00:01:03,000 --> 00:01:04,000\n{THANKS}\n"
    (tmp_path / "a.srt").write_text(cues, "utf-8")
    command = ("align", tmp_path / "a.wav", "--text-file", tmp_path / "a.srt")
    status, output, _ = run(*command)
    assert re.fullmatch(f"1\n00:00:00,.*\n<i>{HOTEL}</i>\n\n2\n00:00:04,.*\n{THANKS}\n\n", output)
    assert run(*command, "--server", server.url)[:2] == (status, output)


def test_a_folder_or_a_manifest_aligns_in_one_command(folder):
    assert run("align", folder, "--format", "textgrid", "--output-dir", folder / "out")[0] == 0
    assert sorted(path.name for path in (folder / "out").iterdir()) == ["a.TextGrid", "b.TextGrid"]
    assert [json.loads(line)["text"] for line in run("align", folder / "m.tsv")[1].splitlines()] == [
        HOTEL,
        THANKS + "ね",
    ]


def test_a_profile_is_made_and_evaluated(folder):
    assert run("adapt", folder / "m.tsv", "--output", folder / "me.profile")[0] == 0
    assert (folder / "me.profile").stat().st_mode & 0o077 == 0
    summary = json.loads(run("evaluate", folder / "m.tsv", *FAST, "--profile", folder / "me.profile", "--json")[1])
    assert (summary["units"], summary["deletions"], summary["substitutions"]) == (len(HOTEL + THANKS) + 1, 1, 0)
    assert summary["lattice_error_percent"] <= summary["error_percent"]


def test_models_are_listed():
    assert [model["name"] for model in json.loads(run("models", "--json")[1]) if model["default"]] == ["ja-en-neural"]


def test_an_option_that_cannot_be_honoured_is_an_error(folder):
    assert run("recognize", folder / "a.wav", "--voice", "male") == (
        1,
        "",
        "hmnet: the model ja-en-neural has no male voice set, only pooled\n",
    )


def test_the_microphone_is_streamed_until_interrupted(tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text(f"""
import contextlib
PortAudioError = OSError
@contextlib.contextmanager
def RawInputStream(rate, *_, callback, **__):
    assert rate == {RATE}
    callback(open({str(tmp_path / "speech")!r}, "rb").read())
    yield
""")
    (tmp_path / "speech").write_bytes(talk(HOTEL).tobytes())
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and so would its child
    with subprocess.Popen([*HMNET, "stream", "--mic", *FAST], stdout=subprocess.PIPE, encoding="utf-8") as process:
        assert process.stdout.readline() == HOTEL + "。\n"
        process.send_signal(signal.SIGINT)
    assert process.returncode == 0
