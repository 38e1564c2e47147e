"""Float samples that were saved on the scale of integers, such as ±32768, rather than from -1 to 1."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from hmnet._util.arrays import Floats
from hmnet.errors import InputError

_HEADROOM = 8  # floats may exceed full scale, but not by more than this
_FULL_SCALES = (1, 2**15, 2**23, 2**31)
_LEVEL_PERCENTILE = 99.5  # so that a click does not count
_LOOK_AHEAD = 1 << 20  # samples, after any digital silence


def full_scale(samples: Floats) -> int:
    """Return the least of the usual scales that holds these samples."""
    magnitudes = np.abs(samples)
    if not magnitudes.size or not _HEADROOM < magnitudes.max() < np.inf:  # NaN is reported later
        return 1
    level = np.percentile(magnitudes[magnitudes > 0], _LEVEL_PERCENTILE)
    return next((scale for scale in _FULL_SCALES if level <= _HEADROOM * scale), 1)


def checked_scale(samples: Floats, name: str) -> Floats:
    """Refuse samples on another scale, once it is too late to judge the scale of the whole."""
    if (scale := full_scale(samples)) > 1:
        raise InputError(f"{name} has float samples on a scale of ±{scale}; scale them to run from -1 to 1")
    return samples


def rescaled(blocks: Iterator[Floats], name: str) -> Iterator[Floats]:
    """Bring blocks to the scale of ±1, judging by the first that are not silent."""
    opening: list[Floats] = []
    size = 0
    for block in blocks:
        if not opening and not block.any():
            yield block
            continue
        opening.append(block)
        size += len(block)
        if size >= _LOOK_AHEAD:
            break
    scale = max(map(full_scale, opening), default=1)
    for block in chain(opening, blocks):
        yield checked_scale(block / np.float32(scale), name)
