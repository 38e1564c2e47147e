import json
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest

import hmnet
from hmnet.formats import WRITERS, RecordingInfo
from hmnet.model.store import Store
from hmnet_training.corpus.sources import read_source
from hmnet_training.defaults import recipe_for
from hmnet_training.drawing import draw_phone
from hmnet_training.recipe import Recipe
from hmnet_training.run import train
from serving import HMNET, free_port, wait_until
from synthetic import RATE, plain, say

UNSEEN_VOICE = {"speed": 1.1, "half_tone": -3.0}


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


def test_word_final_phones_are_searched_but_never_shown(trained):
    recognizer, speech = hmnet.load("mine", models=trained), say("大阪の天気を教えて", **UNSEEN_VOICE)
    assert "o #" in recognizer.model.card.phones
    assert recognizer.model.scorer.normalised is None  # no speaker is named
    for unit in ("words", "phones"):
        words = recognizer.recognize(speech, sample_rate=RATE, unit=unit).words
        assert "".join(phone.text for word in words for phone in word.phones).endswith("oosakanotengkiooshiete")


def test_a_phones_picture_covers_its_word_final_version(trained):
    model = hmnet.load("mine", models=trained).model
    number, triphones = model.card.phones.index, model.hmnet.triphones.copy()
    triphones[:, number("o #")] = triphones[:, number("k")]  # so little speech gives it no states of its own
    changed = replace(model, hmnet=replace(model.hmnet, triphones=triphones))

    def drawn(model, phone):
        return set(re.findall(r"state (\d+)", draw_phone(model, phone).source))

    assert drawn(changed, "o") == drawn(model, "o") | drawn(model, "k") != drawn(model, "o")


def test_a_second_reading_that_the_model_cannot_say_does_not_stop_alignment(trained):
    recognizer, text = hmnet.load("mine", models=trained), "広島で部屋を予約します"
    assert "b" not in recognizer.model.card.phones  # of 部屋 read as べや
    assert not recognizer.align(say(text), text, sample_rate=RATE).mismatch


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


