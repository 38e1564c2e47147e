"""Whisper's encoder, on a clip's own frames and a summary of the padding."""

from collections.abc import Iterable

import numpy as np

from hmnet._util.arrays import Arrays, Floats
from hmnet.whisper.features import SILENCE
from hmnet.whisper.graph import Graph
from hmnet.whisper.padding import attention_bias
from hmnet.whisper.session import Device, Session

_HEADS_AT_ONCE = 2  # so that their logits stay in the CPU's cache; every Whisper has an even number


class Stem:
    """The two convolutions and the positions, from features to the first layer's input."""

    def __init__(self, weights: Arrays, device: Device) -> None:
        self._first = _convolution(weights, "conv1", device)
        self._second = _convolution(weights, "conv2", device)
        self._positions = weights["positions"]

    def run(self, mel: Floats) -> Floats:
        """From (2 * frames, bands) to (frames, width)."""
        x = self._first.run({"windows": _windows(mel, stride=1, after=SILENCE)})["x"]
        x = self._second.run({"windows": _windows(x, stride=2, after=0)})["x"]
        return np.asarray(x + self._positions[: len(x)], np.float32)


class Layer:
    """One block of self-attention and feed-forward. With `observed`, it also returns what calibration needs."""

    def __init__(self, weights: Arrays, device: Device, *, observed: bool = False) -> None:
        self._log_weights = weights["padding.log_weights"]
        groups = self._log_weights.shape[1] // _HEADS_AT_ONCE
        graph = Graph(weights, device)
        x = graph.input("x")
        joined = graph.to_heads(graph.linear("self_attn.qkv", graph.norm("self_attn_layer_norm", x), by_row=False))
        parts = graph.split(joined, 3 * groups)
        biases = graph.split(graph.input("bias"), groups)
        padding_keys = np.split(weights["padding.keys"], groups)
        padding_values = np.split(weights["padding.values"], groups)
        heard = []
        for group in range(groups):
            queries, keys, values = parts[group::groups]
            keys = graph.op("Concat", keys, graph.constant(padding_keys[group]), axis=1)
            values = graph.op("Concat", values, graph.constant(padding_values[group]), axis=1)
            heard.append(graph.attend(queries, keys, values, biases[group]))
        mixed = graph.linear("self_attn.out_proj", graph.from_heads(graph.op("Concat", *heard, axis=0)))
        outputs = {"x": graph.feed_forward("", graph.op("Add", x, mixed), by_row=False)}
        if observed:
            outputs |= graph.linear_inputs | {"heads": joined}
        self._session = graph.session(outputs)

    def run(self, x: Floats) -> Arrays:
        return self._session.run({"x": x, "bias": attention_bias(self._log_weights, len(x))})


class Encoder:
    """Takes its layers' weights one after another, so that loading never holds them all twice."""

    def __init__(self, stem: Arrays, layers: Iterable[Arrays], device: Device) -> None:
        self._stem = Stem(stem, device)
        self._layers = [Layer(weights, device) for weights in layers]

    def run(self, mel: Floats) -> Floats:
        """Return the states before the last normalisation, shaped (frames, width)."""
        x = self._stem.run(mel)
        for layer in self._layers:
            x = layer.run(x)["x"]
        return x


def _convolution(weights: Arrays, name: str, device: Device) -> Session:
    graph = Graph(weights, device)
    return graph.session({"x": graph.gelu(graph.linear(name, graph.input("windows")))})


def _windows(x: Floats, stride: int, after: float) -> Floats:
    """Put each frame between its two neighbours, which turns a convolution into a matrix product."""
    padded = np.pad(x, [(1, 1), (0, 0)], constant_values=[(0, after), (0, 0)])
    return np.hstack([padded[:-2:stride], padded[1:-1:stride], padded[2::stride]])
