import numpy as np
import pytest

from hmnet.frontend.mean import MeanSettings, RunningMean
from hmnet.frontend.spectra import FeatureConfig
from hmnet.frontend.tones import DELAY_SECONDS, ToneDetector
from synthetic import HOTEL, RATE, WEATHER, say
from tones import TONES, cadence

CONFIG = FeatureConfig()
DELAY = round(DELAY_SECONDS * CONFIG.frame_rate)


def verdicts(samples, cuts=(), config=CONFIG):
    detector = ToneDetector(config)
    ends = [*cuts, len(samples)]
    frame_counts = np.diff(np.array(ends) // config.shift, prepend=0)
    pieces = np.split(samples.astype(np.float32), cuts)
    pairs = zip(pieces, frame_counts, strict=True)
    return np.concatenate([detector.push(piece, count, last=False) for piece, count in pairs])


@pytest.mark.parametrize("seed", range(20))
def test_one_or_two_sinusoids_of_any_frequency_and_level_are_a_tone(seed):
    random = np.random.default_rng(seed)
    tone = cadence(random.uniform(300, 3400, random.integers(1, 3)), random.uniform(0.1, 0.6), 0.2, 3)
    noisy = 10 ** random.uniform(-2, 0) * (tone + random.normal(0, 0.02, len(tone)))
    assert verdicts(noisy)[DELAY:].all()


def test_silence_is_not_a_tone():
    assert not verdicts(np.zeros(RATE)).any()


def test_drums_in_music_are_not_speech():
    music = np.tile(TONES["chords"], 2)
    beat = np.convolve(np.random.default_rng(0).normal(0, 0.05, RATE // 2), np.ones(6) / 6, "same")
    beat[RATE // 5 :] = 0
    assert verdicts(music + np.resize(beat, len(music)))[200:].all()


@pytest.mark.parametrize("text", [HOTEL, WEATHER, "はい", "うん", "いいえ"])
@pytest.mark.parametrize("half_tone", [0.0, -8.0])
def test_speech_is_not_a_tone(text, half_tone):
    samples = say(text, half_tone=half_tone) / 32768
    is_loud = np.abs(samples[: len(samples) // 160 * 160]).reshape(-1, 160).max(axis=1) > 0.05
    assert verdicts(np.pad(samples, (0, RATE)))[DELAY:][: len(is_loud)][is_loud].mean() < 0.05


def test_hiss_with_a_resonance_is_not_a_tone():
    noise = np.random.default_rng(0).normal(0, 0.01, 5 * RATE)
    formant = np.hanning(120) * np.sin(2 * np.pi * 1500 * np.arange(120) / RATE)
    assert not verdicts(np.convolve(noise, formant / 8, "same")).any()


@pytest.mark.parametrize("config", [CONFIG, FeatureConfig(sample_rate=12000, shift=120)])
def test_chunking_changes_no_verdict(config):
    samples = np.concatenate([TONES["keys"], say(HOTEL) / 32768, TONES["chords"]])
    cuts = np.sort(np.random.default_rng(0).integers(0, len(samples), 300))
    whole = verdicts(samples, config=config)
    assert len(whole) == len(samples) // config.shift
    assert 0.3 < whole.mean() < 0.9
    assert np.array_equal(verdicts(samples, cuts, config), whole)


def test_a_tone_leaves_no_trace_in_the_running_mean():
    settings = MeanSettings(emphasis=0)
    statics = np.repeat(np.array([[0, 9], [0, 0]], np.float32), 100, axis=0)
    tones = np.roll(statics[:, 1] > 0, settings.look_ahead)

    def last_frame(tones):
        return RunningMean(settings, np.zeros(2, np.float32)).push(statics, last=True, tones=tones)[-1]

    assert last_frame(None)[1] < -3
    assert last_frame(tones) == pytest.approx([0, 0], abs=1e-4)
