"""Where each training step gets its encoded rows: from the encoder in training, or from a frozen one's cache."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hmnet.acoustic.neural.scorer import NetworkScorer
from hmnet.acoustic.neural.shape import LOG_MEL
from hmnet.acoustic.neural.weights import compress
from hmnet_training.jobs import log, restore, save
from hmnet_training.neural.augmentation import Augmenter
from hmnet_training.neural.network import Network, fast_arithmetic
from hmnet_training.neural.rows import ROW_SAMPLES, Batch, Labels, Speech, draw_batch
from hmnet_training.neural.weights import Weights

_ROWS_ENCODED_AT_ONCE = 4  # babble is made from a batch's other rows


class Heard(NamedTuple):
    mel: Tensor
    first_positions: Tensor


class Encoded(NamedTuple):
    rows: Tensor
    labels: list[Labels]
    heard: Heard | None = None  # for another network to hear too; the cache does not keep it


@dataclass(frozen=True)
class Sources:
    speech: Speech
    augment: Augmenter
    batch_seconds: float
    device: torch.device

    @property
    def rows(self) -> int:
        """In each step."""
        return math.ceil(self.batch_seconds * LOG_MEL.sample_rate / ROW_SAMPLES)

    def rows_in(self, epochs: float) -> int:
        return math.ceil(epochs * len(self.speech.pcm) / ROW_SAMPLES)

    def live(self, network: Network, steps: range) -> Iterator[Encoded]:
        """Rows start at any position and at any point of a chunk, as the middle of a stream does."""
        for step, batch in zip(steps, self._batches(steps), strict=True):
            mel = self.augment(torch.from_numpy(batch.pcm).to(self.device))
            starts = torch.randint(len(network.positions), (self.rows,), device=self.device)
            starts *= torch.rand(self.rows, device=self.device) < 0.5
            with fast_arithmetic(self.device):
                encoded = network.encode(mel, starts, step * 37 * (step % 2))
            yield Encoded(encoded.float(), batch.labels, Heard(mel, starts))

    def cached(self, pretrained: Weights, passes: float, folder: Path, steps: range) -> Iterator[Encoded]:
        """The engine's own quantised encoder fills the cache, so the head learns from what it will be given."""
        encoder_weights = {
            name: array for name, array in pretrained.arrays.items() if name.startswith(("conv", "layers"))
        }
        encoder = NetworkScorer(pretrained.shape.model_copy(update={"delay": 0}), compress(encoder_weights))
        paths = [folder / f"row-{number}" for number in range(self.rows_in(passes))]

        def encode(first: int) -> None:
            if not all(path.exists() for path in paths[first : first + _ROWS_ENCODED_AT_ONCE]):
                batch = self._draw(first, _ROWS_ENCODED_AT_ONCE)
                mels = self.augment(torch.from_numpy(batch.pcm)).numpy()
                for path, mel, labels in zip(paths[first:], mels, batch.labels, strict=False):
                    save((encoder.start().run(mel).astype(np.float16), labels), path)
            if first % 100 == 0:
                log.info("row %d of %d encoded", first, len(paths))

        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            list(pool.map(encode, range(0, len(paths), _ROWS_ENCODED_AT_ONCE)))
        random = np.random.default_rng(0)
        order = np.concatenate(
            [random.permutation(len(paths)) for _ in range(steps.stop * self.rows // len(paths) + 1)]
        )
        for step in steps:
            encoded, labels = zip(*(restore(paths[row]) for row in order[step * self.rows :][: self.rows]), strict=True)
            yield Encoded(torch.from_numpy(np.stack(encoded)).float(), list(labels))

    def _draw(self, seed: int, rows: int) -> Batch:
        return draw_batch(self.speech, rows, np.random.default_rng(seed))

    def _batches(self, steps: range) -> Iterator[Batch]:
        """Draw each batch while the one before it is being used."""
        with ThreadPoolExecutor(1) as pool:
            coming = (pool.submit(self._draw, step, self.rows) for step in steps)
            current = next(coming, None)
            while current:
                ready, current = current, next(coming, None)
                yield ready.result()
