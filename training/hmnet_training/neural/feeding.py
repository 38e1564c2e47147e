"""Where each training step gets its encoded rows: from the encoder in training, or from a frozen one's cache."""

import math
from collections.abc import Iterator, Sequence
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
from hmnet_training.neural.clips import AlignedClips
from hmnet_training.neural.network import Network, fast_arithmetic, fast_type
from hmnet_training.neural.rows import ROW_SAMPLES, AudioRows, Labels, draw_batches
from hmnet_training.neural.weights import Weights

_ROWS_ENCODED_AT_ONCE = 4  # babble is made from a batch's other rows
_ROWS_BETWEEN_REPORTS = 100
_PHASE_STRIDE = 37  # a prime, so that the steps go through the phases of any chunk


class EncoderInput(NamedTuple):
    """The arguments of `Network.encode`."""

    mel: Tensor  # (rows, mel frames, bands)
    first_positions: Tensor  # (rows,)


class EncodedRows(NamedTuple):
    """A batch as the head receives it."""

    rows: Tensor  # (rows, frames, taps * width)
    labels: list[Labels]
    encoder_input: EncoderInput | None = None  # for a teacher; the cache does not keep it


@dataclass(frozen=True)
class Feeder:
    """Draws, augments and encodes the batch of each step."""

    clips: AlignedClips
    augment: Augmenter
    batch_seconds: float
    device: torch.device

    @property
    def rows_per_step(self) -> int:
        return math.ceil(self.batch_seconds * LOG_MEL.sample_rate / ROW_SAMPLES)

    def rows_in(self, epochs: float) -> int:
        return math.ceil(epochs * len(self.clips.pcm) / ROW_SAMPLES)

    def live(self, network: Network, steps: range) -> Iterator[EncodedRows]:
        """Half of the time, rows start at any position and any point of a chunk, as the middle of a stream does."""
        for step, batch in zip(steps, self._prefetched(steps), strict=True):
            mel = self.augment(torch.from_numpy(batch.pcm).to(self.device))
            anywhere = torch.randint(len(network.positions), (self.rows_per_step,), device=self.device)
            mid_stream = torch.rand(self.rows_per_step, device=self.device) < 0.5
            first_positions = torch.where(mid_stream, anywhere, 0)
            chunk_phase = step * _PHASE_STRIDE if step % 2 else 0
            with fast_arithmetic(self.device):
                encoded = network.encode(mel, first_positions, chunk_phase)
            yield EncodedRows(encoded.float(), batch.labels, EncoderInput(mel, first_positions))

    def cached(self, pretrained: Weights, passes: float, folder: Path, steps: range) -> Iterator[EncodedRows]:
        """Encode so many passes over the speech once, and then go through those rows in random orders."""
        paths = [folder / f"row-{number}" for number in range(self.rows_in(passes))]
        self._fill_cache(pretrained, paths)
        random = np.random.default_rng(0)
        rounds = steps.stop * self.rows_per_step // len(paths) + 1
        order = np.concatenate([random.permutation(len(paths)) for _ in range(rounds)])
        for step in steps:
            first = step * self.rows_per_step
            rows = [restore(paths[row]) for row in order[first : first + self.rows_per_step]]
            encoded, labels = zip(*rows, strict=True)
            yield EncodedRows(torch.from_numpy(np.stack(encoded)).to(fast_type(self.device)), list(labels))

    def _fill_cache(self, pretrained: Weights, paths: Sequence[Path]) -> None:
        """The engine's own quantised encoder is used, so the head learns from what it will be given."""
        weights = {name: array for name, array in pretrained.arrays.items() if name.startswith(("conv", "layers"))}
        encoder = NetworkScorer(pretrained.shape.model_copy(update={"delay": 0}), compress(weights))

        def encode(first: int, batch: AudioRows) -> None:
            batch_paths = paths[first : first + _ROWS_ENCODED_AT_ONCE]
            if not all(path.exists() for path in batch_paths):
                mels = self.augment(torch.from_numpy(batch.pcm)).numpy()
                for path, mel, labels in zip(batch_paths, mels, batch.labels, strict=False):
                    encoded = encoder.start().run(mel).astype(np.float16)
                    save((encoded, labels), path)

        batches = draw_batches(self.clips, _ROWS_ENCODED_AT_ONCE)
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            for start in range(0, len(paths), _ROWS_BETWEEN_REPORTS):
                log.info("row %d of %d encoded", start, len(paths))
                stop = min(start + _ROWS_BETWEEN_REPORTS, len(paths))
                list(pool.map(encode, range(start, stop, _ROWS_ENCODED_AT_ONCE), batches))

    def _prefetched(self, steps: range) -> Iterator[AudioRows]:
        """Draw each batch while the one before it is being used."""
        batches = draw_batches(self.clips, self.rows_per_step, seed=steps.start)
        with ThreadPoolExecutor(1) as pool:
            following = pool.submit(next, batches)
            for _ in steps:
                current = following.result()
                following = pool.submit(next, batches)
                yield current
