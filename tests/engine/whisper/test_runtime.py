import numpy as np
import pytest
from safetensors.numpy import load_file

from hmnet.model.card import AttentionDecoding
from hmnet.model.converted import load_whisper
from hmnet.model.pretrained import find_file
from hmnet.whisper import session
from hmnet.whisper.checkpoint import FILES, Checkpoint
from hmnet.whisper.decoder import Decoder
from hmnet.whisper.encoder import Layer
from hmnet.whisper.padding import no_padding
from hmnet.whisper.search import continuation
from hmnet.whisper.tokenizer import Tokenizer
from synthetic import THANKS, plain, say
from tiny_whisper import STAGE


@pytest.fixture(scope="module")
def paths():
    return {name: find_file(STAGE["repository"], name, download=True, wanted_by="tests") for name in FILES}


def tiny(device="cpu"):
    return load_whisper("tests", AttentionDecoding(**STAGE), device, download=True)


@pytest.fixture(scope="module")
def clip():
    return tiny().encode(say(THANKS), "ja")


def plain_layer(published, x):
    """One encoder layer in float64, straight from the published arrays."""
    from math import erf

    def get(name):
        return published[f"model.encoder.layers.1.{name}"].astype(float)

    def linear(name, x):
        return x @ get(f"{name}.weight").T + (0 if "k_proj" in name else get(f"{name}.bias"))

    def norm(name, x):
        standard = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return standard * get(f"{name}.weight") + get(f"{name}.bias")

    normed = norm("self_attn_layer_norm", x)
    heads = []
    for q, k, v in zip(*(np.hsplit(linear(f"self_attn.{n}_proj", normed), 6) for n in "qkv"), strict=True):
        weights = np.exp(q @ k.T / 8)
        heads.append(weights / weights.sum(1, keepdims=True) @ v)
    x = x + linear("self_attn.out_proj", np.hstack(heads))
    inner = linear("fc1", norm("final_layer_norm", x))
    return x + linear("fc2", inner * (1 + np.vectorize(erf)(inner / 2**0.5)) / 2)


def test_an_encoder_layer_matches_the_formulas(paths):
    x = np.random.default_rng(0).normal(size=(20, 384)).astype(np.float32)
    layer = Layer(Checkpoint(paths).encoder_layer(1) | no_padding(6), "cpu")
    expected = plain_layer(load_file(paths["model.safetensors"]), x.astype(float))
    np.testing.assert_allclose(layer.run(x)["x"], expected, atol=1e-3)


def test_tokens_are_whispers(paths):
    tokenizer = Tokenizer(paths["tokenizer.json"])
    assert tokenizer.prompt("ja") == [50258, 50266, 50359, 50363]
    assert tokenizer.encode(" Hello world") == [2425, 1002]
    text = "鬱な日 café\u00ad <|endoftext|> 3.5"
    assert tokenizer.decode(tokenizer.encode(text)) == text
    assert max(tokenizer.encode(text)) < tokenizer.end


def test_a_short_clip_is_written_once(clip):
    assert plain(clip.transcribe(THANKS * 3)) == THANKS


def test_a_draft_saves_steps_and_changes_nothing(clip, monkeypatch):
    steps = []
    step = Decoder.step
    monkeypatch.setattr(Decoder, "step", lambda *arguments: steps.append(1) or step(*arguments))
    unaided = clip.transcribe("")
    unaided_steps = len(steps)
    steps.clear()
    assert clip.transcribe(unaided) == unaided
    assert len(steps) == 1 < unaided_steps
    assert clip.transcribe("今日はありがとうごさいますね") == unaided


def test_variants_score_together_as_they_do_alone(clip):
    variants = ["どうもありがとうございます", "今日もありがとうございました", "", THANKS]
    together = clip.log_odds(THANKS, variants)
    assert together == pytest.approx([clip.log_odds(THANKS, [variant])[0] for variant in variants], abs=0.5)
    assert min(together[:3]) > 1
    assert together[3] == 0


def test_loudness_does_not_matter(clip):
    assert tiny().encode(say(THANKS) / 128, "ja").transcribe(THANKS) == clip.transcribe(THANKS)


def test_the_graphs_for_a_gpu_give_the_same_text_on_the_cpu(monkeypatch):
    monkeypatch.setitem(session._PROVIDERS, "cuda", "CPUExecutionProvider")
    assert plain(tiny("cuda").encode(say(THANKS), "ja").transcribe(THANKS)) == THANKS


@pytest.mark.parametrize(
    ("written", "expected"),
    [([], [1, 2, 3, 4]), ([1, 9], [3, 4]), ([1, 9, 9, 2], [3, 4]), ([1, 2, 3, 4], []), ([9] * 30, [])],
)
def test_the_draft_is_taken_up_again_after_a_mismatch(written, expected):
    assert continuation([1, 2, 3, 4], written) == expected
