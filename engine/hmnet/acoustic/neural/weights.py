"""A network's weights: taken from Whisper, and rounded to small integers."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
from safetensors import safe_open

from hmnet._util.arrays import Arrays, Floats

# Without VNNI, x86 adds two products of a byte and a weight in 16 bits, which weights of 8 bits could overflow.
_LARGEST = 63
_KEPT_AS_FLOATS = ("conv1", "output")  # small, and the most sensitive to rounding
_LAYER_NAMES = {
    "attention_norm": "self_attn_layer_norm",
    "mix": "self_attn.out_proj",
    "expand_norm": "final_layer_norm",
    "expand": "fc1",
    "contract": "fc2",
}


def read_whisper(path: Path, layers: int) -> Arrays:
    """Read the first layers of an encoder under our names. Matrices are shaped (inputs, outputs)."""
    with safe_open(path, "numpy") as file:

        def read(name: str) -> Floats:
            return np.asarray(file.get_tensor(f"model.encoder.{name}"), np.float32).T

        weights: Arrays = {}
        for name in ("conv1", "conv2"):
            kernel = read(f"{name}.weight")
            weights[f"{name}.weight"] = kernel.reshape(-1, kernel.shape[-1])
            weights[f"{name}.bias"] = read(f"{name}.bias")
        for number in range(layers):
            weights |= _read_layer(read, f"layers.{number}")
    return weights


def _read_layer(read: Callable[[str], Floats], layer: str) -> Arrays:
    weights: Arrays = {}
    for ours, theirs in _LAYER_NAMES.items():
        weights[f"{layer}.{ours}.weight"] = read(f"{layer}.{theirs}.weight")
        weights[f"{layer}.{ours}.bias"] = read(f"{layer}.{theirs}.bias")
    projections = [read(f"{layer}.self_attn.{name}_proj.weight").T for name in ("q", "k", "v")]
    weights[f"{layer}.qkv.weight"] = np.vstack(projections).T
    query_bias = read(f"{layer}.self_attn.q_proj.bias")
    key_bias = np.zeros_like(query_bias)  # Whisper has none
    value_bias = read(f"{layer}.self_attn.v_proj.bias")
    weights[f"{layer}.qkv.bias"] = np.concatenate([query_bias, key_bias, value_bias])
    return weights


def fingerprint(weights: Arrays) -> str:
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(np.ascontiguousarray(weights[name].T).data)
    return digest.hexdigest()


def compress(weights: Arrays) -> Arrays:
    """Round the matrices to integers, with one scale for each output, and the rest to half precision."""
    stored: Arrays = {}
    for name, array in weights.items():
        if array.ndim == 2 and not name.startswith(_KEPT_AS_FLOATS):
            scale = np.maximum(np.abs(array).max(axis=0), 1e-12, dtype=np.float32) / np.float32(_LARGEST)
            stored[name] = np.ascontiguousarray(np.rint(array / scale).astype(np.int8))
            stored[name.removesuffix("weight") + "scale"] = scale
        else:
            stored[name] = np.ascontiguousarray(array, np.float16)
    return stored
