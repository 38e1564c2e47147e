import numpy as np
import pytest

from hmnet.audio.levels import LevelMeter


@pytest.mark.parametrize("pieces", [1, 7, 5000])
def test_frames_keep_their_times_at_a_rate_that_they_do_not_divide(pieces):
    samples = np.zeros(22050 * 20, np.float32)
    samples[22050 * 19 :] = np.resize([0.5, -0.5], 22050)
    meter = LevelMeter(22050, 100)
    assert np.array_equal(np.concatenate(list(meter.watch(np.array_split(samples, pieces)))), samples)
    assert meter.powers.tolist() == pytest.approx([0] * 1900 + [0.25] * 100)
