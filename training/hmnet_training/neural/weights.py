"""The weights that training starts from."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Arrays
from hmnet.acoustic.neural.shape import NetworkShape
from hmnet.acoustic.neural.weights import read_whisper
from hmnet.errors import InputError
from hmnet.model.card import Network
from hmnet.model.loading import read_arrays, read_card
from hmnet.model.pretrained import find_encoder, whole_weights


class Weights(NamedTuple):
    """A network's shape, and those of its arrays that do not start at random."""

    shape: NetworkShape
    arrays: Arrays


def whisper_weights(repository: str, shape: NetworkShape) -> Weights:
    if not repository:
        return Weights(shape, {})
    downloaded = find_encoder(repository, download=True, wanted_by="this recipe")
    return Weights(shape, read_whisper(downloaded, shape.layers))


def published_weights(folder: Path, phones: tuple[str, ...], outputs: int) -> Weights:
    """Return a model's network. If it has these phones, its own language's outputs are the first of the new ones."""
    card = read_card(folder)
    if not isinstance(card.scorer, Network):
        raise InputError(f"{card.name} is not a network, so a network cannot start from it")
    part = card.scorer_part
    stored = whole_weights(card.name, card.scorer, read_arrays(folder, part, card.files[part]), download=True)
    output_layer = {name: stored.pop(name) for name in ("output.weight", "output.bias")}
    if card.phones == phones:
        own = card.shared_outputs.columns(card.language) if card.shared_outputs else slice(None)
        for name, array in output_layer.items():
            kept = array[..., own]
            stored[name] = np.zeros((*kept.shape[:-1], outputs), kept.dtype)
            stored[name][..., : kept.shape[-1]] = kept
    return Weights(card.scorer.shape, decompress(stored))


def decompress(stored: Arrays) -> Arrays:
    """Return the weights and biases as floats, with quantised matrices multiplied by their scales."""
    arrays = {}
    for name, array in stored.items():
        if name.endswith(("weight", "bias")):
            scale = stored.get(name.replace("weight", "scale"), 1) if array.ndim == 2 else 1
            arrays[name] = array.astype(np.float32) * scale
    return arrays
