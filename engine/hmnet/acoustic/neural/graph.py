"""One chunk of the network as an ONNX graph. Activations are shaped (frames, width)."""

import numpy as np

from hmnet._util.arrays import Arrays, Floats
from hmnet._util.onnx_graph import END, MICROSOFT, GraphBuilder
from hmnet.acoustic.neural.shape import HEAD_KERNELS, STRIDE, NetworkShape

_ENCODER_KERNEL = 3  # frames, in each of Whisper's two convolutions


class _StreamingBuilder(GraphBuilder):
    """A graph with caches: inputs that take what the chunk before gave as outputs."""

    def __init__(self, weights: Arrays) -> None:
        super().__init__(weights)
        self.initial_caches: dict[str, Floats] = {}
        self.cache_outputs: list[str] = []

    def convolve(self, name: str, x: str, kernel: int, stride: int = 1) -> str:
        """Put each frame beside its neighbours, which turns a convolution into a matrix product. GELU follows."""
        shifted = []
        for offset in range(kernel):
            dropped_at_end = kernel - 1 - offset
            shifted.append(self.slice(x, 0, offset, -dropped_at_end or END, stride))
        return self.gelu(self.linear(name, self.op("Concat", *shifted, axis=1)))

    def with_cache(self, x: str, initial: Floats, axis: int, frames: int, provisional: int) -> str:
        """Put the cache before `x`. The next chunk's cache is the `frames` that precede the `provisional` ones."""
        name = self.input(f"cache{len(self.initial_caches)}")
        self.initial_caches[name] = initial
        joined = self.op("Concat", name, x, axis=axis)
        self.cache_outputs.append(self.slice(joined, axis, -frames - provisional, -provisional or END))
        return joined


def build_graph(shape: NetworkShape, weights: Arrays) -> tuple[bytes, dict[str, Floats]]:
    """Return the graph and the initial values of its caches. Its outputs are the scores, then those caches.

    Weights that have no head yet give the encoder's tapped layers in place of scores.
    """
    graph = _StreamingBuilder(weights)
    taps = _encoder(graph, shape)
    output = _head(graph, taps, shape) if "merge.weight" in weights else graph.op("Concat", *taps, axis=1)
    return graph.serialize([output, *graph.cache_outputs]), graph.initial_caches


def _encoder(graph: _StreamingBuilder, shape: NetworkShape) -> list[str]:
    """Return the outputs of the tapped layers."""
    x = graph.convolve("conv1", graph.input("mel"), _ENCODER_KERNEL)
    x = graph.convolve("conv2", x, _ENCODER_KERNEL, STRIDE)
    x = graph.op("Add", x, graph.input("positions"))
    taps = []
    for layer in range(shape.layers):
        name = f"layers.{layer}"
        x = graph.op("Add", x, _self_attention(graph, name, graph.norm(f"{name}.attention_norm", x), shape))
        hidden = graph.gelu(graph.linear(f"{name}.expand", graph.norm(f"{name}.expand_norm", x)))
        x = graph.op("Add", x, graph.linear(f"{name}.contract", hidden))
        if layer + 1 in shape.taps:
            taps.append(x)
    return taps


def _self_attention(graph: _StreamingBuilder, name: str, x: str, shape: NetworkShape) -> str:
    heads = shape.heads
    head_size = shape.width // heads
    projected = graph.reshape(graph.linear(f"{name}.qkv", x), -1, 3 * heads, head_size)
    projected = graph.op("Transpose", projected, perm=[1, 0, 2])  # (3 * heads, frames, head_size)
    queries = graph.slice(projected, 0, 0, heads)
    keys = graph.slice(projected, 0, heads, 2 * heads)
    values = graph.slice(projected, 0, 2 * heads, 3 * heads)

    no_frames = np.zeros((heads, 0, head_size), np.float32)
    keys = graph.with_cache(keys, no_frames, 1, shape.history, shape.overlap)
    values = graph.with_cache(values, no_frames, 1, shape.history, shape.overlap)

    logits = graph.op("FusedMatMul", queries, keys, domain=MICROSOFT, transB=1, alpha=head_size**-0.5)
    attended = graph.op("MatMul", graph.op("Softmax", logits), values)
    attended = graph.op("Transpose", attended, perm=[1, 0, 2])
    return graph.linear(f"{name}.mix", graph.reshape(attended, -1, shape.width))


def _head(graph: _StreamingBuilder, taps: list[str], shape: NetworkShape) -> str:
    normalised = [graph.norm(f"tap_norms.{number}", tap) for number, tap in enumerate(taps)]
    x = graph.gelu(graph.linear("merge", graph.op("Concat", *normalised, axis=1)))
    padding = shape.delay if shape.overlap else 0  # so that provisional scores reach the newest frame
    last_frame = graph.slice(x, 0, -1, END)
    x = graph.op("Concat", x, *[last_frame] * padding, axis=0)
    for number, kernel in enumerate(HEAD_KERNELS):
        zeros = np.zeros((kernel - 1, shape.head_width), np.float32)
        x = graph.with_cache(x, zeros, 0, kernel - 1, shape.overlap + padding)
        x = graph.convolve(f"head.{number}", x, kernel)
    return graph.linear("output", x)
