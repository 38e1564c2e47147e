import numpy as np
import pytest


def test_fuzzy_targets_fade_across_a_boundary():
    torch = pytest.importorskip("torch")
    from hmnet_training.classic.perceptrons import fuzzy_targets

    targets = fuzzy_targets(torch.tensor([[0, 0, 0, 1, 1, 1]]), 2, 1)
    assert targets[0, :, 1].tolist() == pytest.approx([0, 1 / 3, 2 / 3, 1])


def test_knit_mixes_a_sample_and_its_target_with_a_near_neighbour_alone():
    torch = pytest.importorskip("torch")
    from hmnet_training.classic.perceptrons import interpolated

    features = torch.tensor([0.0, 1, 100, 101])[:, None, None]
    mixed, targets = interpolated(features, torch.eye(4)[:, None], 1, np.random.default_rng(0))
    assert (targets[:, 0] > 0).tolist() == np.kron(np.eye(2), np.ones((2, 2))).astype(bool).tolist()
    assert torch.allclose(targets[:, 0] @ features[:, 0], mixed[:, 0])
