import numpy as np
import pytest

from hmnet.speakers.embeddings import cut_into_clips, embed_segment, loud_stretches
from synthetic import HOTEL, RATE, WEATHER, say, say_low


def embedding_of(samples):
    times = np.array([(0, len(samples) / RATE)])
    return embed_segment(samples.astype(np.float32) / 32768, 0, times).clips[0]


def test_an_embedding_follows_the_voice_and_not_the_words():
    hotel = embedding_of(say(HOTEL))
    assert hotel @ embedding_of(say(WEATHER)) > hotel @ embedding_of(say_low(HOTEL)) + 0.2


def test_clips_end_at_long_pauses_and_are_short():
    times = np.array([(0, 0.3), (0.7, 1.5), (1.5, 2.3), (2.4, 3.1), (3.1, 3.9)])
    assert [len(clip) for clip in cut_into_clips(times)] == [1, 2, 2]


@pytest.mark.parametrize("times", [[(0, 0)], [(0.5, 0.51)], [(0.9, 1.4)], [(0, 0.6), (0.4, 0.4), (2, 3)]])
def test_words_with_little_or_no_audio_are_embedded(times):
    embeddings = embed_segment(np.zeros(RATE, np.float32), 0, np.array(times, float))
    assert len(embeddings.words) == len(times)
    assert np.isfinite(embeddings.words).all()


def test_loud_stretches_leave_out_pauses():
    noise = np.random.default_rng(0).standard_normal(RATE // 4).astype(np.float32)
    samples = np.concatenate([noise, np.zeros(RATE // 2, np.float32), noise])
    assert loud_stretches(samples, 10, 11)[:, 0].tolist() == [10, 10.125, 10.75, 10.875]
    assert loud_stretches(samples[:0], 10, 11).tolist() == [[10, 11]]
