import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from hmnet.options import Options
from hmnet.pipeline.blocks import FeatureBlocks
from hmnet.pipeline.finished import FinishedSegment, StableWord
from hmnet.pipeline.first_pass import FirstPass
from hmnet.pipeline.stages.written_form import write_out
from hmnet.pipeline.task import Task
from hmnet.results import Final, Partial, Segment, Word
from hmnet.search.lattice import NO_WORD
from hmnet.text.terms import Term
from synthetic import RATE, plain, say, talk

DIALOGUE = ("すみません", "駅はどこですか", "あの建物の隣です")


def written(model, notation, stable_words=(), **options):
    """Words may end in a second pass's mark. `_` is half a second of pause, and `~` starts a filler."""
    terms = []
    words = []
    time = 0.0
    for item in notation.split():
        text = item.rstrip(",.?!").lstrip("~")
        if item != "_":
            terms.append(Term(text, kind="filler" if item[0] == "~" else "word"))
            words.append(Word(text, "", time, time + 0.5, 1.0, punctuation=item.partition(text)[2]))
        time += 0.5
    result = Segment(0, "", 0, time, 1.0, "pooled", words=words)
    segment = FinishedSegment(result, terms, Task(model, Options(**options)), None, None)
    return write_out(replace(segment, stable_words=stable_words)).result


def test_wording_and_pauses_both_count(gaussian):
    assert written(gaussian.model, "はい _ そう です _ 明日 も 来 ます か").text == "はい、そうです。明日も来ますか？"
    assert written(gaussian.model, "赤い 花 と 白い 花 です").text == "赤い花と白い花です。"
    assert written(gaussian.model, "赤い 花 と _ 白い 花 です").text == "赤い花と、白い花です。"


def test_a_word_stays_bare_and_a_filler_has_no_mark(gaussian):
    words = written(gaussian.model, "はい ~えー _ そう です").words
    assert [(word.text, word.punctuation) for word in words] == [
        ("はい", "、"),
        ("えー", ""),
        ("そう", ""),
        ("です", "。"),
    ]


def test_a_second_passs_marks_come_out_in_the_same_style(gaussian):
    notation = "赤い, 花 と! 白い 花 です?"
    assert written(gaussian.model, notation).text == "赤い、花と。白い花です？"
    assert written(gaussian.model, notation, punctuation=False).text == "赤い花と白い花です"


def test_numbers_stay_apart_without_punctuation(gaussian):
    assert written(gaussian.model, "120 350 です").text == "120、350です。"
    assert written(gaussian.model, "120 350 です", punctuation=False).text == "120 350です"


def test_a_stable_word_keeps_the_pause_that_it_had(gaussian):
    stable = [StableWord(Term(text), 0.0) for text in ("赤い", "花", "と", "白い")]
    assert written(gaussian.model, "赤い 花 と _ 白い 花 です", stable).text == "赤い花と白い花です。"
    assert written(gaussian.model, "青い 花 と _ 白い 花 です", stable).text == "青い花と、白い花です。"


def test_a_stream_settles_marks_before_the_segment_ends_and_agrees_with_a_file(recognizer):
    audio = np.concatenate([talk(*DIALOGUE, pause=0), np.zeros(2 * RATE, np.int16)])
    stream = recognizer.stream(sample_rate=RATE, endpoint_silence=1.5)
    events = [event for piece in np.array_split(audio, 70) for event in stream.feed(piece)] + stream.finish()
    [final] = [event.segment for event in events if isinstance(event, Final)]
    partials = [event for event in events if isinstance(event, Partial)]
    assert re.match("すみません[、。].+ですか？", partials[-1].stable)
    assert all(final.text.startswith(each.stable) and each.text.startswith(each.stable) for each in partials)
    assert final.text == "".join(word.text + word.punctuation for word in final.words)
    assert final.text == recognizer.recognize(audio, sample_rate=RATE, endpoint_silence=1.5).text


@pytest.mark.parametrize("punctuation", [True, False])
def test_the_option_holds_for_alternatives_too(recognizer, punctuation):
    [segment] = recognizer.recognize(say(DIALOGUE[1]), sample_rate=RATE, n_best=4, punctuation=punctuation).segments
    texts = [segment.text, *(alternative.text for alternative in segment.alternatives)]
    assert len({plain(text) for text in texts}) == len(texts) > 1
    assert all(text.endswith(("。", "？")) == punctuation for text in texts)


def test_the_pauses_of_a_partial_path_are_those_of_the_lattice(recognizer):
    task = Task(recognizer.model, Options())
    first_pass = FirstPass(task)
    blocks = FeatureBlocks(task, RATE)
    audio = talk(*DIALOGUE, pause=0.4) / np.float32(32768)
    for _ in first_pass.search_whole([*blocks.push(audio), *blocks.end_run()]):
        pass
    pauses = first_pass.decoder.pauses_before_words()
    words = [step.frames for step in first_pass.decoder.finish().best_path() if step.label != NO_WORD]
    assert pauses[1:] == [word[0] - before[-1] for before, word in pairwise(words)]
    assert max(pauses) > 0.4 * recognizer.model.frame_rate


def test_numbers_in_two_segments_do_not_fuse(neural):
    assert neural.recognize(talk("120", "350"), sample_rate=RATE, punctuation=False).text == "120 350"
