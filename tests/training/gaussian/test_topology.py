from itertools import product

import numpy as np
import pytest

from hmnet.acoustic.gmm.gaussian import expand
from hmnet.acoustic.gmm.occupancy import LABEL
from hmnet_training.classic.half_syllables import half_syllable_hmnet
from hmnet_training.classic.splitting import split_mixtures
from hmnet_training.gaussian.features import REACH, Shard
from hmnet_training.gaussian.pipeline import build_topology
from hmnet_training.gaussian.settings import Topology
from hmnet_training.gaussian.splits import contextual_split, likelihood
from hmnet_training.gaussian.sss import grow_hmnet
from hmnet_training.gaussian.transforms import mllt

PHONES = ("-", "a", "b", "c", "d")
FLOOR = np.full(3, 1e-3)
STATICS_ONLY = np.kron(np.arange(2 * REACH + 1) == REACH, np.eye(2)).astype(np.float32)


@pytest.mark.parametrize("seed", range(10))
def test_a_contextual_split_is_close_to_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    frames = [
        random.normal(random.normal(0, 1, 3), random.uniform(0.5, 1.5), (random.integers(20, 200), 3)) for _ in range(9)
    ]
    tallies = np.array(
        [[*expand(x.astype(np.float32)).sum(axis=0), 0.7 * len(x), 0.3 * len(x), 0] for x in frames], float
    )

    def gain(second):
        parts = (tallies[second], tallies[~second], tallies)
        return np.dot([likelihood(part.sum(axis=0), FLOOR) for part in parts], [1, 1, -1])

    found, second = contextual_split(tallies, FLOOR, 1.0)
    assert found == pytest.approx(gain(second))
    assert found >= 0.95 * max(gain(np.array(sides)) for sides in product([False, True], repeat=9))


def shard_of(folder, means_of):
    """Return random strings of phones 1 to 4, in which each phone passes through `means_of(left, centre)`."""
    random, frames, labels = np.random.default_rng(0), [np.zeros(2)] * REACH, []
    phones = random.integers(0, 5, 1500)
    for left, centre, right in zip(phones, phones[1:], phones[2:], strict=False):
        start = len(frames)
        frames += [random.normal(mean, 0.3) for mean in means_of(left, centre) for _ in range(random.integers(2, 5))]
        labels.append((start, len(frames), 1, left, centre, right, 0))
    np.save(folder / "0.npy", np.array(frames + frames[:REACH], np.float32))
    return Shard(folder / "0.takes", np.array(labels, LABEL))


def paths(model):
    return model.hmnet.paths[model.hmnet.triphones]


def test_sss_finds_the_context_that_matters_and_fills_the_unseen(tmp_path):
    def means_of(left, centre):
        return [
            (centre + 3 * (centre == 2 and left in (3, 4)), step) if not step else (centre, step) for step in (0, 2, 4)
        ]

    table = paths(
        grow_hmnet(
            [shard_of(tmp_path, means_of)],
            STATICS_ONLY,
            [*PHONES, "e"],
            Topology(states=17, start="phones", max_path=3),
        )
    )
    first = table[:, 2, 1, 0]
    assert first[3] == first[4] != first[0] == first[1] == first[2]
    assert first[5] in (first[0], first[3])  # phone 5 was never seen
    assert (table[:, 1:, :, :3] >= 0).all()


def test_a_word_final_phone_shares_the_plain_ones_states_except_where_it_differs(tmp_path):
    def means_of(_, centre):
        return [(min(centre, 3), step + 3 * (centre == step == 4)) for step in (0, 2, 4)]

    phones, topology = ("-", "a", "b", "c", "c #"), Topology(states=11, start="phones", max_path=3)
    inside, last = paths(grow_hmnet([shard_of(tmp_path, means_of)], STATICS_ONLY, phones, topology))[1, 3:, 1, :3]
    assert (inside == last).tolist() == [True, True, False]


def test_sss_lengthens_the_phone_that_has_four_parts(tmp_path):
    def means_of(_, centre):
        return [(centre, 2 * step) for step in range(4 if centre == 3 else 3)]

    table = paths(grow_hmnet([shard_of(tmp_path, means_of)], STATICS_ONLY, PHONES, Topology(states=14, start="phones")))
    assert (table[1, :, 1] >= 0).sum(axis=1).tolist() == [1, 3, 3, 4, 3]


