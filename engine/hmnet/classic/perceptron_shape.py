"""The small networks of ATREUS and ICSI, each described as layers that look at a span of frames."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class Layer(BaseModel):
    """One hidden layer."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    size: int = Field(ge=1, le=16_384)
    span: int = Field(1, ge=1, le=31)  # frames of the layer below; the same weights serve at every time
    # A "partition" unit has several positive outputs that add up to one. "recurrent" units see their own past.
    units: Literal["sigmoid", "partition", "recurrent"] = "sigmoid"
    partition: int = Field(2, ge=2, le=64)


class Net(BaseModel):
    """A perceptron, time-delay network or recurrent network."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    columns: tuple[int, int] = (0, 10_000)  # the range of features that it reads
    layers: tuple[Layer, ...] = Field(min_length=1, max_length=8)
    # One output for each phone, normalised or not; or one for each pair of phones, which then vote.
    output: Literal["softmax", "sigmoid", "pairs"] = "softmax"
    output_span: int = Field(1, ge=1, le=31)
    integration: int = Field(1, ge=1, le=31)  # frames over which evidence is averaged, before the output units
    neighbours: int = Field(0, ge=0, le=15)  # in recognition, outputs are averaged with this many on each side
    delay: int = Field(0, ge=0, le=15)  # frames that a recurrent net may see before it answers

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if any(layer.units == "recurrent" for layer in self.layers) and self.context + self.neighbours:
            raise ValueError("a recurrent net takes one frame at a time")
        if any(layer.units == "partition" and layer.size % layer.partition for layer in self.layers):
            raise ValueError("a layer's size must be a multiple of its partition")
        return self

    @property
    def context(self) -> int:
        """How many more frames go in than come out."""
        return sum(layer.span - 1 for layer in self.layers) + self.output_span + self.integration - 2

    @property
    def look_ahead(self) -> int:
        return self.context // 2 + self.delay

    def weight_shapes(self, features: int, phones: int) -> dict[str, tuple[int, int]]:
        """Each matrix has its biases as a last row."""
        shapes = {}
        width = len(range(features)[slice(*self.columns)])
        for number, layer in enumerate(self.layers):
            shapes[f"layer{number}"] = (layer.span * width + 1, layer.size)
            width = layer.size
            if layer.units == "recurrent":
                shapes[f"loop{number}"] = (width, width)
        outputs = phones * (phones - 1) // 2 if self.output == "pairs" else phones
        return shapes | {"output": (self.output_span * width + 1, outputs)}
