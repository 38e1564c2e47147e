import pytest

from hmnet import InputError
from hmnet.results import Word
from hmnet_training.evaluation.speakers import ReferenceTurn, read_rttm, wrong_speakers

TURNS = [ReferenceTurn("a", 0, 3), ReferenceTurn("b", 3, 5.2)]


@pytest.mark.parametrize(
    ("labels", "wrong"),
    [("2221111", 0), ("1111111", 3), ("1232244", 4), ("1112111", 3)],
)
def test_labels_are_paired_one_to_one_with_speakers(labels, wrong):
    words = [Word("x", "", second, second + 1, 1, [], speaker=label) for second, label in enumerate(labels)]
    assert wrong_speakers(words, TURNS) == wrong


def test_a_bad_line_of_an_rttm_file_is_named(tmp_path):
    (tmp_path / "a.rttm").write_text(";; a comment\nSPEAKER a 1 soon 2 <NA> <NA> b\n")
    with pytest.raises(InputError, match="line 2"):
        read_rttm(tmp_path / "a.rttm")
