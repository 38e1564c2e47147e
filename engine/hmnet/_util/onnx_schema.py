"""The fields of ONNX's file format (onnx.proto) that our graphs use, declared to protobuf.

The `onnx` package has the whole schema, but importing it takes over a second, and every start would pay that.
"""

from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Descriptor = descriptor_pb2.FieldDescriptorProto


class _Field(NamedTuple):
    """One field of a message. Enumerations are declared as int32, which is how they are written."""

    name: str
    number: int
    type: str  # a scalar type of protobuf, or a message
    repeated: bool = False


_MESSAGES = {
    "Model": [
        _Field("ir_version", 1, "int64"),
        _Field("graph", 7, "Graph"),
        _Field("opset_import", 8, "OperatorSet", repeated=True),
    ],
    "OperatorSet": [_Field("domain", 1, "string"), _Field("version", 2, "int64")],
    "Graph": [
        _Field("node", 1, "Node", repeated=True),
        _Field("name", 2, "string"),
        _Field("initializer", 5, "Tensor", repeated=True),
        _Field("input", 11, "ValueInfo", repeated=True),
        _Field("output", 12, "ValueInfo", repeated=True),
    ],
    "Node": [
        _Field("input", 1, "string", repeated=True),
        _Field("output", 2, "string", repeated=True),
        _Field("op_type", 4, "string"),
        _Field("attribute", 5, "Attribute", repeated=True),
        _Field("domain", 7, "string"),
    ],
    "Attribute": [
        _Field("name", 1, "string"),
        _Field("f", 2, "float"),
        _Field("i", 3, "int64"),
        _Field("s", 4, "bytes"),
        _Field("ints", 8, "int64", repeated=True),
        _Field("type", 20, "int32"),
    ],
    "Tensor": [
        _Field("dims", 1, "int64", repeated=True),
        _Field("data_type", 2, "int32"),
        _Field("name", 8, "string"),
        _Field("raw_data", 9, "bytes"),
    ],
    "ValueInfo": [_Field("name", 1, "string"), _Field("type", 2, "Type")],
    "Type": [_Field("tensor_type", 1, "TensorType")],
    "TensorType": [_Field("elem_type", 1, "int32")],
}

# TensorProto.DataType, by numpy's name.
DATA_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7, "bool": 9, "float16": 10}
# The field that holds an attribute's value, and its AttributeProto.AttributeType.
ATTRIBUTE_TYPES: dict[type, tuple[str, int]] = {float: ("f", 1), int: ("i", 2), bytes: ("s", 3), list: ("ints", 7)}


def _model_class() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="onnx_subset.proto")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for field in fields:
            declared = message.field.add(name=field.name, number=field.number)
            declared.label = _Descriptor.LABEL_REPEATED if field.repeated else _Descriptor.LABEL_OPTIONAL
            if field.type in _MESSAGES:
                declared.type = _Descriptor.TYPE_MESSAGE
                declared.type_name = f".{field.type}"
            else:
                declared.type = _Descriptor.Type.Value(f"TYPE_{field.type.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))


ModelMessage = _model_class()
