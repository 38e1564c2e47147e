"""The training loop. It resumes from its last checkpoint."""

import io
import math
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn

from hmnet._util.files import write_whole
from hmnet_training.jobs import log

WARM_UP = 0.06  # of the steps
_CHECKPOINT_SECONDS = 120
_REPORTS = 20
_GRADIENT_NORM = 1.0


class ParameterGroup(NamedTuple):
    """Parameters that share a learning rate, which rises linearly and falls as a cosine."""

    parameters: list[nn.Parameter]
    rate: float  # at its peak
    wait: float = 0  # the share of the steps before it starts to learn

    def rate_at(self, progress: float) -> float:
        warmed_up = min(max((progress - self.wait) / WARM_UP, 0), 1)
        return self.rate * warmed_up * 0.5 * (1 + math.cos(math.pi * progress))


def prepare_device() -> torch.device:
    """Return a GPU if there is one."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # CPUs are very slow on them
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def descend(
    objective: nn.Module,
    groups: Sequence[ParameterGroup],
    batches: Callable[[range], Iterable[object]],
    steps: int,
    folder: Path,
) -> None:
    """`objective` gives the loss of a batch; `batches` gives one for each of the steps that remain."""
    optimizer = torch.optim.AdamW([{"params": group.parameters} for group in groups], betas=(0.9, 0.98), fused=True)
    checkpoint = folder / "checkpoint.pt"
    done = _load_checkpoint(checkpoint, objective, optimizer) if checkpoint.exists() else 0

    last_saved = time.monotonic()
    losses = []
    for step, batch in enumerate(batches(range(done, steps)), done + 1):
        for group, options in zip(groups, optimizer.param_groups, strict=True):
            options["lr"] = group.rate_at((step - 0.5) / steps)
        loss = objective(batch)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(objective.parameters(), _GRADIENT_NORM)
        optimizer.step()

        losses.append(loss.detach())
        if len(losses) >= steps / _REPORTS:
            log.info("step %d of %d: loss %.3f", step, steps, torch.stack(losses).mean())
            losses = []
        if time.monotonic() - last_saved > _CHECKPOINT_SECONDS:
            _save_checkpoint(checkpoint, objective, optimizer, step)
            last_saved = time.monotonic()


def _save_checkpoint(path: Path, objective: nn.Module, optimizer: torch.optim.Optimizer, step: int) -> None:
    trained = {name: value for name, value in objective.named_parameters() if value.requires_grad}
    buffer = io.BytesIO()  # torch would report a full disk without its cause
    torch.save((trained, optimizer.state_dict(), step), buffer)
    write_whole(path, buffer.getvalue())


def _load_checkpoint(path: Path, objective: nn.Module, optimizer: torch.optim.Optimizer) -> int:
    """Return the number of steps done."""
    device = next(objective.parameters()).device
    weights, optimizer_state, done = torch.load(path, device)
    objective.load_state_dict(weights, strict=False)
    optimizer.load_state_dict(optimizer_state)
    return int(done)