def test_the_reports_start_shares_its_outer_states_and_mdl_stops_the_growth(tmp_path):
    shard = shard_of(tmp_path, lambda _, centre: [(0, 0), (centre, 2), (0, 4)])
    table = paths(grow_hmnet([shard], STATICS_ONLY, PHONES, Topology(states=100, max_path=3, mdl=20)))
    assert table.max() + 1 == 7
    assert len(np.unique(table[:, 1:, :, 0])) == 1


def test_mllt_undoes_a_rotation_that_all_states_share():
    random = np.random.default_rng(0)
    mixing = random.normal(0, 1, (4, 4))
    covariances = np.array([mixing @ np.diag(random.uniform(0.2, 3, 4)) @ mixing.T for _ in range(20)])
    rotation = mllt(covariances, np.ones(20))
    rotated = rotation @ covariances @ rotation.T
    deviations = np.sqrt(np.diagonal(rotated, axis1=1, axis2=2))
    assert rotated / deviations[:, None] / deviations[:, :, None] == pytest.approx(
        np.tile(np.eye(4), (20, 1, 1)), abs=0.02
    )


def test_a_tree_asks_only_about_phones_that_sound_alike_where_ml_sss_divides_freely(tmp_path):
    def means_of(left, centre):  # phones 1 and 2 sound alike, and so do 3 and 4; but 1 and 3 colour what follows
        return [
            ([0, 9, 10, 20, 21][centre], 6 * (centre == 2 and left in (1, 3) and not step) + step) for step in range(3)
        ]

    shard = shard_of(tmp_path, means_of)
    free, tree = (
        paths(
            grow_hmnet([shard], STATICS_ONLY, PHONES, Topology(method=method, states=14, start="phones", max_path=3))
        )[:, 2, 1, 0]
        for method in ("ml-sss", "tree")
    )
    assert free[1] == free[3] != free[2] == free[4]
    assert len(set(tree)) == 2
    assert tree[1] != tree[3]


def test_the_original_sss_splits_the_widest_state_though_another_would_gain_more(tmp_path):
    noise = np.random.default_rng(1)

    def means_of(left, centre):
        first = {1: (noise.normal(0.7 * (left > 2), 3), 0), 2: (1.5 * (left > 2), 8)}.get(centre, (0, 8 * centre + 8))
        return [first, (0, first[1] + 2), (0, first[1] + 4)]

    shard = shard_of(tmp_path, means_of)
    for method, split in (("sss", 1), ("ml-sss", 2)):
        table = paths(
            grow_hmnet([shard], STATICS_ONLY, PHONES, Topology(method=method, states=14, start="phones", max_path=3))
        )
        assert [phone for phone in range(1, 5) if len(np.unique(table[:, phone])) > 4] == [split]


def test_frequent_half_syllables_own_their_states_and_rare_ones_borrow_their_phones():
    phones, (k, t, a, n) = ("-", "k", "t", "a", "n"), range(1, 5)
    said = [0, k, a, n, 0] * 30 + [0, t, a, 0] * 3
    labels = np.array([(0, 1, 1, *three, 0) for three in zip(said, said[1:], said[2:], strict=False)], LABEL)
    hmnet = half_syllable_hmnet([Shard(None, labels)], phones, Topology(least_segments=20))
    table = hmnet.paths[hmnet.triphones][..., :3]
    alone = {phone: list(range(3 * phone - 2, 3 * phone + 1)) for phone in (k, t, a, n)}
    assert (table[0, t, a].tolist(), table[t, a, 0].tolist()) == (alone[t], alone[a])
    assert not set(table[0, k, a]) & set(alone[k])
    assert not set(table[a, n, 0]) & set(alone[n])
    assert table[k, a, 0].tolist() == [*table[k, a, n, :2], alone[a][2]]
    assert table[t, a, n].tolist() == [*alone[a][:2], table[k, a, n, 2]]
    assert hmnet.state_count == 13 + 5 + 4


def test_splitting_is_even_unless_it_follows_the_variance(tmp_path):
    noise = np.random.default_rng(1)
    shard = shard_of(
        tmp_path, lambda _, c: [(noise.choice([-4, 4]) * (c == 2 and step == 2), 9 * c + step) for step in (0, 2, 4)]
    )
    model = build_topology([shard], STATICS_ONLY, "-abcd", Topology(method="phones", pause_states=3))
    assert set(np.diff(split_mixtures([shard], model, 2, False, 0).mixtures.offsets)) == {2}
    grown = split_mixtures([shard], model, 16 / 15, True, 0).mixtures
    assert np.flatnonzero(np.diff(grown.offsets) > 1).tolist() == [paths(model)[0, 2, 0, 1]]
