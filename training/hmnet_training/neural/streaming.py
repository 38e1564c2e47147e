"""Teaching a pretrained encoder to give, chunk by chunk, what it gives when it hears ten seconds at once.

Every value of every frame is a target, so this is learnt from little speech. It uses no labels, and so does not
wear away what the encoder knew of other voices and languages.
"""

import math
from pathlib import Path

from torch import Tensor, nn
from torch.nn import functional

from hmnet._util.arrays import Arrays, Floats
from hmnet.acoustic.neural.shape import LOG_MEL
from hmnet_training.neural.augmentation import Augmenter
from hmnet_training.neural.descent import Group, descend, prepare_device
from hmnet_training.neural.network import Network, fast_arithmetic
from hmnet_training.neural.rows import ROW_FRAMES, ROW_SAMPLES, Speech
from hmnet_training.neural.settings import NetworkSettings
from hmnet_training.neural.sources import Encoded, Sources
from hmnet_training.neural.weights import Weights

_RATE = 1e-4
_ROW_SECONDS = ROW_SAMPLES / LOG_MEL.sample_rate


class Imitation(nn.Module):
    def __init__(self, start: Weights) -> None:
        super().__init__()
        whole_rows = start.shape.model_copy(update={"chunk": ROW_FRAMES, "overlap": 0, "history": 1})
        self.pupil, self.model = Network(start.shape, 1), Network(whole_rows, 1)
        self.model.positions = self.pupil.positions
        for network in (self.pupil, self.model):
            network.requires_grad_(False).load_arrays(start.arrays)

    def forward(self, batch: Encoded) -> Tensor:
        assert batch.heard
        with fast_arithmetic(batch.rows.device):
            wanted = self.model.encode(batch.heard.mel, batch.heard.first_positions)
        width = self.model.shape.width
        taps = (*wanted.shape[:2], -1, width)
        given, wanted = (functional.layer_norm(x.float().reshape(taps), [width]) for x in (batch.rows, wanted))
        spread = wanted.std(dim=(0, 1)) + 0.05  # a few of Whisper's values are far larger than the rest
        return functional.smooth_l1_loss(given / spread, wanted / spread)


def teach_streaming(speech: Speech, noise: Floats, start: Weights, settings: NetworkSettings, folder: Path) -> Arrays:
    """Return the whole encoder."""
    device = prepare_device()
    lesson = Imitation(start).to(device)
    learning = lesson.pupil.layers[settings.fixed_layers :].requires_grad_(True)
    sources = Sources(speech, Augmenter(noise, settings.harshness, 0, device), _ROW_SECONDS, device)
    steps, groups = math.ceil(60 * settings.streaming_minutes / _ROW_SECONDS), [Group([*learning.parameters()], _RATE)]
    descend(lesson, groups, lambda left: sources.live(lesson.pupil, left), steps, folder)
    return start.arrays | lesson.pupil.trained_arrays()
