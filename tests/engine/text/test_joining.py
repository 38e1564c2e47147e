from functools import reduce

import pytest

from hmnet.text import writing_for
from hmnet.text.joining import Passage, join


@pytest.mark.parametrize(
    ("parts", "joined"),
    [
        ("はい。:ja|Yes.:en|No.:en|いいえ。:ja|どうぞ。:ja", "はい。 Yes. No. いいえ。どうぞ。"),
        ("はい。:ja|NHK:ja|です:ja", "はい。NHKです"),
        ("はい:ja|:und|25:en|:en|です:ja", "はい 25 です"),
        ("120:ja|350:ja", "120 350"),
    ],
)
def test_a_space_stands_wherever_either_side_is_english(parts, joined):
    passages = [Passage(*part.split(":")) for part in parts.split("|")]
    assert join(passages) == joined
    assert reduce(Passage.followed_by, passages, Passage()).text == joined


def test_segments_that_state_no_language_are_joined_in_the_usual_way():
    passages = [Passage("はい。"), Passage("どうぞ。")]
    assert join(passages, writing_for("ja")) == "はい。どうぞ。"
    assert join(passages) == "はい。 どうぞ。"
