import resource
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hmnet import HmnetError, InputError
from hmnet.model.loading import read_arrays, read_card
from hmnet.model.store import BUNDLED
from hmnet_training.publishing import check_name_is_free, publish

CARD = read_card(BUNDLED / "ja-hmnet").model_copy(update={"name": "mine"})


def parts(value, size=1000):
    return {
        "acoustic": {"x": np.full(10, value)},
        "phones": {"x": np.full(1000, value)},
        "words": {"x": np.full(size, value)},
    }


def values_in(folder):
    files = read_card(folder).files
    assert len(list(folder.iterdir())) == len(files) + 1
    return {int(read_arrays(folder, part, checksum)["x"][0]) for part, checksum in files.items()}


def publish_together(models, replace):
    """Return the values that were published without an error."""
    start = threading.Barrier(4)

    def attempt(value):
        start.wait()
        try:
            publish(CARD, parts(value, 200_000), models, replace=replace)
        except InputError as error:
            assert "already has a model named mine" in str(error)  # noqa: PT017
            return None
        return value

    with ThreadPoolExecutor(4) as pool:
        return [value for value in pool.map(attempt, range(4)) if value is not None]


def test_publishers_of_one_name_leave_one_whole_model(tmp_path):
    for _ in range(10):
        assert len(publish_together(tmp_path, replace=True)) == 4
        assert len(values_in(tmp_path / "mine")) == 1


def test_without_force_only_the_first_publisher_wins(tmp_path):
    [winner] = publish_together(tmp_path, replace=False)
    assert values_in(tmp_path / "mine") == {winner}


def test_a_bundled_models_name_is_not_free(tmp_path):
    with pytest.raises(InputError, match="bundled model ja-neural"):
        check_name_is_free("ja-neural", tmp_path)


def test_a_full_disk_leaves_the_old_model_and_nothing_of_the_new(tmp_path):
    publish(CARD, parts(1), tmp_path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, limits[1]))
    try:
        for name in ("mine", "other"):
            with pytest.raises(HmnetError, match=r"cannot write .*too large"):
                publish(CARD.model_copy(update={"name": name}), parts(2, 500_000), tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert values_in(tmp_path / "mine") == {1}
    assert not (tmp_path / "other").exists()
