"""Measure what error rates leave out: robustness, confidence and word times."""

import io

import numpy as np
import soundfile
import soxr

import hmnet
from common import JAPANESE, RATE, UNHEARD_NOISES, parser, row, table, trials
from hmnet_training.corpus.noise import add_noise
from hmnet_training.evaluation.calibration import words_right
from hmnet_training.evaluation.evaluate import Evaluation, Trial, evaluate
from hmnet_training.neural.pipeline import read_noises


def telephone(samples: np.ndarray) -> np.ndarray:
    file = io.BytesIO()
    soundfile.write(file, soxr.resample(samples, RATE, 8000).clip(-1, 1), 8000, "ULAW", format="WAV")
    return soxr.resample(soundfile.read(io.BytesIO(file.getvalue()), dtype="float32")[0], 8000, RATE)


def with_noise(speech: list[Trial], noise: np.ndarray) -> list[Trial]:
    starts = np.random.default_rng(0).integers(len(noise), size=len(speech))
    parts = (
        noise.take(range(start, start + len(trial.samples)), mode="wrap")
        for trial, start in zip(speech, starts, strict=True)
    )
    return [
        Trial(trial.utterance, add_noise(trial.samples, part, 10)) for trial, part in zip(speech, parts, strict=True)
    ]


def calibration(evaluation: Evaluation) -> tuple[float, float]:
    """Return the expected calibration error over ten bins, and the area under the ROC curve."""
    confidences, right = [], []
    for outcome in evaluation.outcomes:
        words = [word for word in outcome.result.words if not word.filler]
        confidences += [word.confidence for word in words]
        right += words_right(outcome.reference, [JAPANESE.scoring_units(word.text) for word in words])
    confidences, right = np.array(confidences), np.array(right)
    gaps = np.bincount(np.minimum(10 * confidences, 9).astype(int), confidences - right)
    order = np.sign(confidences[right][:, None] - confidences[~right])
    return float(np.abs(gaps).sum() / len(right)), float(order.mean() + 1) / 2


def timely_share(evaluation: Evaluation, speech: list[Trial]) -> float:
    """Return the percentage of words that start and end within 50 ms of where ja-hmnet aligns their phones."""
    aligner, timely = hmnet.load("ja-hmnet"), []
    for outcome, trial in zip(evaluation.outcomes, speech, strict=True):
        if words := outcome.result.words:
            text = " ".join(phone.text for word in words for phone in word.phones)
            aligned = iter(aligner.align(trial.samples, text, text_type="phones", sample_rate=RATE).words)
            for word in words:
                own = [phone for _, phone in zip(word.phones, aligned, strict=False)]
                timely.append(bool(own) and max(abs(own[0].start - word.start), abs(own[-1].end - word.end)) < 0.0505)
    return 100 * float(np.mean(timely))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("models", nargs="+")
    arguments.add_argument("--set", default="test")
    args = arguments.parse_args()
    speech = trials(args.corpora / f"ja/{args.set}.tsv")
    noise = read_noises([args.corpora / f"noise/{name}.opus" for name in UNHEARD_NOISES])
    degraded = ([Trial(trial.utterance, telephone(trial.samples)) for trial in speech], with_noise(speech, noise))
    columns = [
        "Clean",
        "8 kHz mu-law",
        "Noise at 10 dB",
        "ECE",
        "AUC",
        "Words within 50 ms, %",
    ]
    table("Character error in percent, and more", ["Model", *columns])
    for name in args.models:
        recognizer = hmnet.load(name)
        clean = evaluate(recognizer, speech)
        errors = [clean.errors.percent, *(evaluate(recognizer, worse).errors.percent for worse in degraded)]
        row(name, *errors, *calibration(clean), timely_share(clean, speech))


if __name__ == "__main__":
    main()
