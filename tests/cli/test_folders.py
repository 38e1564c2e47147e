"""Folders, with the command run in this process so that the model loads quickly."""

import json
import os
import subprocess
import sys

import pytest
from distributed import LocalCluster
from typer.testing import CliRunner

from hmnet.errors import InputError
from hmnet_cli.finding import find_recordings
from hmnet_cli.main import app
from serving import HMNET
from synthetic import HOTEL, THANKS, WEATHER, encode, plain, say, talk

FAST = ("--model", "ja-hmnet")
TEXTS = {"a/x": HOTEL, "b/深い/x": THANKS, "top.1": WEATHER}


def recognize(*arguments):
    return CliRunner().invoke(app, ["recognize", *FAST, *map(str, arguments)], catch_exceptions=False)


def put(path, data=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return str(path)


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def texts_in(folder):
    return {name: plain((folder / f"{name}.txt").read_text("utf-8").strip()) for name in TEXTS}


@pytest.fixture
def talks(tmp_path):
    for name, text in TEXTS.items():
        put(tmp_path / "talks" / f"{name}.WAV", encode(say(text)))
    put(tmp_path / "talks/notes.txt")
    put(tmp_path / "talks/a/._x.wav")
    return tmp_path / "talks"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_the_tree_is_mirrored_in_several_formats_with_progress(talks, out):
    done = recognize(talks, "--output-dir", out, "--format", "text,srt", "--format", "json")
    assert done.exit_code == 0
    assert files_in(out) == sorted(name + suffix for name in TEXTS for suffix in (".txt", ".srt", ".json"))
    assert texts_in(out) == TEXTS
    assert "2/3 done, about 0:00:" in done.stderr


def test_a_second_run_does_only_what_is_missing_and_failures_are_listed_last(talks, out):
    bad = put(talks / "a/bad.mp3", b"not audio")
    put(out / "a/x.txt", "直した".encode())
    done = recognize(talks, "--output-dir", out, "--format", "text,srt")
    assert done.exit_code == 1
    assert done.stderr.splitlines()[-2].endswith("1 failed:")
    assert bad in done.stderr.splitlines()[-1]
    assert texts_in(out) == TEXTS | {"a/x": "直した"}

    os.remove(bad)
    (out / "top.1.srt").unlink()
    done = recognize(talks, "--output-dir", out, "--format", "text,srt")
    assert done.exit_code == 0
    assert f"1 written to {out}, 2 already there" in done.stderr
    assert WEATHER in (out / "top.1.srt").read_text("utf-8")


def test_the_output_of_an_older_recording_is_neither_trusted_nor_overwritten(talks, out):
    os.utime(put(out / "a/x.txt", b"old"), (0, 0))
    done = recognize(talks, "--output-dir", out)
    assert (done.exit_code, texts_in(out)["a/x"]) == (1, "old")
    assert "older than its recording" in done.stderr
    assert recognize(talks, "--output-dir", out, "--force").exit_code == 0
    assert texts_in(out) == TEXTS


def test_a_killed_run_is_carried_on(tmp_path, out):
    for number in range(12):
        put(tmp_path / f"talks/{number}.wav", encode(talk(HOTEL, THANKS)))
    arguments = [tmp_path / "talks", "--output-dir", out, "--jobs", "1"]
    with subprocess.Popen([*HMNET, "recognize", *FAST, *arguments], stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("1/12"))
        process.kill()
    before = {path: path.stat().st_mtime_ns for path in out.glob("*.txt")}
    assert 0 < len(before) < 12
    assert recognize(*arguments).exit_code == 0
    assert [plain(path.read_text("utf-8")) for path in out.glob("*.txt")] == [HOTEL + THANKS + "\n"] * 12
    assert before == {path: path.stat().st_mtime_ns for path in before}


def test_a_folder_without_an_output_folder_prints_in_order(talks):
    lines = [json.loads(line) for line in recognize(talks, "--format", "json").stdout.splitlines()]
    assert {line["audio"]: plain(line["text"]) for line in lines} == {f"{talks}/{n}.WAV": t for n, t in TEXTS.items()}
    assert [plain(line["text"]) for line in lines] == list(TEXTS.values())


def test_recordings_of_one_name_get_outputs_of_their_own(tmp_path):
    paths = [put(tmp_path / name) for name in ("a/x.wav", "b/x.wav", "b/x.mp3", "b/y.wav")]
    assert [found.name for found in find_recordings(paths)] == ["a/x", "b/x.wav", "b/x.mp3", "y"]
    (tmp_path / "b/loop").symlink_to(tmp_path / "b")
    folders = [str(tmp_path / "a"), str(tmp_path / "b")]
    assert [found.name for found in find_recordings(folders)] == ["a/x", "b/x.mp3", "b/x.wav", "b/y"]


def test_a_folder_with_no_recordings_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no audio or video files"):
        recognize(tmp_path)


def test_two_worker_processes_give_the_same_files(talks, out):
    put(talks / "bad.wav", b"not audio")
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, cluster.get_client() as client:
        done = recognize(talks, "--output-dir", out, "--scheduler", cluster.scheduler_address)
        worked = client.run(lambda: "hmnet.recognizer" in sys.modules)
    assert list(worked.values()) == [True, True]
    assert texts_in(out) == TEXTS
    assert (done.exit_code, "cannot decode" in done.stderr.splitlines()[-1]) == (1, True)
