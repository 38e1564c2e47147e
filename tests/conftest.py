import pytest

import hmnet
from serving import Server
from synthetic import HOTEL, encode, say


@pytest.fixture(scope="session")
def gaussian():
    return hmnet.load("ja-hmnet")


@pytest.fixture(scope="session")
def neural():
    return hmnet.load("ja-neural")


@pytest.fixture(params=["gaussian", "neural"])
def recognizer(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def hotel_wav(tmp_path_factory):
    path = tmp_path_factory.mktemp("audio") / "hotel.wav"
    path.write_bytes(encode(say(HOTEL)))
    return path


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running
