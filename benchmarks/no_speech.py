"""Count the words that a model invents in sounds without speech, all of kinds that its training never heard."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import hmnet
from common import RATE, UNHEARD_NOISES, parser, row, table
from hmnet_training.neural.pipeline import read_noises

SECONDS = 30  # of each sound at each level
LEVELS = (0.01, 0.05)  # root mean square
TIMES = np.arange(SECONDS * RATE) / RATE


def tones(frequencies: np.ndarray, times: np.ndarray) -> np.ndarray:
    return np.sin(2 * np.pi * np.outer(frequencies, times)).sum(axis=0)


def at_random_times(sound: np.ndarray, per_second: float, random: np.random.Generator) -> np.ndarray:
    samples = np.zeros(len(TIMES))
    for start in random.integers(len(TIMES) - len(sound), size=round(per_second * SECONDS)):
        samples[start : start + len(sound)] += random.uniform(0.3, 1) * sound
    return samples


def typing(random: np.random.Generator) -> np.ndarray:
    times = TIMES[: RATE // 30]
    return at_random_times(random.normal(size=len(times)) * np.exp(-200 * times), 6, random)


def knocking(random: np.random.Generator) -> np.ndarray:
    times = TIMES[: RATE // 5]
    return at_random_times(tones(random.uniform(80, 900, 12), times) * np.exp(-35 * times), 1.5, random)


def plucked_chords(random: np.random.Generator) -> np.ndarray:
    times = TIMES[: RATE // 2]
    roots = 130.8 * 2 ** (random.integers(18, size=2 * SECONDS) / 12)
    chords = [
        sum(tones(harmonic * root * np.array([1, 1.26, 1.5]), times) / harmonic for harmonic in range(1, 7))
        for root in roots
    ]
    return np.concatenate([chord * np.exp(-5 * times) for chord in chords])


def sounds(corpora: Path) -> Iterator[tuple[str, np.ndarray]]:
    for name in UNHEARD_NOISES:
        yield f"{name} (recorded)", np.resize(read_noises([corpora / f"noise/{name}.opus"]), len(TIMES))
    random = np.random.default_rng(0)
    yield "typing", typing(random)
    yield "knocking", knocking(random)
    yield "plucked chords", plucked_chords(random)
    yield "busy tone", tones(np.array([480, 620]), TIMES) * (TIMES % 1 < 0.5)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("models", nargs="+")
    args = arguments.parse_args()
    recognizers = [hmnet.load(name) for name in args.models]
    table(f"Words in {SECONDS * len(LEVELS)} s", ["Sound", *args.models])
    for name, sound in sounds(args.corpora):
        versions = [(level * sound / sound.std()).clip(-1, 1) for level in LEVELS]
        counts = [
            sum(len(recognizer.recognize(samples, sample_rate=RATE).words) for samples in versions)
            for recognizer in recognizers
        ]
        row(name, *counts)


if __name__ == "__main__":
    main()
