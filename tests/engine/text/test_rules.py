import pytest

from hmnet import InputError
from hmnet.text.letter_to_sound import Rules

RULES = """
# Made-up spelling.
<front> = e i
c -> s / _ <front>
c -> k
ch -> tS | k
h -> / _ #
s -> z / <front> _ <front>
"""


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("Cica", ["s i k a"]),
        ("chach", ["tS a tS", "tS a k", "k a tS", "k a k"]),
        ("hah", ["h a"]),
        ("ise's", ["i z e s"]),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_longest_rule_that_fits_applies(word, expected, ending):
    assert [" ".join(phones) for phones in Rules(RULES.replace("\n", ending)).pronounce(word)] == expected


def test_variants_do_not_multiply_without_limit():
    assert len(Rules(RULES).pronounce("ch" * 200)) == 16


def test_every_bad_line_is_named():
    with pytest.raises(
        InputError, match=r"(?s)r.txt, line 1: expected.*line 2: <v> is not defined.*line 3: `-` is the pause"
    ):
        Rules("a b\na -> b / <v> _\nh -> -", "r.txt")
