import numpy as np
import pytest

from hmnet_training.neural.clips import LabelledClip, Source, join_clips
from hmnet_training.neural.rows import Labels
from hmnet_training.neural.targets import IGNORED, Targets
from hmnet_training.neural.topology import target_states

RATE = 16000


def test_speech_trains_its_own_language_and_a_pause_trains_all():
    targets = Targets({"ja": 3, "en": 4})
    phones = [0, targets.phones_of("ja")[2], targets.phones_of("en")[1], targets.unlabelled_phone("und")]
    states = target_states(Labels(np.array(phones), np.array([0, 1, 3, 5])), targets.hmnet, 6)
    japanese, english, classes = targets.outputs[:, states].tolist()
    assert japanese == [0, 2, 4, IGNORED, IGNORED, IGNORED]
    assert english == [0, IGNORED, IGNORED, 1, 4, IGNORED]
    assert classes == [3, 0, 0, 1, 1, 2]
    assert targets.sizes == [5, 7, 4]


def test_one_language_has_one_softmax_over_its_own_states():
    assert Targets({"ja": 3}).outputs.tolist() == [[0, 1, 2, 3, 4]]


def test_sources_get_their_shares_of_the_time_and_long_clips_are_cut_in_pauses(tmp_path):
    pcm = np.arange(10 * RATE).astype(np.int16)
    long = LabelledClip(pcm, np.array([1, 0, 2]), np.array([0, 4, 5]) * RATE)
    short = LabelledClip(pcm[:RATE], np.array([3]), np.array([0]))
    clips = join_clips([Source([long], 0.75), Source([short], 0.25)], tmp_path)
    assert (clips.offsets / RATE).tolist() == [0, 4.5, 10, 11]
    assert [phones.tolist() for phones in clips.phones] == [[1, 0], [0, 2], [3]]
    assert clips.starts[1].tolist() == [0, RATE / 2]
    assert (clips.weights * np.diff(clips.offsets))[2] == pytest.approx(0.25)
