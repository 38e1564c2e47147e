"""A transformer's parts as ONNX operators."""

import numpy as np

from hmnet._util.arrays import Arrays
from hmnet._util.onnx_graph import MICROSOFT, GraphBuilder
from hmnet.whisper.session import Device, Session
from hmnet.whisper.shape import HEAD_SIZE

_SMALLEST_PEAK = np.float32(1e-6)


class Graph(GraphBuilder):
    """Builds one graph for one device. Activations are shaped (positions, width)."""

    def __init__(self, weights: Arrays, device: Device) -> None:
        super().__init__(weights)
        self._device = device
        self.linear_inputs: dict[str, str] = {}  # by the matrix's name, for calibration

    def split(self, x: str, parts: int) -> list[str]:
        return self.node("Split", [x], parts, axis=0)

    def linear(self, name: str, x: str, *, by_row: bool = True) -> str:
        """Multiply by a matrix of floats, or by one that `quantize` has made.

        `by_row` gives each position a scale of its own, which matters where a few are far larger than the rest.
        """
        self.linear_inputs[name] = x
        matrix = self.weights[f"{name}.weight"]
        if f"{name}.smoothing" in self.weights:
            x = self.op("Mul", x, self.weight(f"{name}.smoothing"))
        if matrix.dtype != np.int8 or (self._device == "cpu" and not by_row):
            return super().linear(name, x)
        scale = self.weights[f"{name}.scale"]
        if self._device == "cpu":
            product = self._product_by_row(x, self.constant(matrix), self.constant(scale))
        else:  # only the CPU's back end quantises activations
            product = self.op("MatMul", x, self.constant(matrix * scale))
        return self.op("Add", product, self.weight(f"{name}.bias"))

    def feed_forward(self, layer: str, x: str, *, by_row: bool) -> str:
        inner = self.linear(f"{layer}fc1", self.norm(f"{layer}final_layer_norm", x), by_row=by_row)
        return self.op("Add", x, self.linear(f"{layer}fc2", self.gelu(inner)))

    def to_heads(self, x: str) -> str:
        """From (positions, width) to (heads, positions, HEAD_SIZE)."""
        return self.op("Transpose", self.reshape(x, 0, -1, HEAD_SIZE), perm=[1, 0, 2])

    def from_heads(self, x: str) -> str:
        return self.reshape(self.op("Transpose", x, perm=[1, 0, 2]), 0, -1)

    def attend(self, queries: str, keys: str, values: str, bias: str) -> str:
        """Scaled dot-product attention, by head, with `bias` added to the logits."""
        logits = self.op("FusedMatMul", queries, keys, domain=MICROSOFT, transB=1, alpha=HEAD_SIZE**-0.5)
        return self.op("MatMul", self.op("Softmax", self.op("Add", logits, bias)), values)

    def session(self, outputs: dict[str, str]) -> Session:
        """Return the graph, ready to run. Its results have the keys of `outputs`."""
        return Session(self.serialize(dict.fromkeys(outputs.values())), outputs, self._device)

    def _product_by_row(self, x: str, matrix: str, scale: str) -> str:
        peaks = self.op("ReduceMax", self.op("Abs", x), axes=[1])
        peaks = self.op("Max", peaks, self.constant(_SMALLEST_PEAK))
        product = self.op("DynamicQuantizeMatMul", self.op("Div", x, peaks), matrix, scale, domain=MICROSOFT)
        return self.op("Mul", product, peaks)
