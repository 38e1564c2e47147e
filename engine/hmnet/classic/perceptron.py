"""One small network's arithmetic. Training runs the same code on torch's tensors."""

from collections.abc import Mapping
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from hmnet._util.arrays import Floats
from hmnet.classic.perceptron_shape import Net


def logits(net: Net, weights: Mapping[str, Any], frames: Any, memory: dict[int, Any], xp: ModuleType = np) -> Any:
    """Take (..., frames, features) to (..., frames - net.context, outputs). Recurrent layers update `memory`."""
    x = frames[..., slice(*net.columns)]
    for number, layer in enumerate(net.layers):
        x = time_delay(x, weights[f"layer{number}"], layer.span, xp)
        if layer.units == "sigmoid":
            x = xp.tanh(x)  # the sigmoid, centred, which trains much faster
        elif layer.units == "partition":
            by_unit = x.reshape(*x.shape[:-1], layer.partition, -1)
            x = softmax(by_unit, -2, xp).reshape(x.shape)
        else:
            states = []
            for drive in xp.swapaxes(x, 0, -2):
                memory[number] = xp.tanh(drive + memory.get(number, 0 * drive) @ weights[f"loop{number}"])
                states.append(memory[number])
            x = xp.stack(states, -2)
    outputs = time_delay(x, weights["output"], net.output_span, xp)
    return _moving_average(outputs, net.integration)


def posteriors(net: Net, outputs: Floats, phones: int) -> Floats:
    """Take logits to each phone's probability, and average them over neighbouring frames."""
    shares = softmax(outputs, -1) if net.output == "softmax" else sigmoid(outputs)
    if net.output == "pairs":  # a phone wins all its own pairs, loses one to each rival, and draws the rest
        shares = (2 * shares - 1) @ pair_signs(phones).T / phones + 1 / phones
    return np.asarray(_moving_average(shares, 2 * net.neighbours + 1))


@cache
def pair_signs(phones: int) -> Floats:
    """Return, shaped (phones, pairs), 1 for the first phone of each pair and -1 for the second."""
    first, second = np.eye(phones, dtype=np.float32)[np.array(np.triu_indices(phones, 1))]
    return np.asarray(first - second).T


def time_delay(x: Any, weights: Any, span: int, xp: ModuleType = np) -> Any:
    """Apply one affine layer to every run of `span` frames. The last row of `weights` is the bias."""
    return xp.concatenate(_shifts(x, span), -1) @ weights[:-1] + weights[-1]


def sigmoid(x: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * x))


def softmax(x: Any, axis: int, xp: ModuleType = np) -> Any:
    shares = xp.exp(x - xp.amax(x, axis=axis, keepdims=True))
    return shares / shares.sum(axis=axis, keepdims=True)


def _moving_average(x: Any, span: int) -> Any:
    return sum(_shifts(x, span)) / span


def _shifts(x: Any, span: int) -> list[Any]:
    return [x[..., shift : x.shape[-2] - span + 1 + shift, :] for shift in range(span)]
