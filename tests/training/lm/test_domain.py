import pytest

import hmnet
from hmnet.model.store import BUNDLED, file_name
from hmnet.text import writing_for
from hmnet.text.terms import Entry, Term
from hmnet_training.lm import domain
from hmnet_training.lm.domain import publish_domain_model
from hmnet_training.lm.listed_words import read_with_words
from hmnet_training.lm.text import BREAK
from synthetic import RATE, plain, say


def listed(word, reading):
    return Entry(Term(word, reading), writing_for("ja").pronounce(reading)[0])


def test_listed_words_stay_whole_where_they_span_whole_terms():
    words = [listed("第3工場", "サンコウバ"), listed("京都", "ミヤコ")]
    text = read_with_words(["第3工場へ", "東京都へ"], words, "ja")
    terms = ["/" if token == BREAK else text.entries[token].term for token in text.tokens]
    assert terms[0] == words[0].term
    assert terms.count(words[1].term) == 1  # its own sentence, and not inside 東京都


def test_a_domain_model_keeps_the_readings_of_listed_words(tmp_path):
    (tmp_path / "domain.txt").write_text("月見里旅館に泊まります\n月見里旅館の予約\n", "utf-8")
    words = "月見里旅館,ヤマナシリョカン\n一尺八寸山,ミオウヤマ\n"
    publish_domain_model(tmp_path / "domain.txt", BUNDLED / "ja-hmnet", "inn", 0.5, words, tmp_path, 1)
    recognizer = hmnet.load("inn", models=tmp_path)
    assert plain(recognizer.recognize(say("山梨旅館に泊まります"), sample_rate=RATE).text) == "月見里旅館に泊まります"
    model = recognizer.model
    unused = model.decoding_networks["words"].lexicon.lookup("一尺八寸山", model.card.phones)
    assert {entry.term.reading for entry in unused} == {"ミオウヤマ"}


def test_a_name_that_is_taken_during_the_work_is_not_replaced(tmp_path, monkeypatch):
    rival = tmp_path / "inn" / "model.json"

    def publish_rival(network, *_):
        rival.parent.mkdir()
        rival.write_text("the rival's card")
        return network

    monkeypatch.setattr(domain, "mix_domain", publish_rival)
    (tmp_path / "domain.txt").write_text("旅館の予約\n", "utf-8")
    with pytest.raises(hmnet.InputError, match="--force"):
        publish_domain_model(tmp_path / "domain.txt", BUNDLED / "ja-hmnet", "inn", 0.5, None, tmp_path, 1)
    assert rival.read_text() == "the rival's card"


def test_a_domain_model_holds_the_files_of_its_other_language_too(tmp_path):
    (tmp_path / "text.txt").write_text("部屋を予約します\n", "utf-8")
    folder = publish_domain_model(tmp_path / "text.txt", BUNDLED / "ja-en-neural", "mine", 0.5, None, tmp_path, 1)
    card = hmnet.load(folder).model.card
    assert card.languages == ["ja", "en"]
    needed = {file_name(*file) for each in (card, *card.other_languages) for file in each.files.items()}
    assert {path.name for path in folder.glob("*.safetensors")} == needed
