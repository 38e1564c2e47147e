import re
import shutil
from xml.etree import ElementTree

import pytest

from hmnet_training.drawing import draw_lattices, draw_phone, rendered


def test_a_phones_picture_has_its_states_and_paths(gaussian, neural):
    hmnet, phone = gaussian.model.hmnet, gaussian.model.card.phones.index("ts")
    states = set(hmnet.paths[hmnet.triphones[:, phone]].ravel().tolist()) - {-1}
    assert set(map(int, re.findall(r"state (\d+)", draw_phone(gaussian.model, "ts").source))) == states
    assert re.findall(r"(\w+) -> (\w+)", draw_phone(neural.model, "a").source) == [
        ("1", "26"),
        ("26", "out"),
        ("in", "1"),
    ]


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_a_lattices_picture_shows_its_likely_words_as_they_are_written():
    links = 'J=0 S=0 E=1 W="<a\\"\\\\N&amp;>" p=0.7\nJ=1 S=0 E=1 W=b p=0.299\nJ=2 S=0 E=1 W=c p=0.001'
    picture = ElementTree.fromstring(rendered(draw_lattices([f"I=0 t=0.00\nI=1 t=0.50\n{links}"]), ".svg"))
    assert {node.text for node in picture.iterfind(".//{*}text")} == {
        "0.00",
        "0.50",
        '<a"\\N&amp;>',
        "0.70",
        "b",
        "0.30",
    }
