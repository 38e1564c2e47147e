"""Damaged input must give a result or one of our errors. CI runs this with bounds checks too."""

import json
import random
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import hmnet
from hmnet.audio.opening import read_opening
from hmnet.grammar.shipped import SHIPPED
from hmnet.lm.decoding_network import DecodingNetwork
from hmnet.lm.lexicon import Lexicon, parse_dictionary
from hmnet.model.loading import read_arrays, read_card
from hmnet.model.store import BUNDLED
from hmnet.text.letter_to_sound import Rules
from hmnet_training.corpus.labels import in_own_phones
from hmnet_training.corpus.sources import scan_source
from hmnet_training.lm.arpa import parse_arpa
from hmnet_training.publishing import publish
from hmnet_training.recipe import Recipe
from synthetic import RATE, THANKS, encode, say

ODDITIES = [
    "",
    "\n",
    "\r",
    "\t",
    "\0",
    '"',
    "\\",
    "-1",
    "1e999",
    "nan",
    "9" * 400,
    "<",
    "(",
    "[[",
    "/",
    "|",
    "_",
    "😀",
    "ー",
    "0",
]
DICTIONARY = "はい h a i\nいえ i e\nいえ(2) i i e\n"
ARPA = "\\data\\\n\\1-grams:\n-1 <s> -0.3\n-1 </s>\n-0.5 はい -0.2\n-0.6 いえ\n"
ARPA += "\\2-grams:\n-0.2 <s> はい\n-0.3 はい </s>\n\\end\\\n"
FILES = {
    "m.tsv": "audio\ttext\tstart\tend\na.wav\tはい\t0.1\t0.9\n",
    "a.lab": "0 0.1 sil\n0.1 0.3 ky\n0.3 0.5 o:\n",
    "a.TRS": "100.0 h,a,i 400.0\n400.0 - 500.0\n#\n",
    "a.TextGrid": 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n1\n<exists>\n1\n'
    '"IntervalTier"\n"words"\n0\n1\n1\n0\n1\n"はい"\n',
    "s.ascii": "T JTEXT ENV JMOR WAV TRS X MAB 64db 1995 16 A CUSTOMER\n",
    "wav.scp": "r a.wav\n",
    "segments": "r r 0.1 0.9\n",
}


def mutants(text, count=150):
    generator = random.Random(text)
    for _ in range(count):
        tokens = re.findall(r"\w+|\W", text)
        for _ in range(generator.randint(1, 3)):
            tokens[generator.randrange(len(tokens))] = generator.choice(generator.choice([ODDITIES, tokens]))
        yield "".join(tokens)


def damaged_arrays(arrays, count):
    generator = np.random.default_rng(0)
    for _ in range(count):
        name = generator.choice(sorted(arrays))
        array = arrays[name].copy()
        extremes = [np.nan, np.inf, 6e4, -6e4] if array.dtype.kind == "f" else [0, 1, 3, 127, -1, -128, 2**31 - 1]
        array.flat[generator.integers(array.size, size=2)] = generator.choice(extremes, 2).astype(array.dtype)
        reshaped = [array.ravel()[0, ...], array[:0], array[None], array.astype(np.float32)]
        yield arrays | {name: array if generator.random() < 0.7 else np.array(reshaped[generator.integers(4)])}


def survivors(attempt, inputs):
    """Return the share of the inputs that gave a result."""
    outcomes = []
    for given in inputs:
        outcomes.append(False)
        with suppress(hmnet.HmnetError):
            attempt(given)
            outcomes[-1] = True
    return np.mean(outcomes)


def listen(recognizer, **options):
    return recognizer.recognize(say(THANKS)[:9000], sample_rate=RATE, **options)


def test_grammars_and_word_lists(gaussian):
    assert (
        0
        < survivors(lambda text: listen(gaussian, grammar=text), mutants(SHIPPED["digits"].read_text("utf-8"), 80))
        < 1
    )
    assert 0 < survivors(lambda text: listen(gaussian, words=text), mutants("沼利部,ヌマリベ,2\n東京\n", 80)) < 1


