import numpy as np
import pytest

from hmnet.acoustic.neural.languages import SharedOutputs
from hmnet.pipeline.language_identification import LanguageIdentifier
from hmnet.pipeline.steps import Step

OUTPUTS = SharedOutputs({"ja": 1, "en": 1})
CLASSES = ["ja", "en", "und", "pause"]
RATE = 50
STEP = 20


def scores_of(*stretches):
    """The first column numbers the frames."""
    classes = np.concatenate([np.full(round(seconds * RATE), CLASSES.index(name)) for name, seconds in stretches])
    scores = np.zeros((len(classes), OUTPUTS.size), np.float32)
    scores[:, 0] = np.arange(len(classes))
    scores[np.arange(len(classes)), 2 + classes] = 12
    return scores


def decide(scores, languages=("ja", "en")):
    """Return each frame's number and language as they come out, and the most frames that ever waited."""
    identifier = LanguageIdentifier(OUTPUTS, languages, RATE)
    frames, heard, longest_wait = [], [], 0
    for start in range(0, len(scores), STEP):
        for step, language in identifier.push(
            Step(scores[start : start + STEP], ends_at_checkpoint=start + STEP < len(scores))
        ):
            frames += step.scores[:, 0].tolist()
            heard += [language] * len(step.scores)
        longest_wait = max(longest_wait, min(start + STEP, len(scores)) - len(frames))
    return frames, heard, longest_wait


def languages_of_speech(*stretches, languages=("ja", "en")):
    """Return the languages given to each stretch that is not a pause."""
    _, heard, _ = decide(scores_of(*stretches), languages)
    ends = np.cumsum([round(seconds * RATE) for _, seconds in stretches])
    parts = np.split(heard, ends[:-1])
    return ["+".join(dict.fromkeys(part)) for (name, _), part in zip(stretches, parts, strict=True) if name != "pause"]


@pytest.mark.parametrize("pause", [0.25, 0.5, 2])
@pytest.mark.parametrize("lead", [0, 0.1, 0.26])
def test_each_turn_gets_its_language_from_its_first_frame(pause, lead):
    turns = [("pause", lead), ("en", 2), ("pause", pause), ("ja", 2), ("pause", pause), ("en", 2), ("pause", 1)]
    assert languages_of_speech(*turns) == ["en", "ja", "en"]


def test_a_foreign_word_within_a_sentence_stays_in_its_language():
    assert languages_of_speech(("ja", 2), ("en", 0.9), ("ja", 1)) == ["ja", "ja", "ja"]
    assert languages_of_speech(("ja", 2), ("pause", 0.3), ("en", 0.6), ("ja", 1)) == ["ja", "ja", "ja"]


def test_a_long_stretch_changes_the_language_without_a_pause():
    assert languages_of_speech(("und", 4), ("ja", 4), ("en", 4)) == ["und", "ja", "en"]


def test_a_doubtful_word_leans_to_the_first_language_and_to_the_conversation():
    doubtful = [("en", 0.24), ("ja", 0.14), ("pause", 1)]
    assert languages_of_speech(*doubtful) == ["ja", "ja"]
    assert languages_of_speech(("en", 2), ("pause", 1), *doubtful) == ["en", "en", "en"]


def test_a_language_that_the_model_lacks_needs_long_evidence():
    assert languages_of_speech(("en", 3), ("pause", 1), ("ja", 0.4), languages=["ja"]) == ["und", "ja"]
    assert languages_of_speech(("und", 0.36), ("pause", 1)) == ["ja"]


def test_clear_speech_waits_for_less_than_a_second():
    _, _, longest_wait = decide(scores_of(("pause", 0.7), ("en", 3), ("pause", 1), ("ja", 3)))
    assert 0 < longest_wait < RATE


@pytest.mark.parametrize("seed", range(30))
def test_every_frame_comes_out_once_and_in_order(seed):
    random = np.random.default_rng(seed)
    scores = scores_of(*[(random.choice(CLASSES), random.exponential(0.4)) for _ in range(60)])
    frames, _, longest_wait = decide(scores)
    assert frames == list(range(len(scores)))
    assert longest_wait < 15 * RATE
