"""A network's weights: taken from Whisper, corrected by low-rank updates, and stored as small integers."""

import hashlib
from pathlib import Path

import numpy as np
from safetensors import safe_open

from hmnet.arrays import Arrays, Floats

# Without VNNI, x86 adds two products of a byte and a weight in 16 bits, which weights of 8 bits could overflow.
_LARGEST = 63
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
            weights |= {f"{name}.weight": kernel.reshape(-1, kernel.shape[-1]), f"{name}.bias": read(f"{name}.bias")}
        for layer in (f"layers.{number}" for number in range(layers)):
            for part in ("weight", "bias"):
                weights |= {f"{layer}.{ours}.{part}": read(f"{layer}.{name}.{part}") for ours, name in _LAYER_NAMES.items()}
            weights[f"{layer}.qkv.weight"] = np.vstack([read(f"{layer}.self_attn.{n}_proj.weight").T for n in "qkv"]).T
            query_bias, value_bias = (read(f"{layer}.self_attn.{n}_proj.bias") for n in "qv")
            weights[f"{layer}.qkv.bias"] = np.concatenate([query_bias, np.zeros_like(query_bias), value_bias])
    return weights


def fingerprint(weights: Arrays) -> str:
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(np.ascontiguousarray(weights[name].T))
    return digest.hexdigest()


def quantize(name: str, matrix: Floats) -> Arrays:
    """Round a matrix to integers, with one scale for each output."""
    scale = np.maximum(np.abs(matrix).max(axis=0), np.float32(1e-12)) / np.float32(_LARGEST)
    return {f"{name}.weight": np.ascontiguousarray(np.rint(matrix / scale).astype(np.int8)), f"{name}.scale": scale}


def dequantize(weights: Arrays, name: str) -> Floats:
    return np.asarray(weights[f"{name}.weight"] * weights.get(f"{name}.scale", np.float32(1)), np.float32)


def apply_updates(weights: Arrays, pretrained: Arrays) -> Arrays:
    """Turn every pair of factors, `down` and `up`, into the pretrained matrix plus their product."""
    whole = dict(weights)
    for name in (key.removesuffix(".down.weight") for key in weights if key.endswith(".down.weight")):
        update = dequantize(weights, f"{name}.up").T @ dequantize(weights, f"{name}.down").T
        whole |= quantize(name, pretrained[f"{name}.weight"] + update.T)
    return whole
