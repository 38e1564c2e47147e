"""Converting the voice encoder in Resemble AI's package Resemblyzer 0.1.4 (Apache-2.0).

python -m hmnet_training.speakers.network resemblyzer/pretrained.pt
"""

import sys

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

from hmnet._util.arrays import Arrays, Floats
from hmnet.speakers.encoder import NETWORK_FILE
from hmnet.speakers.network import LAYERS, MATRICES

_LARGEST_INTEGER = 127


def convert(checkpoint: Arrays) -> Arrays:
    """The first layer is not quantised, because power has too wide a range."""
    weights: Arrays = {
        "output.weight": _halved(checkpoint["linear.weight"].T),
        "output.bias": checkpoint["linear.bias"],
    }
    for layer in range(LAYERS):
        biases = []
        for matrix_name, source in zip(MATRICES, ("ih", "hh"), strict=True):
            name = f"lstm{layer}.{matrix_name}"
            matrix = _in_onnx_order(checkpoint[f"lstm.weight_{source}_l{layer}"])
            weights |= _quantised(name, matrix) if layer else {name: _halved(matrix)}
            biases.append(_in_onnx_order(checkpoint[f"lstm.bias_{source}_l{layer}"]))
        weights[f"lstm{layer}.bias"] = np.concatenate(biases, axis=1)
    return weights


def _halved(matrix: Floats) -> NDArray[np.float16]:
    return np.ascontiguousarray(matrix, np.float16)


def _quantised(name: str, matrix: Floats) -> Arrays:
    """The quantised operator takes its matrices transposed."""
    scale = np.abs(matrix).max(axis=2) / _LARGEST_INTEGER
    integers = np.round(matrix / scale[..., np.newaxis]).transpose(0, 2, 1)
    return {name: np.ascontiguousarray(integers, np.int8), f"{name}.scale": scale}


def _in_onnx_order(gates: Floats) -> Floats:
    """Reorder PyTorch's gates, and add the axis of directions."""
    input_gate, forget_gate, cell, output_gate = np.split(gates, 4)
    return np.concatenate([input_gate, output_gate, forget_gate, cell])[np.newaxis]


if __name__ == "__main__":
    import torch

    tensors = torch.load(sys.argv[1], map_location="cpu", weights_only=True)["model_state"]
    save_file(convert({name: tensor.numpy() for name, tensor in tensors.items()}), NETWORK_FILE)
