import numpy as np

from hmnet_training.speakers.projection import train


def test_the_projection_tells_new_speakers_apart_despite_what_they_say():
    random = np.random.default_rng(0)

    def clips_of_a_speaker():
        voice = np.tile(random.standard_normal(37), (30, 1))
        words = 10 * random.standard_normal((30, 3))
        return (np.hstack([voice, words]) + 0.2 * random.standard_normal((30, 40))).astype(np.float32)

    projection = train([clips_of_a_speaker() for _ in range(300)])
    one, other = (projection.embeddings(clips_of_a_speaker()) for _ in range(2))
    assert (one @ one.T).mean() > 0.6
    assert abs((one @ other.T).mean()) < 0.4
