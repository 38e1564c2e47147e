"""The graph of Resemblyzer's voice encoder: three LSTM layers, trained with the GE2E loss (Wan and others, 2018)."""

import numpy as np

from hmnet._util.arrays import Arrays
from hmnet._util.onnx_graph import MICROSOFT, GraphBuilder

INPUT = "mel"  # (frames, 1, bands): power, not its logarithm
LAYERS = 3
MATRICES = ("input", "recurrent")
_WIDTH = 256


def build_graph(weights: Arrays) -> bytes:
    """The outputs are each layer's states, and then the network's own output. All are shaped (frames, 1, width)."""
    graph = GraphBuilder(weights)
    x = graph.input(INPUT)
    states = []
    for layer in range(LAYERS):
        x = graph.reshape(_lstm(graph, f"lstm{layer}", x), -1, 1, _WIDTH)
        states.append(x)
    return graph.serialize([*states, graph.op("Relu", graph.linear("output", x))])


def _lstm(graph: GraphBuilder, name: str, x: str) -> str:
    """Matrices of int8 have a scale for each output."""
    matrices = [f"{name}.{matrix}" for matrix in MATRICES]
    bias = graph.weight(f"{name}.bias")
    if graph.weights[matrices[0]].dtype != np.int8:
        return graph.op("LSTM", x, *map(graph.weight, matrices), bias, hidden_size=_WIDTH)
    integers = [graph.constant(graph.weights[matrix]) for matrix in matrices]
    zero_points = graph.constant(np.zeros((1, 4 * _WIDTH), np.int8))
    scaling = [tensor for matrix in matrices for tensor in (graph.weight(f"{matrix}.scale"), zero_points)]
    left_out = [""] * 4  # lengths, the two initial states and peepholes
    inputs = [x, *integers, bias, *left_out, *scaling]
    return graph.op("DynamicQuantizeLSTM", *inputs, domain=MICROSOFT, hidden_size=_WIDTH)
