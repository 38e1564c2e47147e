import os
import time

import pytest

from hmnet import HmnetError
from hmnet_training.jobs import each, workers


def test_results_come_in_order_and_only_a_few_calls_run_ahead():
    taken = []
    with workers(2):
        results = each(abs, (taken.append(number) or -number for number in range(50)))
        assert (next(results), len(taken)) == (0, 5)
        assert list(results) == list(range(1, 50))


def test_a_worker_that_dies_is_an_error_that_says_what_to_do():
    with pytest.raises(HmnetError, match="a worker died"), workers(2):
        list(each(os._exit, [1]))


def test_an_interrupt_does_not_wait_for_calls_in_hand():
    def interrupted():
        with workers(2):
            next(each(time.sleep, [0, 3600, 3600]))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    with workers(2):
        assert list(each(abs, [-1, -2])) == [1, 2]
