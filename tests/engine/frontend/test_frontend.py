import numpy as np
import pytest

from hmnet.acoustic.neural.shape import LOG_MEL
from hmnet.frontend.features import FeatureStream, FrontEnd
from hmnet.frontend.mean import MeanSettings, RunningMean
from hmnet.frontend.spectra import FeatureConfig
from hmnet_training.gaussian.features import delta_transform

REPORT = FeatureConfig(kind="lpc", sample_rate=12000, shift=120, window=240, size=17, preemphasis=0.98)
AUDITORY = FeatureConfig(kind="plp+rasta+msg", sample_rate=8000, shift=80, window=200, bands=14, size=53, preemphasis=0)
SIGNAL = np.convolve(np.random.default_rng(0).normal(0.01, 0.1, 9000), [1, 0.8, 0.3]).astype(np.float32)


def first_frame(analysis):
    frame = SIGNAL[: analysis.window].astype(float)
    frame -= frame.mean()
    return (frame - analysis.preemphasis * np.append(frame[0], frame[:-1])) * analysis.taper


@pytest.mark.parametrize("analysis", [FeatureConfig(), LOG_MEL])
def test_mel_features_follow_their_formula(analysis):
    power = np.abs(np.fft.rfft(first_frame(analysis), analysis.transform_size)) ** 2
    expected = np.log(analysis.mel_bands() @ power + analysis.floor)
    if analysis.kind == "mfcc":
        expected = [np.mean(expected * np.cos(np.pi * n * (np.arange(24) + 0.5) / 24)) for n in range(13)]
    assert analysis.measure(SIGNAL, 1)[0] == pytest.approx(expected, abs=2e-3)


def test_the_lpc_cepstrum_is_that_of_the_all_pole_spectrum():
    frame = first_frame(REPORT)
    lags = np.correlate(frame, frame, "full")[len(frame) - 1 :][:17]
    predictor = np.linalg.solve(lags[np.abs(np.subtract.outer(range(16), range(16)))], lags[1:])
    cepstrum = 2 * np.fft.irfft(-np.log(np.abs(np.fft.rfft([1, *-predictor], 8192))))
    assert REPORT.measure(SIGNAL, 1)[0] == pytest.approx([np.log(lags[0]), *cepstrum[1:17]], abs=2e-3)


def test_the_report_has_34_features_whose_deltas_measure_slope():
    transform = delta_transform(17, deltas=1)
    ramp = np.outer(np.arange(9), np.arange(17.0))
    assert transform @ ramp.ravel() == pytest.approx([*ramp[4], *range(17)], abs=1e-4)


@pytest.mark.parametrize("analysis", [FeatureConfig(), REPORT, LOG_MEL, AUDITORY])
@pytest.mark.parametrize("seed", range(3))
def test_chunking_changes_no_bit(analysis, seed):
    front_end = FrontEnd(
        analysis, MeanSettings(), np.zeros(analysis.size, np.float32), delta_transform(analysis.size, 2)
    )
    stream, cuts = FeatureStream(front_end), np.sort(np.random.default_rng(seed).integers(0, len(SIGNAL), 40))
    pieces = [stream.push(piece) for piece in np.split(SIGNAL, [0, 1, *cuts])] + [stream.push(SIGNAL[:0], last=True)]
    whole = front_end.features(SIGNAL)
    assert len(whole) == len(SIGNAL) // analysis.shift
    assert np.array_equal(np.concatenate(pieces), whole)


def test_a_speakers_mean_holds_the_spectrum_still_but_not_the_level():
    front_end = FrontEnd(FeatureConfig(size=2), MeanSettings(), np.zeros(2, np.float32))
    statics = np.repeat(np.array([[3, 5], [3, 7]], np.float32), 20, axis=0)
    usual, own = (
        FeatureStream(front_end.for_speaker(mean)).centre(statics, last=True)
        for mean in (None, np.array([-9, 6], np.float32))
    )
    assert own[:, 1] == pytest.approx(statics[:, 1] - 6, abs=0.1)
    assert np.array_equal(own[:, 0], usual[:, 0])


def test_the_running_mean_is_that_of_the_speech_not_the_silence():
    speech, silence = np.tile([2, 5], (300, 1)), np.tile([-25, -5], (1000, 1))
    mean = RunningMean(MeanSettings(), np.zeros(2, np.float32))
    normalised = mean.push(np.concatenate([silence, speech]).astype(np.float32), last=True)
    assert normalised[-1] == pytest.approx([0, 0], abs=0.25)


def auditory(samples):
    """Return PLP, RASTA-PLP and the slow and fast halves of the modulation spectrogram."""
    return np.split(FrontEnd(AUDITORY).features(samples.astype(np.float32)), [1, 13, 25, 39], axis=1)[1:]


def test_plp_fits_poles_to_the_cube_root_of_the_weighted_bands():
    squares = (2 * np.pi * AUDITORY.band_edges()[1:-1]) ** 2
    equal_loudness = (squares + 56.8e6) * squares**2 / ((squares + 6.3e6) ** 2 * (squares + 0.38e9))
    loudness = (np.exp(AUDITORY.measure(SIGNAL[20:], 1)[0]) * equal_loudness) ** (1 / 3)
    lags = np.cos(np.pi * np.outer(range(13), np.arange(14) + 0.5) / 14) @ loudness
    predictor = np.linalg.solve(lags[np.abs(np.subtract.outer(range(12), range(12)))], lags[1:])
    cepstrum = 2 * np.fft.irfft(-np.log(np.abs(np.fft.rfft([1, *-predictor], 8192))))
    assert auditory(SIGNAL)[0][1] == pytest.approx(cepstrum[1:13], abs=2e-3)


def test_rasta_does_not_hear_a_fixed_channel_and_plp_does():
    plain, filtered = auditory(SIGNAL), auditory(np.convolve(SIGNAL, [1, -0.9])[: len(SIGNAL)])
    plp, rasta = (np.abs(plain[kind] - filtered[kind])[60:].mean() for kind in (0, 1))
    assert rasta < 0.1 * plp
    assert plain[1][60:].std(axis=0).min() > 1e-3


def test_the_modulation_spectrogram_sorts_slow_swells_from_fast_ones_and_compresses_level():
    times = np.arange(16000) / 8000

    def swelling(hertz, level=0.1):
        return auditory(level * np.sin(2 * np.pi * 1000 * times) * (1 + 0.5 * np.sin(2 * np.pi * hertz * times)))

    (slow_at_2, fast_at_2), (slow_at_12, fast_at_12) = (
        [x[100:].std(axis=0).max() for x in swelling(hertz)[2:]] for hertz in (2, 12)
    )
    assert slow_at_2 > 1.5 * slow_at_12
    assert fast_at_12 > 1.3 * fast_at_2
    assert swelling(2, 0.16)[2][100:].max() == pytest.approx(2 * swelling(2, 0.01)[2][100:].max(), rel=0.2)
