import numpy as np
import onnx
import pytest

from hmnet._util.onnx_graph import GraphBuilder
from hmnet._util.onnx_schema import DATA_TYPES


@pytest.mark.parametrize("dtype", DATA_TYPES)
def test_the_onnx_package_reads_back_what_was_built(dtype):
    array = np.arange(6).reshape(2, 3).astype(dtype)
    attributes = {"whole": -3, "real": 0.5, "text": b"edge", "several": [1, 0]}
    graph = GraphBuilder({})
    inputs = [graph.input("x", dtype), graph.constant(array)]
    outputs = graph.node("Anything", inputs, 2, "a.domain", **attributes)

    model = onnx.load_from_string(graph.serialize(outputs))
    [node] = model.graph.node
    assert (node.op_type, node.domain, node.input, node.output) == ("Anything", "a.domain", inputs, outputs)
    assert {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute} == attributes
    np.testing.assert_array_equal(onnx.numpy_helper.to_array(model.graph.initializer[0]), array, strict=True)
    assert onnx.helper.tensor_dtype_to_np_dtype(model.graph.input[0].type.tensor_type.elem_type) == dtype
    assert [output.name for output in model.graph.output] == outputs
    assert model.opset_import[0].version == 17
