"""Other diarisers as peers. Run this with the Python of an environment that has one of them, and not hmnet.

python benchmarks/speakers_peer.py SETTING FOLDER

It reads FOLDER/*.wav, and prints its CPU seconds and each recording's turns as JSON.
A setting is `senko`, or `resemblyzer:WINDOWS_PER_SECOND:PERCENTILE`.
"""

import json
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import soundfile
import torch
from threadpoolctl import threadpool_limits

Turns = list[tuple[str, float, float]]  # speaker, start and end
_RATE = 16000


def resemblyzer(windows_per_second: float, percentile: float) -> Callable[[Path], Turns]:
    """Cluster as Wang and others (2018) do. It is told that there are two to seven speakers."""
    from resemblyzer import VoiceEncoder, normalize_volume
    from spectralcluster import RefinementName, RefinementOptions, SpectralClusterer, ThresholdType
    from spectralcluster.laplacian import LaplacianType

    encoder = VoiceEncoder("cpu", verbose=False)
    refinement = RefinementOptions(
        p_percentile=percentile,
        thresholding_soft_multiplier=0.01,
        thresholding_type=ThresholdType.Percentile,
        refinement_sequence=[RefinementName.RowWiseThreshold, RefinementName.Symmetrize],
    )
    clusterer = SpectralClusterer(2, 7, refinement_options=refinement, laplacian_type=LaplacianType.GraphCut)

    def diarise(path: Path) -> Turns:
        samples = normalize_volume(soundfile.read(path, dtype="float32")[0], -30)
        _, embeddings, windows = encoder.embed_utterance(samples, return_partials=True, rate=windows_per_second)
        centres = np.array([(window.start + window.stop) / 2 / _RATE for window in windows])
        reach = 0.5 / windows_per_second
        labels = clusterer.predict(embeddings)
        return [(str(label), centre - reach, centre + reach) for label, centre in zip(labels, centres, strict=True)]

    return diarise


def senko() -> Callable[[Path], Turns]:
    from senko import Diarizer

    diarizer = Diarizer(device="cpu", warmup=False, quiet=True)

    def diarise(path: Path) -> Turns:
        result = diarizer.diarize(str(path))
        return [(turn["speaker"], turn["start"], turn["end"]) for turn in result["raw_segments"]]

    return diarise


def main(setting: str, folder: Path) -> None:
    name, *numbers = setting.split(":")
    paths = sorted(folder.glob("*.wav"))
    with redirect_stdout(sys.stderr):
        diarise = {"resemblyzer": resemblyzer, "senko": senko}[name](*map(float, numbers))
        torch.set_num_threads(1)
        threadpool_limits(1)
        diarise(paths[0])  # a warm-up
        started = time.process_time()
        turns = {path.stem: diarise(path) for path in paths}
    print(json.dumps({"cpu": time.process_time() - started, "turns": turns}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
