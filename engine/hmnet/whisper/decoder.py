"""Whisper's decoder. One step takes many tokens, since reading the weights costs more than using them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Arrays, Flags, Floats
from hmnet.whisper.graph import Graph
from hmnet.whisper.padding import attention_bias
from hmnet.whisper.session import Device
from hmnet.whisper.shape import HEAD_SIZE


class Step(NamedTuple):
    """What the decoder makes of some tokens."""

    log_probabilities: Floats  # (tokens, vocabulary), of the token after each
    cache: Arrays  # self-attention keys and values of all tokens so far, each (heads, tokens, HEAD_SIZE)
    observations: Arrays


class CrossAttention:
    """Projects the encoder's states to the keys and values that each layer of the decoder attends to."""

    def __init__(self, weights: Arrays, layers: int, device: Device) -> None:
        graph = Graph(weights, device)
        states = graph.norm("encoder_norm", graph.input("states"))
        outputs = {}
        for layer in range(layers):
            projected = graph.to_heads(graph.linear(f"{layer}.encoder_attn.kv", states))
            for name, own in zip(("keys", "values"), graph.split(projected, 2), strict=True):
                padding = graph.weight(f"{layer}.padding.{name}")
                outputs[f"{layer}.cross_{name}"] = graph.op("Concat", own, padding, axis=1)
        self._session = graph.session(outputs)
        self._log_weights = [weights[f"{layer}.padding.log_weights"] for layer in range(layers)]

    def run(self, states: Floats) -> Arrays:
        memory = self._session.run({"states": states})
        for layer, log_weights in enumerate(self._log_weights):
            memory[f"{layer}.cross_bias"] = attention_bias(log_weights, len(states))
        return memory


class Decoder:
    """With `observed`, each step also returns what calibration needs."""

    def __init__(self, weights: Arrays, layers: int, device: Device, *, observed: bool = False) -> None:
        self._embeddings = weights["embeddings"]
        self._positions = weights["positions"].astype(np.float32)
        graph = Graph(weights, device)
        x = graph.input("x")
        mask = graph.input("mask")
        cache: dict[str, str] = {}
        queries = {}
        for layer in range(layers):
            x = _attend_to_tokens(graph, f"{layer}.", x, mask, cache)
            x, queries[f"{layer}.queries"] = _attend_to_audio(graph, f"{layer}.", x)
            x = graph.feed_forward(f"{layer}.", x, by_row=True)
        scores = graph.op("LogSoftmax", graph.linear("output", graph.norm("layer_norm", x)))
        observations = graph.linear_inputs | queries if observed else {}
        self._session = graph.session({"scores": scores} | cache | observations)
        nothing = np.zeros((self._positions.shape[1] // HEAD_SIZE, 0, HEAD_SIZE), np.float32)
        self.empty_cache: Arrays = dict.fromkeys(cache, nothing)

    def step(self, memory: Arrays, cache: Arrays, tokens: Sequence[int], visible: Flags) -> Step:
        """`visible` is (tokens, cached and new tokens): what precedes each token in its own text, and itself."""
        x = self._embeddings[list(tokens)] + self._positions[visible.sum(axis=1) - 1]
        mask = np.where(visible, np.float32(0), np.float32(-np.inf))
        results = self._session.run({"x": x, "mask": mask} | memory | cache)
        scores = results.pop("scores")
        return Step(scores, {name: results.pop(name) for name in cache}, results)


def _attend_to_tokens(graph: Graph, layer: str, x: str, mask: str, cache: dict[str, str]) -> str:
    joined = graph.linear(f"{layer}self_attn.qkv", graph.norm(f"{layer}self_attn_layer_norm", x))
    queries, keys, values = graph.split(graph.to_heads(joined), 3)
    for name, new in ((f"{layer}keys", keys), (f"{layer}values", values)):
        cache[name] = graph.op("Concat", graph.input(name), new, axis=1)
    heard = graph.attend(queries, cache[f"{layer}keys"], cache[f"{layer}values"], mask)
    return graph.op("Add", x, graph.linear(f"{layer}self_attn.out_proj", graph.from_heads(heard)))


def _attend_to_audio(graph: Graph, layer: str, x: str) -> tuple[str, str]:
    """Return the new activations, and the queries."""
    normed = graph.norm(f"{layer}encoder_attn_layer_norm", x)
    queries = graph.to_heads(graph.linear(f"{layer}encoder_attn.q_proj", normed))
    memory = [graph.input(f"{layer}cross_{name}") for name in ("keys", "values", "bias")]
    heard = graph.from_heads(graph.attend(queries, *memory))
    return graph.op("Add", x, graph.linear(f"{layer}encoder_attn.out_proj", heard)), queries
