"""A neural scorer, run by ONNX Runtime one chunk at a time."""

import math
import os
from collections.abc import Sequence

import numpy as np

from hmnet._util.arrays import Arrays, Floats
from hmnet.acoustic.neural.graph import build_graph
from hmnet.acoustic.neural.shape import (
    HEAD_KERNELS,
    LOG_MEL,
    MEL_HISTORY,
    STRIDE,
    NetworkShape,
    positions,
    scale_log_mel,
)
from hmnet.acoustic.scorer import NO_SCORES


class NetworkScorer:
    """A network's graph and its session, which all streams share."""

    stride = STRIDE

    def __init__(self, shape: NetworkShape, weights: Arrays) -> None:
        self.shape = shape
        self.block = shape.chunk * STRIDE
        self.positions = positions(shape)
        has_head = "merge.weight" in weights
        self.output_count = len(weights["output.bias"]) if has_head else len(shape.taps) * shape.width
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports usage to its makers; read on import
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # streams, not matrices, are spread over the cores
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # it would keep a plan for every size of last chunk
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # built optimised
        graph, self.initial_caches = build_graph(shape, weights)
        try:
            self.session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
            probe = self.start().score(np.zeros((STRIDE, LOG_MEL.size), np.float32), [0], last=True)
        except Exception as error:  # its errors share no other base
            raise ValueError(f"the network's weights do not fit its shape ({error})") from None
        if not np.isfinite(probe).all():
            raise ValueError("the network's weights are not finite")

    @property
    def memory(self) -> int:
        shape = self.shape
        in_encoder = shape.layers * math.ceil(shape.history / shape.chunk)
        return in_encoder + math.ceil((sum(HEAD_KERNELS) + shape.overlap) / shape.chunk) + 1

    def start(self, frame: int = 0) -> "NetworkStream":
        return NetworkStream(self, frame)


class NetworkStream:
    """What one run of audio carries from chunk to chunk."""

    def __init__(self, scorer: NetworkScorer, frame: int) -> None:
        self._scorer = scorer
        self._caches = scorer.initial_caches
        self._frame = frame  # of the network, at which the next chunk starts
        self._first_output = frame + scorer.shape.delay
        self._mel: Floats | None = None  # the overlap, after its history
        self.provisional_scores: Floats = NO_SCORES

    def score(self, features: Floats, voices: Sequence[int], *, last: bool) -> Floats:
        return self._run_chunk(scale_log_mel(features), last=last)

    def run(self, mel: Floats) -> Floats:
        """Take all of a recording's scaled features."""
        size = self._scorer.block
        starts = range(0, len(mel) + 1, size)
        scores = [self._run_chunk(mel[start : start + size], last=start == starts[-1]) for start in starts]
        return np.concatenate(scores)

    def _run_chunk(self, mel: Floats, *, last: bool) -> Floats:
        scorer = self._scorer
        shape = scorer.shape
        earlier = np.repeat(mel[:1], MEL_HISTORY, axis=0) if self._mel is None else self._mel
        mel = np.concatenate([earlier, mel])
        if last:  # to push the delayed outputs through
            mel = np.concatenate([mel, np.repeat(mel[-1:], shape.delay * STRIDE, axis=0)])
        frames = (len(mel) - MEL_HISTORY) // STRIDE
        if frames <= 0:
            return np.empty((0, scorer.output_count), np.float32)

        embeddings = scorer.positions.take(range(self._frame, self._frame + frames), axis=0, mode="wrap")
        scores: Floats
        scores, *caches = scorer.session.run(None, {"mel": mel, "positions": embeddings, **self._caches})
        self._caches = dict(zip(self._caches, caches, strict=True))

        first = max(self._first_output - self._frame, 0)
        final_frames = frames if last else frames - shape.overlap
        self._mel = mel[final_frames * STRIDE :]
        self._frame += final_frames
        self.provisional_scores = NO_SCORES if last else scores[max(first, final_frames) :]
        return scores[first:final_frames]
