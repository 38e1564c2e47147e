"""The training loop. It resumes from its last checkpoint."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn

from hmnet_training.jobs import log

WARM_UP = 0.06  # of the steps
_CHECKPOINT_SECONDS = 120


class Group(NamedTuple):
    parameters: list[nn.Parameter]
    rate: float  # at its peak
    wait: float = 0  # the share of the steps before it starts to learn

    def rate_at(self, progress: float) -> float:
        warmth = min(max((progress - self.wait) / WARM_UP, 0), 1)
        return self.rate * warmth * 0.5 * (1 + math.cos(math.pi * progress))


def prepare_device() -> torch.device:
    """Return a GPU if there is one."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # CPUs are very slow on them
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def descend(
    lesson: nn.Module, groups: Sequence[Group], batches: Callable[[range], Iterable[object]], steps: int, folder: Path
) -> None:
    """`lesson` gives the loss of a batch; `batches` gives one for each of the steps that remain."""
    optimizer = torch.optim.AdamW([{"params": group.parameters} for group in groups], betas=(0.9, 0.98), fused=True)
    done, checkpoint = 0, folder / "checkpoint.pt"
    if checkpoint.exists():
        weights, moments, done = torch.load(checkpoint, next(lesson.parameters()).device)
        lesson.load_state_dict(weights, strict=False)
        optimizer.load_state_dict(moments)

    saved, losses = time.monotonic(), []
    for step, batch in enumerate(batches(range(done, steps)), done + 1):
        for group, options in zip(groups, optimizer.param_groups, strict=True):
            options["lr"] = group.rate_at((step - 0.5) / steps)
        loss = lesson(batch)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(lesson.parameters(), 1.0)
        optimizer.step()

        losses.append(loss.detach())
        if len(losses) >= steps / 20:
            log.info("step %d of %d: loss %.3f", step, steps, torch.stack(losses).mean())
            losses = []
        if time.monotonic() - saved > _CHECKPOINT_SECONDS:
            trained = {name: value for name, value in lesson.named_parameters() if value.requires_grad}
            torch.save((trained, optimizer.state_dict(), step), checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
            saved = time.monotonic()
