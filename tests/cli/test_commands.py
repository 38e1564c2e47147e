import json
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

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
        "明日から2泊で部屋を予約したいのですが\n",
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
    assert "2 recordings" in run(*command, shutil.copy(folder / "b.wav", folder / "a.flac"), "--force")[2]


def test_a_folder_or_a_manifest_aligns_in_one_command(folder):
    assert run("align", folder, "--format", "textgrid", "--output-dir", folder / "out")[0] == 0
    assert sorted(path.name for path in (folder / "out").iterdir()) == ["a.TextGrid", "b.TextGrid"]
    assert [json.loads(line)["text"] for line in run("align", folder / "m.tsv")[1].splitlines()] == [
        HOTEL,
        THANKS + "ね",
    ]


def test_a_profile_is_made_and_evaluated(folder):
    assert run("adapt", folder / "m.tsv", "--output", folder / "me.profile")[0] == 0
    summary = json.loads(run("evaluate", folder / "m.tsv", *FAST, "--profile", folder / "me.profile", "--json")[1])
    assert (summary["units"], summary["deletions"], summary["substitutions"]) == (len(HOTEL + THANKS) + 1, 1, 0)
    assert summary["lattice_error_percent"] <= summary["error_percent"]


def test_models_are_listed():
    assert [model["name"] for model in json.loads(run("models", "--json")[1]) if model["default"]] == ["ja-neural"]


def test_an_option_that_cannot_be_honoured_is_an_error(folder):
    assert run("recognize", folder / "a.wav", "--voice", "male") == (
        1,
        "",
        "hmnet: the model ja-neural has no male voice set, only pooled\n",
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
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and so would its child
    with subprocess.Popen([*HMNET, "stream", "--mic", *FAST], stdout=subprocess.PIPE, encoding="utf-8") as process:
        assert process.stdout.readline() == HOTEL + "。\n"
        process.send_signal(signal.SIGINT)
    assert process.returncode == 0
