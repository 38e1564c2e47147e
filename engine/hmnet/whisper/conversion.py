"""Turning a published Whisper into the files that hmnet runs: integer matrices and summaries of the padding."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from hmnet._util.arrays import Arrays, Floats
from hmnet._util.files import whole_file, write_whole
from hmnet.audio.inputs import read_any
from hmnet.whisper.checkpoint import CONFIG_FILE, Checkpoint
from hmnet.whisper.decoder import CrossAttention, Decoder
from hmnet.whisper.encoder import Layer, Stem
from hmnet.whisper.features import SILENCE, log_mel
from hmnet.whisper.model import EMBEDDINGS_FILE, part_file, with_tail
from hmnet.whisper.padding import no_padding, summarize
from hmnet.whisper.quantization import quantize
from hmnet.whisper.shape import WINDOW_FRAMES
from hmnet.whisper.tokenizer import TOKENIZER_FILE, Tokenizer

VERSION = 2  # of what it writes; a new one converts again
_ENCODER_CENTROIDS = 64
_DECODER_CENTROIDS = 128
# Inputs that come from a layer norm have a few large channels, the same ones whatever is said. Others do not.
_UNSMOOTHED = ("out_proj", "fc2")


class _Reference(NamedTuple):
    """A few seconds of speech. Whisper hears it once in full precision, with all of its padding."""

    samples: Floats  # at 16 kHz
    text: str
    language: str


def part_count(checkpoint: Checkpoint) -> int:
    return checkpoint.shape.encoder_layers + 2


def convert(checkpoint: Checkpoint, folder: Path) -> Iterator[str]:
    """Fill `folder`, and yield the name of each part once it is written."""
    for name in (CONFIG_FILE, TOKENIZER_FILE):
        write_whole(folder / name, checkpoint.paths[name].read_bytes())
    reference = _read_reference()
    mel = log_mel(with_tail(reference.samples), checkpoint.shape.mel_bands)
    speech = len(mel) // 2
    padded = np.pad(mel, [(0, 2 * WINDOW_FRAMES - len(mel)), (0, 0)], constant_values=SILENCE)

    stem = checkpoint.stem()
    states = Stem(stem, "cpu").run(padded)
    yield _write(folder, "stem", stem)
    for number in range(checkpoint.shape.encoder_layers):
        weights = checkpoint.encoder_layer(number) | no_padding(checkpoint.shape.heads)
        observations = Layer(weights, "cpu", observed=True).run(states)
        states = observations.pop("x")
        queries, keys, values = np.split(observations.pop("heads"), 3)
        weights |= summarize(queries[:, :speech], keys, values, speech, _ENCODER_CENTROIDS)
        for name, inputs in observations.items():
            weights |= quantize(weights, name, None if name.endswith(_UNSMOOTHED) else inputs[:speech])
        yield _write(folder, f"encoder{number}", weights)
    weights = _convert_decoder(checkpoint, reference, states, speech)
    with whole_file(folder / EMBEDDINGS_FILE) as file:
        np.save(file, weights.pop("embeddings"))
    yield _write(folder, "decoder", weights)


def _read_reference() -> _Reference:
    described = json.loads(Path(__file__).with_name("reference.json").read_bytes())
    samples, _ = read_any(Path(__file__).with_name("reference.flac"), None)
    return _Reference(samples, described["text"], described["language"])


def _convert_decoder(checkpoint: Checkpoint, reference: _Reference, states: Floats, speech: int) -> Arrays:
    layers = checkpoint.shape.decoder_layers
    weights = checkpoint.decoder()
    for layer in range(layers):
        weights |= _prefixed(layer, no_padding(checkpoint.shape.heads))
    tokenizer = Tokenizer(checkpoint.paths[TOKENIZER_FILE])
    tokens = tokenizer.prompt(reference.language) + tokenizer.encode(reference.text)
    memory = CrossAttention(weights, layers, "cpu").run(states)
    decoder = Decoder(weights, layers, "cpu", observed=True)
    observations = decoder.step(memory, decoder.empty_cache, tokens, np.tri(len(tokens), dtype=bool)).observations
    for layer in range(layers):
        queries = observations.pop(f"{layer}.queries")
        keys = memory[f"{layer}.cross_keys"]
        values = memory[f"{layer}.cross_values"]
        weights |= _prefixed(layer, summarize(queries, keys, values, speech, _DECODER_CENTROIDS))
        weights |= quantize(weights, f"{layer}.encoder_attn.kv")
    for name, inputs in observations.items():
        weights |= quantize(weights, name, None if name.endswith(_UNSMOOTHED) else inputs)
    return weights


def _prefixed(layer: int, arrays: Arrays) -> Arrays:
    return {f"{layer}.{name}": array for name, array in arrays.items()}


def _write(folder: Path, part: str, weights: Arrays) -> str:
    contiguous = {name: np.ascontiguousarray(array) for name, array in weights.items()}
    write_whole(part_file(folder, part), safetensors.numpy.save(contiguous))
    return part
