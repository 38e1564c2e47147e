"""Speaker embeddings of short clips."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from hmnet._util.arrays import Arrays, Floats
from hmnet.frontend.spectra import FeatureConfig
from hmnet.speakers.network import INPUT, build_graph

NETWORK_FILE = Path(__file__).with_name("network.safetensors")
PROJECTION_FILE = Path(__file__).with_name("projection.safetensors")
MEL = FeatureConfig(kind="log-mel", size=40, preemphasis=0, floor=1e-9)
_LEVEL = 0.04  # root mean square; the network takes power, so it needs speech as loud as it was trained on


class SpeakerNetwork:
    """Several threads may use it at once."""

    def __init__(self, weights: Arrays) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports usage to its makers; read on import
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # it would keep a plan for every length of clip
        self._session = onnxruntime.InferenceSession(build_graph(weights), options, ["CPUExecutionProvider"])

    def states(self, samples: Floats) -> Floats:
        """Take a clip at 16 kHz to the states of all the layers side by side, shaped (frames, states)."""
        levelled = samples * np.float32(_LEVEL / (samples.std() + 1e-6))
        power = np.exp(MEL.measure(levelled, (len(samples) - MEL.window) // MEL.shift + 1))
        *layers, output = self._session.run(None, {INPUT: power[:, np.newaxis]})
        return np.concatenate([*layers, unit_length(output)], axis=2)[:, 0]


class Projection(NamedTuple):
    """Takes mean states to the directions in which speakers differ, and one speaker's clips do not."""

    centre: Floats  # (states,)
    matrix: Floats  # (states, dimension)

    def embeddings(self, mean_states: Floats) -> Floats:
        return unit_length((mean_states - self.centre) @ self.matrix)


def unit_length(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9), np.float32)


@cache
def speaker_network() -> SpeakerNetwork:
    return SpeakerNetwork(load_file(NETWORK_FILE))


@cache
def speaker_projection() -> Projection:
    return Projection(**{name: array.astype(np.float32) for name, array in load_file(PROJECTION_FILE).items()})
