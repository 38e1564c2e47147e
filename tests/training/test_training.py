import json
import subprocess

import pytest

import hmnet
from hmnet_training.recipe import Recipe
from hmnet_training.run import train
from serving import HMNET
from synthetic import RATE, plain, say

UNSEEN_VOICE = {"speed": 1.1, "half_tone": -3.0}
REPORT = """
name = "report"
language = "ja"
speech.train = ["train.tsv"]
[gaussian]
analysis = { kind = "lpc", sample_rate = 12000, shift = 120, window = 240, size = 17, preemphasis = 0.98 }
topology = { states = 90, least_frames = 20 }
baum_welch_passes = 3
embedded_passes = 1
"""


def command(corpus, folder, *extra):
    return [
        *HMNET,
        "train",
        corpus / "train.tsv",
        "--name",
        "mine",
        "--work",
        folder / "work",
        "--models",
        folder,
        *extra,
    ]


@pytest.fixture(scope="module")
def trained(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    subprocess.run(command(corpus, folder, "--jobs", "2"), check=True)
    return folder


def test_one_command_gives_a_model_that_recognises(trained):
    recognizer = hmnet.load("mine", models=trained)
    assert (
        plain(recognizer.recognize(say("札幌の天気を教えて", **UNSEEN_VOICE), sample_rate=RATE).text)
        == "札幌の天気を教えて"
    )
    assert recognizer.model.card.voices == ("pooled", "male", "female")


def test_what_cannot_be_aligned_is_listed(trained):
    assert "wrong (train.tsv, line 30)" in (trained / "work" / "dropped.txt").read_text("utf-8")


def test_a_killed_job_resumes_to_the_same_model_with_any_number_of_workers(corpus, trained, tmp_path):
    with subprocess.Popen(command(corpus, tmp_path, "--jobs", "1"), stderr=subprocess.PIPE, text=True) as job:
        next(line for line in job.stderr if line.startswith("estimate transform"))
        job.kill()
    assert not (tmp_path / "mine").exists()
    log = subprocess.run(command(corpus, tmp_path, "--jobs", "1"), check=True, capture_output=True, text=True).stderr
    assert "extract features" not in log
    assert "fit voice sets" in log
    assert json.loads((tmp_path / "mine" / "model.json").read_text()) == json.loads(
        (trained / "mine" / "model.json").read_text()
    )


def test_the_reports_own_recipe_works(corpus, tmp_path):
    (tmp_path / "report.toml").write_text(REPORT)
    recognizer = hmnet.load(train(Recipe.read(tmp_path / "report.toml"), corpus, tmp_path / "work", tmp_path, jobs=1))
    assert recognizer.model.front_end.dimension == 34
    assert "o s a k a" in recognizer.recognize(say("大阪に行きたいです"), sample_rate=RATE, unit="phones").text


def test_a_domains_text_teaches_new_words(trained, tmp_path):
    (tmp_path / "domain.txt").write_text("福島に行きたいです\n福島の天気\n", "utf-8")
    subprocess.run(
        [*HMNET, "lm", tmp_path / "domain.txt", "--base", "mine", "--name", "port", "--models", trained], check=True
    )
    for spoken in ("福島に行きたいです", "福岡までいくらですか"):
        assert plain(hmnet.load("port", models=trained).recognize(say(spoken), sample_rate=RATE).text) == spoken


def test_too_little_speech_is_said_to_be_so(corpus, tmp_path):
    (tmp_path / "train.tsv").write_text("audio\ttext\n" + f"{corpus / '0.wav'}\t東京に行きたいです\n" * 2, "utf-8")
    failed = subprocess.run(command(tmp_path, tmp_path, "--jobs", "1"), capture_output=True, text=True)
    assert (failed.returncode, "too little" in failed.stderr) == (1, True)


def test_a_wrong_recipe_entry_is_named(tmp_path):
    (tmp_path / "r.toml").write_text(REPORT + "mixturs = 3")
    with pytest.raises(hmnet.InputError, match=r"gaussian\.mixturs"):
        Recipe.read(tmp_path / "r.toml")
