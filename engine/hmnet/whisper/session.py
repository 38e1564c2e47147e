"""Running a graph with ONNX Runtime, on the CPU or a GPU."""

import os
from functools import cache
from typing import Any, Literal

from hmnet._util.arrays import Arrays
from hmnet.errors import InputError, ModelError

Device = Literal["cpu", "cuda"]
_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}


def check_device(device: str) -> Device:
    if device == "cpu":
        return "cpu"
    if device != "cuda":
        raise InputError(f"device must be cpu or cuda, not {device!r}")
    if _PROVIDERS[device] not in _runtime().get_available_providers():
        raise ModelError("device cuda needs an NVIDIA GPU, and the package onnxruntime-gpu in place of onnxruntime")
    return "cuda"


class Session:
    """One graph, which several threads may run at once."""

    def __init__(self, graph: bytes, outputs: dict[str, str], device: Device) -> None:
        runtime = _runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # segments, not matrices, are spread over the cores
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # it would keep a plan for every length of clip
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL  # built optimised
        options.add_session_config_entry("session.use_env_allocators", "1")
        self._outputs = outputs
        self._session = runtime.InferenceSession(graph, options, [_PROVIDERS[device]])
        self._session.disable_fallback()
        self._session._model_bytes = None  # a second copy of the weights, kept only for that fallback
        if _PROVIDERS[device] not in self._session.get_providers():
            raise ModelError("device cuda could not start: check the GPU's driver and the CUDA libraries")

    def run(self, inputs: Arrays) -> Arrays:
        results = self._session.run(list(self._outputs.values()), inputs)
        return dict(zip(self._outputs, results, strict=True))


@cache
def _runtime() -> Any:
    """Import ONNX Runtime, and give all of Whisper's graphs one pool of working memory."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports usage to its makers; read on import
    import onnxruntime

    arena = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", arena, 0, onnxruntime.OrtMemType.DEFAULT)
    onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg({}))
    return onnxruntime
