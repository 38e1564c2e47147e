import pytest

from hmnet.text import writing_for
from hmnet_training.evaluation.punctuation import count_matches

JAPANESE = writing_for("ja")


@pytest.mark.parametrize(
    ("transcript", "text", "commas", "sentence_ends"),
    [
        ("はい、そうです。行きますか？", "はい、そうです？行きますか。", (1, 1, 1), (2, 2, 2)),
        ("はい、そうです。", "はい。そう、です", (0, 1, 1), (0, 1, 1)),
        ("ええ、雨です！「傘は？」", "あのええと、飴です。傘は。", (1, 1, 1), (2, 2, 2)),
        ("1,200円と3.5キロです。", "千二百円と3.5キロです。", (0, 0, 0), (1, 1, 1)),
        ("行きます。はい。駅です。", "行きます。駅です。", (0, 0, 0), (2, 3, 2)),
        ("はい。", "", (0, 0, 0), (0, 1, 0)),
    ],
)
def test_marks_are_matched_by_place_and_class(transcript, text, commas, sentence_ends):
    assert count_matches(transcript, text, JAPANESE) == (commas, sentence_ends)


def test_a_transcript_without_marks_is_not_scored():
    assert count_matches("はいそうです", "はい、そうです。", JAPANESE) is None


def test_f1_is_the_harmonic_mean_of_precision_and_recall():
    matches = count_matches("あ、い、う、え、お", "あ、いうえお", JAPANESE).commas
    assert matches.f1 == pytest.approx(2 / (1 / 1 + 1 / 0.25))
