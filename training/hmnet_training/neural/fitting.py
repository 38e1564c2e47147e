"""The training loop. It uses a GPU if there is one, and resumes from its last checkpoint."""

import logging
import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hmnet.acoustic.network_shape import LOG_MEL, POSITION_PERIOD
from hmnet.acoustic.topology import HMnet
from hmnet.arrays import Arrays, Floats
from hmnet_training.neural.augmentation import Augmenter
from hmnet_training.neural.network import ENCODER_PARTS, Network
from hmnet_training.neural.rows import ROW_SAMPLES, Batch, Speech, draw_batch
from hmnet_training.neural.settings import NetworkSettings
from hmnet_training.neural.targets import Script, fill_targets

log = logging.getLogger("hmnet.training")
_CHECKPOINT_SECONDS = 120
_WARM_UP = 0.06  # of the steps; a pretrained encoder waits this long for the head to make sense


class Fitted(NamedTuple):
    weights: Arrays
    priors: Floats


def fit(speech: Speech, noise: Floats, hmnet: HMnet, pretrained: Arrays, settings: NetworkSettings, checkpoint: Path) -> Fitted:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # CPUs are very slow on them
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = Network(settings.shape, hmnet.state_count, settings.rank, settings.dropout)
    network.load_arrays(pretrained)
    network.to(device)
    optimizer, augment = _optimizer(network, settings), Augmenter(noise, settings.masking, device)
    priors, done = torch.ones(hmnet.state_count, device=device), 0
    if checkpoint.exists():
        weights, moments, priors, done = torch.load(checkpoint, device)
        network.load_state_dict(weights)
        optimizer.load_state_dict(moments)

    rows = math.ceil(settings.batch_seconds * LOG_MEL.sample_rate / ROW_SAMPLES)
    steps = math.ceil(settings.epochs * speech.seconds * LOG_MEL.sample_rate / (rows * ROW_SAMPLES))
    saved, loss_so_far = time.monotonic(), 0.0
    for step, batch in enumerate(_batches(speech, rows, hmnet, settings.tolerance, range(done, steps)), done):
        progress = (step + 0.5) / steps
        encoder, head = optimizer.param_groups
        encoder["lr"] = settings.encoder_rate * _rate(progress, _WARM_UP / 2 if pretrained else 0)
        head["lr"] = settings.head_rate * _rate(progress, 0)
        mel = augment(torch.from_numpy(batch.pcm).to(device))
        places = torch.randint(POSITION_PERIOD, (rows,), device=device) * (torch.rand(rows, device=device) < 0.7)
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            logits = network(mel, places, step * 37 * (step % 2)).float()
        targets = _targets(logits, batch.scripts)
        loss = -(targets * logits.log_softmax(dim=2)).sum(dim=2).mean()
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()

        priors, loss_so_far = 0.99 * priors + targets.mean(dim=(0, 1)), 0.95 * loss_so_far + 0.05 * loss.detach()
        if step % max(steps // 20, 1) == 0:
            log.info("step %d of %d: loss %.3f", step, steps, loss_so_far / (1 - 0.95 ** (step - done + 1)))
        if time.monotonic() - saved > _CHECKPOINT_SECONDS:
            torch.save((network.state_dict(), optimizer.state_dict(), priors, step + 1), checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
            saved = time.monotonic()
    return Fitted(network.trained_arrays(), (priors / priors.sum()).cpu().numpy())


def _optimizer(network: Network, settings: NetworkSettings) -> torch.optim.AdamW:
    trained = [(name.startswith(ENCODER_PARTS), value) for name, value in network.named_parameters() if value.requires_grad]
    groups = [{"params": [value for in_encoder, value in trained if in_encoder == side]} for side in (True, False)]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)


def _rate(progress: float, wait: float) -> float:
    return min(max((progress - wait) / _WARM_UP, 0), 1) * 0.5 * (1 + math.cos(math.pi * progress))


def _batches(speech: Speech, rows: int, hmnet: HMnet, tolerance: int, steps: range) -> Iterator[Batch]:
    """Draw each batch while the one before it is being used."""
    with ThreadPoolExecutor(1) as pool:
        coming = (pool.submit(draw_batch, speech, rows, hmnet, tolerance, np.random.default_rng(step)) for step in steps)
        current = next(coming, None)
        while current:
            ready, current = current, next(coming, None)
            yield ready.result()


def _targets(logits: Tensor, scripts: list[Script]) -> Tensor:
    probabilities = logits.detach().softmax(dim=2).cpu().numpy()
    targets = np.zeros_like(probabilities)
    for row, script in enumerate(scripts):
        fill_targets(probabilities[row], script, targets[row])
    return torch.from_numpy(targets).to(logits.device)
