"""The few ONNX messages that a graph is made of."""

from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

from numpy.typing import NDArray


def _schema() -> Any:
    """Load onnx's generated module alone. Importing the package takes most of a second, at every start."""
    package = find_spec("onnx")
    spec = PathFinder.find_spec("onnx_ml_pb2", package.submodule_search_locations if package else [])
    if spec is None or spec.loader is None:
        raise ImportError("the onnx package is missing, or has no onnx_ml_pb2")
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


_onnx = _schema()
_TYPES = {"float32": _onnx.TensorProto.FLOAT, "int8": _onnx.TensorProto.INT8, "int64": _onnx.TensorProto.INT64}


def new_model() -> Any:
    opsets = [{"domain": "", "version": 17}, {"domain": "com.microsoft", "version": 1}]
    return _onnx.ModelProto(ir_version=9, opset_import=opsets, graph={"name": "chunk"})


def attribute(name: str, value: int | float | list[int]) -> dict[str, Any]:
    field, kind = {int: ("i", "INT"), float: ("f", "FLOAT"), list: ("ints", "INTS")}[type(value)]
    return {"name": name, field: value, "type": kind}


def tensor(name: str, array: NDArray[Any]) -> dict[str, Any]:
    return {"name": name, "dims": array.shape, "data_type": _TYPES[array.dtype.name], "raw_data": array.tobytes()}


def floats(name: str) -> dict[str, Any]:
    """Describe an input or an output, of any shape."""
    return {"name": name, "type": {"tensor_type": {"elem_type": _TYPES["float32"]}}}