def test_a_cluster_that_loses_a_worker_gives_the_same_model(corpus, trained, tmp_path):
    distributed = pytest.importorskip("distributed")
    address, dask = f"tcp://127.0.0.1:{free_port()}", [sys.executable, "-m", "dask"]
    worker = [*dask, "worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
    scheduler = [*dask, "scheduler", "--host", address, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        processes = [stack.enter_context(subprocess.Popen(each, cwd=tmp_path)) for each in (scheduler, worker, worker)]
        for process in processes:
            stack.callback(process.kill)
        client = stack.enter_context(distributed.Client(address, timeout=60))
        client.wait_for_workers(2, 60)
        job = stack.enter_context(
            subprocess.Popen(command(corpus, tmp_path, "--scheduler", address), stderr=subprocess.PIPE, text=True)
        )
        next(line for line in job.stderr if line.startswith("first labels"))
        wait_until(lambda: all(client.processing().values()))
        processes[-1].kill()
        log = job.stderr.read()
        assert (job.wait(), len(client.nthreads())) == (0, 1), log
    assert (tmp_path / "mine" / "model.json").read_text() == (trained / "mine" / "model.json").read_text()


def test_a_changed_setting_repeats_only_what_depends_on_it(corpus, trained, tmp_path):
    recipe = recipe_for(corpus / "train.tsv", "other", Store(tmp_path), None, None, None)
    changed = recipe.model_copy(
        update={"gaussian": recipe.gaussian.model_copy(update={"voice_prior": 3}), "tuned": False}
    )
    before = set((trained / "work" / "steps").iterdir())
    train(changed, corpus, trained / "work", tmp_path, jobs=1)
    assert sorted(path.name.split("-")[0] for path in set((trained / "work" / "steps").iterdir()) - before) == [
        "fit_rejection",
        "fit_voice_sets",
    ]


def test_one_check_lists_every_problem_of_every_kind(corpus, tmp_path):
    (tmp_path / "bad.wav").write_text("not audio")
    (tmp_path / "words.dic").write_text("yes j e s\n")
    rows = ["audio\ttext", "none.wav\tyes", "bad.wav\tyes", f"{corpus / '0.wav'}\tyes maybe"]
    (tmp_path / "train.tsv").write_text("\n".join(rows))
    failed = subprocess.run(
        command(tmp_path, tmp_path, "--jobs", "1", "--lexicon", tmp_path / "words.dic"), capture_output=True, text=True
    )
    assert re.search(
        r"(?s)line 2: there is no audio.*line 3: cannot decode.*line 4: no pronunciation for maybe", failed.stderr
    )


def test_a_domains_text_teaches_new_words(trained, tmp_path):
    (tmp_path / "domain.txt").write_text("福島に行きたいです\n福島の天気\n", "utf-8")
    subprocess.run(
        [*HMNET, "lm", tmp_path / "domain.txt", "--base", "mine", "--name", "port", "--models", trained], check=True
    )
    for spoken in ("福島に行きたいです", "福岡までいくらですか"):
        assert plain(hmnet.load("port", models=trained).recognize(say(spoken), sample_rate=RATE).text) == spoken


def test_training_starts_from_the_times_in_textgrids(corpus, gaussian, tmp_path, monkeypatch):
    for utterance in read_source(corpus / "train.tsv")[:-1]:
        grid = WRITERS["textgrid"].write(
            gaussian.align(utterance.audio, utterance.text), RecordingInfo("", gaussian.model.writing)
        )
        Path(shutil.copy(utterance.audio, tmp_path)).with_suffix(".TextGrid").write_text(grid, "utf-8")
    monkeypatch.delattr("hmnet_training.gaussian.first_labels._flat_start")
    recipe = recipe_for(tmp_path, "timed", Store(tmp_path), None, None, None).model_copy(update={"tuned": False})
    recognizer = hmnet.load(train(recipe, tmp_path, tmp_path / ".work", tmp_path, jobs=1))
    assert plain(recognizer.recognize(corpus / "21.wav").text) == "名古屋の天気を教えて"


@pytest.mark.parametrize(("name", "encoder"), [("neural", "openai/whisper-base"), ("scratch", "")])
def test_a_named_recipe_takes_the_users_speech(corpus, tmp_path, name, encoder):
    recipe = recipe_for(corpus / "train.tsv", "mine", Store(tmp_path), "JA-jp", name, None)
    assert (recipe.language, recipe.speech.train, recipe.network.encoder) == ("ja", (corpus / "train.tsv",), encoder)


def test_too_little_speech_is_said_to_be_so(corpus, tmp_path):
    (tmp_path / "train.tsv").write_text("audio\ttext\n" + f"{corpus / '0.wav'}\t東京に行きたいです\n" * 2, "utf-8")
    failed = subprocess.run(command(tmp_path, tmp_path, "--jobs", "1"), capture_output=True, text=True)
    assert (failed.returncode, "too little" in failed.stderr) == (1, True)


def test_a_wrong_recipe_entry_is_named(tmp_path):
    (tmp_path / "r.toml").write_text("gaussian.mixturs = 3")
    with pytest.raises(hmnet.InputError, match=r"gaussian\.mixturs"):
        Recipe.read(tmp_path / "r.toml")


def test_a_model_is_replaced_only_with_force(corpus, trained, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "model.json").write_text("{}")
    again = command(corpus, tmp_path, "--work", trained / "work", "--jobs", "1")
    refused = subprocess.run(again, capture_output=True, text=True)
    assert refused.returncode == 1
    assert "--force" in refused.stderr
    assert (tmp_path / "mine" / "model.json").read_text() == "{}"
    subprocess.run([*again, "--force"], check=True)
    assert (tmp_path / "mine" / "model.json").read_text() == (trained / "mine" / "model.json").read_text()
