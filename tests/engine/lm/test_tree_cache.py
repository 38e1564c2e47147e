from dataclasses import replace

import numpy as np
import pytest

from hmnet.lm import decoding_network
from plain_search import PHONES, random_network


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HMNET_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(decoding_network, "_FEWEST_CACHED_NGRAMS", 0)
    return tmp_path / "cache"


def trees(seed=0, *, published=True):
    network = replace(random_network(np.random.default_rng(seed)), published=published)
    language_model = network.language_model(PHONES)
    return language_model.start, language_model.shared.states.tolist(), language_model.shared.nodes.tolist()


def test_each_network_finds_its_own_trees_without_building_them(cache, monkeypatch):
    built = [trees(seed, published=False) for seed in (0, 1)]
    assert built[0] != built[1]
    assert not cache.exists()
    assert [trees(0), trees(1)] == built
    monkeypatch.setattr(decoding_network, "_trees_of", None)
    assert [trees(0), trees(1)] == built


@pytest.mark.parametrize("kept", [0, 10, 24, -16])
def test_a_file_that_is_cut_short_is_made_again(cache, kept):
    built = trees()
    [path] = cache.iterdir()
    whole = path.read_bytes()
    path.unlink()
    path.write_bytes(whole[:kept])
    assert trees() == built
    assert path.read_bytes() == whole


def test_trees_are_built_where_no_cache_can_be_written(cache):
    cache.touch()
    assert trees() == trees(published=False)


def test_only_the_recently_used_are_kept(cache):
    trees(0)
    [favourite] = cache.iterdir()
    inode = favourite.stat().st_ino
    with favourite.open():  # so that no other file gets its inode
        for seed in range(1, 9):
            trees(seed)
            trees(0)
        assert len(list(cache.iterdir())) == 6
        assert favourite.stat().st_ino == inode
