"""One chunk of the network as an ONNX graph. It is built on loading, so a model file holds nothing but numbers."""

from typing import Any

import numpy as np

from hmnet._util.arrays import Arrays, Floats
from hmnet.acoustic.neural import onnx_messages as messages
from hmnet.acoustic.neural.shape import HEAD_KERNELS, STRIDE, NetworkShape

_END = np.iinfo(np.int64).max


def build_graph(shape: NetworkShape, weights: Arrays) -> tuple[bytes, dict[str, Floats]]:
    """Return the graph and the first values of its memories. Its outputs are the scores, then those memories.

    Weights that have no head yet give the encoder's tapped layers in place of scores.
    """
    graph = _Builder(weights)
    x = graph.gelu(graph.linear("conv1", graph.unfold("mel", 3)))
    x = graph.op("Add", graph.gelu(graph.linear("conv2", graph.unfold(x, 3, STRIDE))), "positions")
    taps: list[str] = []
    for layer in range(shape.layers):
        name = f"layers.{layer}"
        x = graph.op("Add", x, _attend(graph, name, graph.norm(f"{name}.attention_norm", x), shape))
        inner = graph.gelu(graph.linear(f"{name}.expand", graph.norm(f"{name}.expand_norm", x)))
        x = graph.op("Add", x, graph.linear(f"{name}.contract", inner))
        if layer + 1 in shape.taps:
            taps.append(x)
    if "merge.weight" not in weights:
        return graph.serialize(graph.op("Concat", *taps, axis=1)), graph.memories
    taps = [graph.norm(f"tap_norms.{number}", tap) for number, tap in enumerate(taps)]
    x = graph.gelu(graph.linear("merge", graph.op("Concat", *taps, axis=1)))
    padding = shape.delay if shape.overlap else 0  # so that the guesses reach the newest frame
    x = graph.op("Concat", x, *[graph.slice(x, 0, -1, _END)] * padding, axis=0)
    for number, kernel in enumerate(HEAD_KERNELS):
        silence = np.zeros((kernel - 1, shape.head_width), np.float32)
        recent = graph.remember(x, silence, 0, kernel - 1, shape.overlap + padding)
        x = graph.gelu(graph.linear(f"head.{number}", graph.unfold(recent, kernel)))
    return graph.serialize(graph.linear("output", x)), graph.memories


def _attend(graph: "_Builder", name: str, x: str, shape: NetworkShape) -> str:
    size = shape.width // shape.heads
    joined = graph.op("Reshape", graph.linear(f"{name}.qkv", x), graph.integers(-1, 3 * shape.heads, size))
    joined = graph.op("Transpose", joined, perm=[1, 0, 2])
    queries, keys, values = (graph.slice(joined, 0, n * shape.heads, (n + 1) * shape.heads) for n in range(3))
    nothing = np.zeros((shape.heads, 0, size), np.float32)
    keys, values = (graph.remember(part, nothing, 1, shape.history, shape.overlap) for part in (keys, values))
    affinities = graph.op("FusedMatMul", queries, keys, domain="com.microsoft", transB=1, alpha=size**-0.5)
    heard = graph.op("Transpose", graph.op("MatMul", graph.op("Softmax", affinities), values), perm=[1, 0, 2])
    return graph.linear(f"{name}.mix", graph.op("Reshape", heard, graph.integers(-1, shape.width)))


class _Builder:
    def __init__(self, weights: Arrays) -> None:
        self._weights = weights
        self._model = messages.new_model()
        self._graph = self._model.graph
        self._remembered: list[str] = []
        self.memories: dict[str, Floats] = {}

    def op(self, kind: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        name, described = f"{kind}{len(self._graph.node)}", [messages.attribute(*pair) for pair in attributes.items()]
        self._graph.node.add(op_type=kind, input=inputs, output=[name], domain=domain, attribute=described)
        return name

    def constant(self, array: Any) -> str:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.add(**messages.tensor(name, array))
        return name

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def floats(self, name: str) -> str:
        return self.constant(self._weights[name].astype(np.float32))

    def slice(self, x: str, axis: int, start: int, stop: int, step: int = 1) -> str:
        return self.op("Slice", x, *(self.integers(value) for value in (start, stop, axis, step)))

    def unfold(self, x: str, kernel: int, stride: int = 1) -> str:
        """Put each frame beside its neighbours, which turns a convolution into a matrix product."""
        shifted = (self.slice(x, 0, n, n + 1 - kernel or _END, stride) for n in range(kernel))
        return self.op("Concat", *shifted, axis=1)

    def remember(self, x: str, first: Floats, axis: int, frames: int, unsettled: int) -> str:
        """Put what earlier chunks left before `x`, and leave the last `frames` that are settled for the next."""
        name = f"memory{len(self.memories)}"
        self.memories[name] = first
        joined = self.op("Concat", name, x, axis=axis)
        self._remembered.append(self.slice(joined, axis, -frames - unsettled, -unsettled or _END))
        return joined

    def linear(self, name: str, x: str) -> str:
        matrix, bias = self._weights[f"{name}.weight"], self.floats(f"{name}.bias")
        if matrix.dtype != np.int8:
            return self.op("Add", self.op("MatMul", x, self.floats(f"{name}.weight")), bias)
        inputs = (x, self.constant(matrix), self.floats(f"{name}.scale"), "", bias)
        return self.op("DynamicQuantizeMatMul", *inputs, domain="com.microsoft")

    def norm(self, name: str, x: str) -> str:
        return self.op("LayerNormalization", x, self.floats(f"{name}.weight"), self.floats(f"{name}.bias"))

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain="com.microsoft")

    def serialize(self, scores: str) -> bytes:
        for name in ("mel", "positions", *self.memories):
            self._graph.input.add(**messages.floats(name))
        for name in (scores, *self._remembered):
            self._graph.output.add(**messages.floats(name))
        return bytes(self._model.SerializeToString())
