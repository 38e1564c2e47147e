"""What a recipe's `words` table can ask for."""

from collections import Counter

import numpy as np
import pytest
from pydantic import ValidationError

import hmnet
from hmnet import InputError
from hmnet.model.loading import read_card
from hmnet.model.store import BUNDLED
from hmnet.text import writing_for
from hmnet.text.japanese.kana import PHONES
from hmnet_training.corpus.pronouncer import Pronouncer
from hmnet_training.jobs import Workspace, workers
from hmnet_training.lm.settings import Words
from hmnet_training.lm.sources import TextReader
from hmnet_training.lm.spelling import spelling_text
from hmnet_training.lm.templates import generate
from hmnet_training.lm.text import BREAK, Text
from hmnet_training.lm.word_classes import members_of
from hmnet_training.recipe import Recipe
from hmnet_training.run import train
from synthetic import RATE, plain, say

JAPANESE = writing_for("ja")
NAMES = """\
word\treading\tkind\tcount
小鳥遊\tタカナシ\tsurname\t1000
四月一日\tワタヌキ\tsurname\t100
花子\tハナコ\tfemale\t
"""
SURNAMES = {"example": "田中", "file": "names.tsv", "kinds": ["surname"]}


def lines_of(text):
    written = "".join("\n" if token == BREAK else text.entries[token].term.text for token in text.tokens)
    return written.splitlines()


def written(folder, lines, run_together=0, usual_spellings=(), **source):
    (folder / "text.txt").write_text("\n".join(lines), "utf-8")
    texts = [{"files": ["text.txt"], **source}]
    words = Words(texts=texts, run_together=run_together, usual_spellings=dict(usual_spellings))
    with workers(1):
        reader = TextReader(Workspace(folder), words, folder, Pronouncer("ja"), sorted(PHONES))
        return lines_of(reader.written(words.texts[0]))


def generated(folder, templates, **tables):
    (folder / "names.tsv").write_text(NAMES, "utf-8")
    words = Words.model_validate({"generated": [{"templates": templates, "count": 500, "weight": 0.1}], **tables})
    classes = {name: members_of(own, folder, {}, JAPANESE) for name, own in words.classes.items()}
    return generate(words.generated[0], words, classes, "ja")


def test_repeated_lines_count_only_on_request(tmp_path):
    lines = ["はい", "そうです", "はい"]
    assert written(tmp_path, lines) == ["はい", "そうです"]
    assert written(tmp_path, lines, repeats=True) == lines


def test_a_larger_share_holds_the_smaller(tmp_path):
    lines = [f"{number}円" for number in range(200)]
    small = written(tmp_path, lines, share=0.2)
    large = written(tmp_path, lines, share=0.6)
    assert set(small) < set(large)
    assert len(large) == pytest.approx(120, abs=25)


def test_sentences_run_together_and_lose_no_word(tmp_path):
    lines = written(tmp_path, ["はい"] * 200, run_together=0.5, repeats=True)
    assert "".join(lines) == "はい" * 200
    assert len(lines) == pytest.approx(100, abs=25)


def test_only_rewritten_lines_are_used(tmp_path):
    lines = written(tmp_path, ["本当だ", "はい"] * 20, repeats=True, rewrites=[["本当", "ほんま"]])
    assert set(lines) == {"ほんまだ"}


def test_a_usual_spelling_replaces_whole_words_only(tmp_path):
    lines = written(tmp_path, ["沢山ある", "金沢山岳会"], usual_spellings={"沢山": "たくさん"})
    assert lines == ["たくさんある", "金沢山岳会"]


def test_members_of_a_class_come_by_their_counts_and_with_their_readings(tmp_path):
    text = generated(tmp_path, ["{surname}{ending}"], slots={"ending": ["は"]}, classes={"surname": SURNAMES})
    counts = Counter(lines_of(text))
    assert counts.keys() == {"小鳥遊は", "四月一日は"}
    assert 2 < counts["小鳥遊は"] / counts["四月一日は"] < 10
    assert {"".join(entry.phones) for entry in text.entries} == {"takanashi", "watanuki", "wa"}


def test_a_range_gives_every_number(tmp_path):
    assert set(lines_of(generated(tmp_path, ["{19-21}円"]))) == {"十九円", "二十円", "二十一円"}


@pytest.mark.parametrize(("template", "message"), [("{other}", "neither a slot nor"), ("{loop}", "contains itself")])
def test_a_faulty_template_is_explained(tmp_path, template, message):
    with pytest.raises(InputError, match=message):
        generated(tmp_path, [template], slots={"loop": ["また{loop}"]})


def test_fixed_weights_must_leave_some_to_fit():
    with pytest.raises(ValidationError, match="less than 1"):
        Words.model_validate({"texts": [{"files": ["a"], "weight": 0.9}], "lessons": True})


def test_the_spelling_text_has_spelled_names_and_fillers():
    text = Text.of([JAPANESE.read("アメリカに行く"), JAPANESE.read("家に帰る")] * 100)
    made = spelling_text([text], JAPANESE.read("カナダ"), JAPANESE)
    kinds = {entry.term.text: entry.term.kind for entry in made.entries}
    assert np.count_nonzero(made.tokens == BREAK) == 100
    assert kinds["ナ"] == "spelling"
    assert "filler" in kinds.values()
    assert not {"アメリカ", "帰る"} & kinds.keys()


def test_a_recipe_gives_new_words_to_a_published_acoustic_model(corpus, tmp_path):
    (tmp_path / "names.tsv").write_text(NAMES, "utf-8")
    words = {
        "acoustics_of": "ja-hmnet",
        "generated": [{"templates": ["{surname}さんの部屋"], "count": 50, "weight": 0.2}],
        "classes": {"surname": SURNAMES},
        "other_readings": {"東京": ["えど"]},
    }
    speech = {"train": [corpus / "train.tsv"]}
    recipe = Recipe.model_validate({"name": "renewed", "language": "ja", "speech": speech, "words": words})
    card = read_card(train(recipe, tmp_path, tmp_path / "work", tmp_path / "models", 1))
    old = read_card(BUNDLED / "ja-hmnet")
    assert card.files | {"words": ""} == old.files | {"words": ""}
    assert card.units["words"].confidence != old.units["words"].confidence
    recognizer = hmnet.load("renewed", models=tmp_path / "models")
    for spoken, text in (("高梨さんの部屋", "小鳥遊さんの部屋"), ("江戸に行きたいです", "東京に行きたいです")):
        assert plain(recognizer.recognize(say(spoken), sample_rate=RATE).text) == text
