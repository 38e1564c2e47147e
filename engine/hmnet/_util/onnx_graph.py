"""Building ONNX graphs over named weights. They are built on loading, so that files hold nothing but numbers."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmnet._util.arrays import Arrays
from hmnet._util.onnx_schema import ATTRIBUTE_TYPES, DATA_TYPES, ModelMessage

MICROSOFT = "com.microsoft"  # the domain of ONNX Runtime's own operators
END = np.iinfo(np.int64).max  # where a slice stops, to reach the end of its axis
_OPERATOR_SETS = [{"domain": "", "version": 17}, {"domain": MICROSOFT, "version": 1}]
_IR_VERSION = 9


class GraphBuilder:
    """Adds operators to one graph. Tensors go by their names, which each method takes and returns."""

    def __init__(self, weights: Arrays) -> None:
        self.weights = weights
        self._model = ModelMessage(ir_version=_IR_VERSION, opset_import=_OPERATOR_SETS, graph={"name": "graph"})
        self._graph = self._model.graph

    def input(self, name: str, dtype: str = "float32") -> str:
        """Declare an input, of any shape."""
        self._graph.input.add(name=name, type={"tensor_type": {"elem_type": DATA_TYPES[dtype]}})
        return name

    def node(self, kind: str, inputs: Sequence[str], outputs: int, domain: str = "", **attributes: Any) -> list[str]:
        """Add an operator with this many outputs. An attribute is an int, a float, bytes or a list of ints."""
        names = [f"{kind}{len(self._graph.node)}_{number}" for number in range(outputs)]
        node = self._graph.node.add(op_type=kind, input=inputs, output=names, domain=domain)
        for name, value in attributes.items():
            field, code = ATTRIBUTE_TYPES[type(value)]
            node.attribute.add(name=name, type=code, **{field: value})
        return names

    def op(self, kind: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        return self.node(kind, inputs, 1, domain, **attributes)[0]

    def constant(self, values: ArrayLike) -> str:
        array = np.asarray(values)
        name = f"constant{len(self._graph.initializer)}"
        data_type = DATA_TYPES[array.dtype.name]
        self._graph.initializer.add(name=name, dims=array.shape, data_type=data_type, raw_data=array.tobytes())
        return name

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def weight(self, name: str) -> str:
        return self.constant(self.weights[name].astype(np.float32))

    def reshape(self, x: str, *sizes: int) -> str:
        return self.op("Reshape", x, self.integers(*sizes))

    def slice(self, x: str, axis: int, start: int, stop: int, step: int = 1) -> str:
        return self.op("Slice", x, *map(self.integers, (start, stop, axis, step)))

    def linear(self, name: str, x: str) -> str:
        """Multiply by a matrix and add its bias. A matrix of int8 has a scale for each output."""
        matrix = self.weights[f"{name}.weight"]
        bias = self.weight(f"{name}.bias")
        if matrix.dtype != np.int8:
            return self.op("Add", self.op("MatMul", x, self.weight(f"{name}.weight")), bias)
        scale = self.weight(f"{name}.scale")
        return self.op("DynamicQuantizeMatMul", x, self.constant(matrix), scale, "", bias, domain=MICROSOFT)

    def norm(self, name: str, x: str) -> str:
        return self.op("LayerNormalization", x, self.weight(f"{name}.weight"), self.weight(f"{name}.bias"))

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain=MICROSOFT)

    def serialize(self, outputs: Iterable[str]) -> bytes:
        """Return the model that ONNX Runtime loads."""
        for name in outputs:
            self._graph.output.add(name=name)
        return bytes(self._model.SerializeToString())
