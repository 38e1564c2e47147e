import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from hmnet.lm import decoding_network
from plain_search import PHONES, random_network


def test_requests_that_arrive_together_compile_the_trees_once(monkeypatch):
    compile_trees = decoding_network._trees_of

    def slowly(*arguments):
        time.sleep(0.05)
        return compile_trees(*arguments)

    monkeypatch.setattr(decoding_network, "_trees_of", slowly)
    network = random_network(np.random.default_rng(0))
    with ThreadPoolExecutor(4) as pool:
        language_models = list(pool.map(network.language_model, [PHONES] * 4))
    assert len({id(language_model.shared) for language_model in language_models}) == 1


def test_a_compiled_network_can_go_to_another_process():
    network = random_network(np.random.default_rng(0))
    nodes = network.language_model(PHONES).shared.nodes
    assert np.array_equal(pickle.loads(pickle.dumps(network)).language_model(PHONES).shared.nodes, nodes)
