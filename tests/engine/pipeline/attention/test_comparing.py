import random
from itertools import pairwise

from hmnet.pipeline.stages.attention.listening import clips
from hmnet.pipeline.stages.attention.reading import read_candidates
from hmnet.pipeline.stages.attention.spans import Candidate, compare
from hmnet.results import Word
from hmnet.text.terms import Term


def candidates(texts):
    return [Candidate([], Term(text)) for text in texts]


def texts(words):
    return "".join(word.term.text for word in words)


def test_spans_end_where_both_passes_end_a_word():
    spans = compare(
        candidates(["事故", "を", "人", "へ", "する"]), candidates(["自己", "を", "否定", "す", "る", "ね"]), ""
    )
    assert [(texts(span.first), texts(span.second), span.agreed) for span in spans] == [
        ("事故", "自己", False),
        ("を", "を", True),
        ("人へ", "否定", False),
        ("する", "する", True),
        ("", "ね", False),
    ]


def test_spaces_count_in_a_language_that_has_them_and_capitals_do_not():
    spans = compare(candidates(["may", "be", "paris", "is"]), candidates(["maybe", "Paris", "is"]), " ")
    assert [(len(span.first), len(span.second), span.agreed) for span in spans] == [
        (2, 1, False),
        (1, 1, True),
        (1, 1, True),
    ]


def test_spans_keep_every_word_of_both_passes_in_order():
    rng = random.Random(0)
    for _ in range(300):
        first, second = (candidates(rng.choices(["a", "b", "ab", "bca"], k=rng.randrange(8))) for _ in range(2))
        spans = compare(first, second, "")
        assert [word for span in spans for word in span.first] == first
        assert [word for span in spans for word in span.second] == second
        assert all(before.agreed or after.agreed for before, after in pairwise(spans))


def test_the_decoders_text_is_read_into_the_first_passs_terms(neural):
    japanese = neural.model.writing
    words = read_candidates("はい、3.5キロで1,200円ですか? 三百円", neural.model)
    assert japanese.text_of([word.term for word in words]) == "はい3.5キロで1200円ですか300円"
    assert [(word.term.text, word.mark) for word in words if word.mark] == [("はい", "、"), ("か", "?")]


def test_long_segments_are_cut_at_their_longest_pauses():
    starts = [0.5 * number + 0.6 * (number >= 20) + 0.6 * (number >= 45) for number in range(60)]
    words = [Word("語", "ゴ", start, start + 0.5, 1) for start in starts]
    assert list(clips(words, 0, 60)) == [slice(0, 20), slice(20, 45), slice(45, 60)]
