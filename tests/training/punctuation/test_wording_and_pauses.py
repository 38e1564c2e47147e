import random

import numpy as np
import pytest

from hmnet.results import Segment, Word
from hmnet.text import writing_for
from hmnet.text.mark_model import Mark, MarkModel
from hmnet.text.punctuation import PAUSES_FILE, WORDING_FILE, Boundary, Punctuator
from hmnet_training.punctuation import pauses, wording

NOUNS = ["cat", "dog", "bird", "fish"]


def recording(chance):
    """The wording cannot tell whether a comma follows the first noun. The pause can."""
    first, second = chance.choices(NOUNS, k=2)
    pause = chance.choice([0, 0.3])
    words = [
        Word(text, "", n + pause * (n > 2), n + 1 + pause * (n > 2), 1)
        for n, text in enumerate(["well", "a", first, second])
    ]
    return pauses.Recording(
        f"well, a {first}{',' if pause else ''} {second}.", [Segment(0, "", 0, 5, 1, "", words=words)]
    )


@pytest.mark.parametrize("language", ["und", "en"])
def test_marks_are_learnt_from_text_and_pauses_from_speech(tmp_path, language):
    writing = writing_for(language)
    chance = random.Random(0)
    recordings = [recording(chance) for _ in range(300)]
    lines = [line for each in recordings for line in (each.transcript, f"is it a {chance.choice(NOUNS)}?")]
    wording.train([wording.examples_of(lines, writing)], writing.mark_context).save(tmp_path / WORDING_FILE)
    pauses.save(pauses.tune(MarkModel.load(tmp_path / WORDING_FILE), recordings, writing), tmp_path / PAUSES_FILE)

    marks = Punctuator.load(tmp_path, writing.mark_context).marks
    for pause, mark in ((0, Mark.NONE), (0.3, Mark.COMMA)):
        boundaries = [Boundary("well", "a"), Boundary("a", "cat"), Boundary("cat", "dog", pause), Boundary("dog", None)]
        assert marks(boundaries) == [Mark.COMMA, Mark.NONE, mark, Mark.FULL_STOP]
    question = [Boundary("is", "it"), Boundary("it", "a"), Boundary("a", "cat"), Boundary("cat", None)]
    assert marks(question)[-1] == Mark.QUESTION


def test_a_sample_of_a_text_has_about_the_size_asked_for():
    lines = [f"{number:010}" for number in range(10_000)]
    sample = wording.sample_lines(lines, 20_000)
    assert len(set(sample)) == 2000
    assert np.ptp([int(line) for line in sample]) > 5000
