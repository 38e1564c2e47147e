import numpy as np
import pytest

from hmnet.whisper.padding import attention_bias, summarize
from hmnet.whisper.quantization import quantize


def attend(queries, keys, values, bias=0):
    weights = np.exp(queries @ keys.transpose(0, 2, 1) / 8 + bias)
    return weights / weights.sum(axis=2, keepdims=True) @ values


@pytest.mark.parametrize("frames", [100, 700, 1500])
def test_a_summary_stands_for_the_positions_that_a_clip_leaves(frames):
    random = np.random.default_rng(0)
    kinds = random.integers(0, 8, 1500)
    keys, values = (random.normal(size=(2, 2, 8, 64))[:, :, kinds] + random.normal(0, 0.01, (2, 2, 1500, 64))).astype(
        "f"
    )
    keys[:, :100], values[:, :100] = random.normal(size=(2, 2, 100, 64))
    reference_queries, queries = random.normal(size=(2, 2, 100, 64)).astype("f")
    summary = summarize(reference_queries, keys, values, speech=100, count=12)
    found = attend(
        queries,
        np.concatenate([keys[:, :frames], summary["padding.keys"]], axis=1),
        np.concatenate([values[:, :frames], summary["padding.values"]], axis=1),
        attention_bias(summary["padding.log_weights"], frames),
    )
    np.testing.assert_allclose(found, attend(queries, keys, values), atol=0.02)


def test_rounded_matrices_keep_their_products_and_cannot_saturate():
    random = np.random.default_rng(0)
    matrix = random.normal(size=(64, 32)).astype("f")
    inputs = (random.normal(size=(50, 64)) * random.uniform(0.5, 4, 64)).astype("f")
    arrays = quantize({"m.weight": matrix}, "m", inputs)
    found = inputs * arrays["m.smoothing"] @ arrays["m.weight"] * arrays["m.scale"]
    assert np.linalg.norm(found - inputs @ matrix) < 0.03 * np.linalg.norm(inputs @ matrix)
    assert 2 * 255 * int(np.abs(arrays["m.weight"]).max()) < 2**15
