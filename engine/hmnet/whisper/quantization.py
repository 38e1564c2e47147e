"""Rounding matrices to small integers."""

import numpy as np

from hmnet._util.arrays import Arrays, Floats

# Without VNNI, x86 adds two products of a byte and a weight in 16 bits, which weights of 8 bits could overflow.
_LARGEST = 63
_SMALLEST_RANGE = 0.05  # of an input channel, over the median: one that was quiet in calibration may not always be


def quantize(weights: Arrays, name: str, inputs: Floats | None = None) -> Arrays:
    """Return the arrays that replace one matrix, which has a scale for each output.

    Given a sample of its `inputs`, the range of their largest channels is shared with the matrix's rows, as in
    SmoothQuant (Xiao et al. 2023), so that rounding the inputs does not wipe out the other channels.
    """
    matrix = weights[f"{name}.weight"]
    replacements: Arrays = {}
    if inputs is not None:
        input_ranges = _floored(np.abs(inputs).max(axis=0))
        row_ranges = _floored(np.abs(matrix).max(axis=1))
        smoothing = np.sqrt(row_ranges / input_ranges)
        replacements[f"{name}.smoothing"] = smoothing
        matrix = matrix / smoothing[:, None]
    scale = np.maximum(np.abs(matrix).max(axis=0), np.float32(1e-12)) / np.float32(_LARGEST)
    replacements[f"{name}.weight"] = np.rint(matrix / scale).astype(np.int8)
    replacements[f"{name}.scale"] = scale
    return replacements


def _floored(ranges: Floats) -> Floats:
    return np.asarray(np.maximum(ranges, _SMALLEST_RANGE * np.median(ranges)), np.float32)
