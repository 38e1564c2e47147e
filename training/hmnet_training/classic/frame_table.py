"""The labelled frames that small networks are trained on."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Floats


class FrameTable(NamedTuple):
    """A file of float32 rows: each frame's inputs, and then its phone."""

    path: Path
    width: int

    def rows(self) -> Floats:
        return np.memmap(self.path, np.float32, "r").reshape(-1, self.width)
