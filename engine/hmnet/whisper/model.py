"""A converted Whisper in memory."""

import ctypes
import platform
from pathlib import Path

import numpy as np
import safetensors.numpy

from hmnet._util.arrays import Arrays, Floats
from hmnet.whisper.checkpoint import CONFIG_FILE
from hmnet.whisper.decoder import CrossAttention, Decoder
from hmnet.whisper.encoder import Encoder
from hmnet.whisper.features import log_mel
from hmnet.whisper.search import EncodedClip
from hmnet.whisper.session import Device
from hmnet.whisper.shape import LONGEST_CLIP, SAMPLE_RATE, TAIL_SECONDS, Shape
from hmnet.whisper.tokenizer import TOKENIZER_FILE, Tokenizer

EMBEDDINGS_FILE = "embeddings.npy"


class Whisper:
    """Safe to share between threads."""

    def __init__(self, folder: Path, device: Device = "cpu") -> None:
        self._shape = Shape.model_validate_json((folder / CONFIG_FILE).read_bytes())
        self._tokenizer = Tokenizer(folder / TOKENIZER_FILE)
        weights = _read(folder, "decoder")
        weights["embeddings"] = np.load(folder / EMBEDDINGS_FILE, mmap_mode="r")  # a language uses few of the rows
        self._cross_attention = CrossAttention(weights, self._shape.decoder_layers, device)
        self._decoder = Decoder(weights, self._shape.decoder_layers, device)
        del weights
        layers = (_read(folder, f"encoder{number}") for number in range(self._shape.encoder_layers))
        self._encoder = Encoder(_read(folder, "stem"), layers, device)
        _return_free_memory()

    def encode(self, samples: Floats, language: str) -> EncodedClip:
        """Take up to `LONGEST_CLIP` seconds at 16 kHz."""
        if len(samples) > LONGEST_CLIP * SAMPLE_RATE:
            raise ValueError(f"Whisper takes {LONGEST_CLIP} s at once, not {len(samples) / SAMPLE_RATE:.1f}")
        states = self._encoder.run(log_mel(with_tail(samples), self._shape.mel_bands))
        return EncodedClip(self._decoder, self._tokenizer, self._cross_attention.run(states), language)


def with_tail(samples: Floats) -> Floats:
    return np.pad(samples, (0, round(TAIL_SECONDS * SAMPLE_RATE)))


def part_file(folder: Path, part: str) -> Path:
    return folder / f"{part}.safetensors"


def _return_free_memory() -> None:
    """Building the graphs leaves gaps between the weights, a fifth of their size, which glibc would keep."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _read(folder: Path, part: str) -> Arrays:
    return safetensors.numpy.load_file(part_file(folder, part))
