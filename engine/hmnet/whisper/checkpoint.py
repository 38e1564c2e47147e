"""Reading a Whisper as Hugging Face publishes it, one part at a time. Matrices come out shaped (inputs, outputs)."""

import json
from pathlib import Path

import numpy as np
from safetensors import safe_open

from hmnet._util.arrays import Arrays, Floats
from hmnet.whisper.shape import Shape
from hmnet.whisper.tokenizer import TOKENIZER_FILE

WEIGHTS_FILE = "model.safetensors"
CONFIG_FILE = "config.json"
_GENERATION_FILE = "generation_config.json"
FILES = (CONFIG_FILE, _GENERATION_FILE, TOKENIZER_FILE, WEIGHTS_FILE)
_SUPPRESSED = -1e4  # added to the logit of a token that is never written


class Checkpoint:
    """The published files, given the path of each of the `FILES`."""

    def __init__(self, paths: dict[str, Path]) -> None:
        self.paths = paths
        self.shape = Shape.model_validate_json(paths[CONFIG_FILE].read_bytes())

    def stem(self) -> Arrays:
        weights: Arrays = {"positions": self._read("encoder.embed_positions.weight").astype(np.float16)}
        for name in ("conv1", "conv2"):
            kernel = self._read(f"encoder.{name}.weight").T
            weights[f"{name}.weight"] = kernel.reshape(-1, self.shape.width)
            weights[f"{name}.bias"] = self._read(f"encoder.{name}.bias")
        return weights

    def encoder_layer(self, number: int) -> Arrays:
        return self._block(f"encoder.layers.{number}")

    def decoder(self) -> Arrays:
        """The output covers the text's tokens and the one that ends it; all later ones are Whisper's commands."""
        generation = json.loads(self.paths[_GENERATION_FILE].read_bytes())
        embeddings = self._read("decoder.embed_tokens.weight")
        written = np.arange(generation["eos_token_id"] + 1)
        weights: Arrays = {
            "embeddings": embeddings.astype(np.float16),
            "positions": self._read("decoder.embed_positions.weight"),
            "output.weight": embeddings[: len(written)].T,
            "output.bias": np.isin(written, generation["suppress_tokens"]) * np.float32(_SUPPRESSED),
        }
        weights |= self._module("encoder.layer_norm", "encoder_norm")
        weights |= self._module("decoder.layer_norm", "layer_norm")
        for number in range(self.shape.decoder_layers):
            source = f"decoder.layers.{number}"
            layer = self._block(source) | self._fused(source, "encoder_attn", "kv")
            for name in ("encoder_attn_layer_norm", "encoder_attn.q_proj", "encoder_attn.out_proj"):
                layer |= self._module(f"{source}.{name}", name)
            weights |= {f"{number}.{name}": array for name, array in layer.items()}
        return weights

    def _block(self, source: str) -> Arrays:
        weights = self._fused(source, "self_attn", "qkv")
        for name in ("self_attn_layer_norm", "self_attn.out_proj", "final_layer_norm", "fc1", "fc2"):
            weights |= self._module(f"{source}.{name}", name)
        return weights

    def _module(self, source: str, name: str) -> Arrays:
        return {f"{name}.{part}": self._read(f"{source}.{part}").T for part in ("weight", "bias")}

    def _fused(self, source: str, attention: str, parts: str) -> Arrays:
        """Put projections side by side. That of the keys has no bias."""
        no_bias = np.zeros(self.shape.width, np.float32)
        matrices = [self._read(f"{source}.{attention}.{part}_proj.weight") for part in parts]
        biases = [no_bias if part == "k" else self._read(f"{source}.{attention}.{part}_proj.bias") for part in parts]
        return {f"{attention}.{parts}.weight": np.vstack(matrices).T, f"{attention}.{parts}.bias": np.hstack(biases)}

    def _read(self, name: str) -> Floats:
        with safe_open(self.paths[WEIGHTS_FILE], "numpy") as file:
            return np.asarray(file.get_tensor(f"model.{name}"), np.float32)
