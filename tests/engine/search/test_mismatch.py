from types import SimpleNamespace

import numpy as np
import pytest

from hmnet.search.mismatch import FOR_GAUSSIANS, is_mismatch


@pytest.mark.parametrize(("power", "expected"), [(0.5, True), (1e-5, False)])
def test_a_pause_that_fits_badly_is_a_mismatch_only_if_it_can_be_heard(power, expected):
    word = SimpleNamespace(label=7, frames=[0, 10, 20], costs=[0.5, 0.5])
    lattice = SimpleNamespace(best_path=lambda: [word], complete=True, frames=120, pause_costs=[1.0] * 120)
    powers = np.array([1.0] * 20 + [power] * 100, np.float32)
    assert is_mismatch(lattice, powers, FOR_GAUSSIANS, threshold=1, frame_rate=100) == expected