def test_dictionaries_and_arpa_files(gaussian):
    def attempt(pair):
        lexicon = Lexicon.build(parse_dictionary(pair[0], ""), gaussian.model.card.phones)
        vocabulary = DecodingNetwork(lexicon, parse_arpa(pair[1], "", lexicon))
        listen(hmnet.Recognizer(replace(gaussian.model, decoding_networks={"words": vocabulary})))

    pairs = [*((DICTIONARY, text) for text in mutants(ARPA, 80)), *((text, ARPA) for text in mutants(DICTIONARY, 30))]
    assert 0 < survivors(attempt, pairs) < 1


def test_rules_recipes_and_streamed_headers(tmp_path):
    def read_recipe(text):
        (tmp_path / "r.toml").write_text(text, "utf-8")
        Recipe.read(tmp_path / "r.toml")

    recipe = (Path(__file__).parents[2] / "recipes/icsi/mlp.toml").read_text("utf-8")
    headers = (text.encode("latin-1", "replace") for text in mutants(encode(np.zeros(9)).decode("latin-1")))
    assert 0 < survivors(lambda text: Rules(text).pronounce("each"), mutants("<v> = a e\nch -> k | S / <v> _ #\n")) < 1
    assert 0 < survivors(read_recipe, mutants(recipe)) < 1
    assert 0 < survivors(read_opening, headers) < 1


@pytest.mark.parametrize("name", FILES)
def test_corpus_files(tmp_path, name):
    (tmp_path / "a.wav").write_bytes(encode(say(THANKS)))
    for other, text in (
        {"wav.scp": FILES["wav.scp"], "text": "r はい\n"}.items() if name in ("wav.scp", "segments") else ()
    ):
        (tmp_path / other).write_text(text, "utf-8")
    (tmp_path / "T.0010.A.16k").write_bytes(bytes(32000) * (name == "s.ascii"))
    (tmp_path / "T.0010.A.TRS").write_text(FILES["a.TRS"])

    def attempt(text):
        (tmp_path / name).write_text(text, "utf-8")
        utterances, problems = scan_source(tmp_path / name if name.endswith(("tsv", "ascii")) else tmp_path)
        for utterance in utterances:
            in_own_phones(utterance, "ja").samples()
        if problems:
            raise hmnet.InputError

    assert 0 < survivors(attempt, [FILES[name], *mutants(FILES[name])]) < 1


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_profiles(gaussian):
    arrays = safetensors.numpy.load(gaussian.adapt([(say(THANKS), THANKS)], sample_rate=RATE, method="map-vfs"))
    assert (
        0
        < survivors(
            lambda data: listen(gaussian, profile=data), map(safetensors.numpy.save, damaged_arrays(arrays, 60))
        )
        < 1
    )


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_models(tmp_path):
    card = read_card(BUNDLED / "ja-hmnet")
    card = card.model_copy(update={"units": {"phones": card.units["phones"]}})
    parts = {name: read_arrays(BUNDLED / "ja-hmnet", name, card.files[name]) for name in ("acoustic", "phones")}
    changes = ({part: arrays} for part in parts for arrays in damaged_arrays(parts[part], 40))
    assert (
        0
        < survivors(lambda change: listen(hmnet.load(publish(card, parts | change, tmp_path)), unit="phones"), changes)
        < 1
    )

    def with_card(text):
        (folder / "model.json").write_text(text, "utf-8")
        listen(hmnet.load(folder), unit="phones")

    folder = publish(card, parts, tmp_path)
    text = json.dumps(json.loads((folder / "model.json").read_text("utf-8")) | {"sources": [], "description": ""})
    numbers = [found.span() for found in re.finditer(r"(?<=[ \[])-?\d[\d.e-]*", text)]
    cards = (text[:start] + odd + text[stop:] for start, stop in numbers for odd in ("0", "1e30", "1e-30"))
    assert 0 < survivors(with_card, cards) < 1
