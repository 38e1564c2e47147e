"""Distilling a pretrained encoder, which sees ten seconds at once, into one that works chunk by chunk.

Every value of every frame is a target, so this is learnt from little speech. It uses no labels, and so does not
wear away what the encoder knew of other voices and languages.
"""

import math
from functools import partial
from pathlib import Path

from torch import Tensor, nn
from torch.nn import functional

from hmnet._util.arrays import Arrays, Floats
from hmnet.acoustic.neural.shape import LOG_MEL
from hmnet_training.neural.augmentation import Augmenter
from hmnet_training.neural.clips import AlignedClips
from hmnet_training.neural.descent import ParameterGroup, descend, prepare_device
from hmnet_training.neural.feeding import EncodedRows, Feeder
from hmnet_training.neural.network import Network, fast_arithmetic
from hmnet_training.neural.rows import ROW_FRAMES, ROW_SAMPLES
from hmnet_training.neural.settings import NetworkSettings
from hmnet_training.neural.weights import Weights

_RATE = 1e-4
_ROW_SECONDS = ROW_SAMPLES / LOG_MEL.sample_rate
_LEAST_DEVIATION = 0.05


class DistillationLoss(nn.Module):
    """How far the streaming student's tapped layers are from those of a teacher that sees whole rows."""

    def __init__(self, start: Weights) -> None:
        super().__init__()
        whole_rows = start.shape.model_copy(update={"chunk": ROW_FRAMES, "overlap": 0, "history": 1})
        self.student = Network(start.shape, states=1)
        self.teacher = Network(whole_rows, states=1)
        self.teacher.positions = self.student.positions
        for network in (self.student, self.teacher):
            network.requires_grad_(False).load_arrays(start.arrays)

    def forward(self, batch: EncodedRows) -> Tensor:
        assert batch.encoder_input
        with fast_arithmetic(batch.rows.device):
            teacher_rows = self.teacher.encode(*batch.encoder_input)
        target = self._normalised_taps(teacher_rows)
        output = self._normalised_taps(batch.rows)
        deviation = target.std(dim=(0, 1)) + _LEAST_DEVIATION  # a few of Whisper's values dwarf the rest
        return functional.smooth_l1_loss(output / deviation, target / deviation)

    def _normalised_taps(self, rows: Tensor) -> Tensor:
        """From (rows, frames, taps * width) to (rows, frames, taps, width)."""
        width = self.teacher.shape.width
        return functional.layer_norm(rows.float().reshape(*rows.shape[:2], -1, width), [width])


def distil_streaming_encoder(
    clips: AlignedClips, noise: Floats, start: Weights, settings: NetworkSettings, folder: Path
) -> Arrays:
    """Return the whole encoder."""
    device = prepare_device()
    loss = DistillationLoss(start).to(device)
    trained_layers = loss.student.layers[settings.fixed_layers :].requires_grad_(True)
    groups = [ParameterGroup(list(trained_layers.parameters()), _RATE)]
    augment = Augmenter(noise, settings.harshness, masking=0, device=device)
    feeder = Feeder(clips, augment, _ROW_SECONDS, device)
    steps = math.ceil(60 * settings.streaming_minutes / _ROW_SECONDS)
    descend(loss, groups, partial(feeder.live, loss.student), steps, folder)
    return start.arrays | loss.student.trained_arrays()
