"""Builds ONNX graphs, for the converters, the quantizers and training."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

OPSET = 17
Operand = str | NDArray[Any]
"""A tensor's name, or a constant."""
Shapes = Mapping[str, Sequence[int | str]]


class Graph:
    """Collects operators and constants in order, and names their tensors."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[str, NDArray[Any]] = {}
        self._names = 0

    @classmethod
    def with_constants_of(cls, model: onnx.ModelProto) -> "Graph":
        """Returns a graph with a model's constants and no operators, in which to write that model anew."""
        graph = cls()
        graph.constants = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
        taken = [*graph.constants, *(name for node in model.graph.node for name in node.output)]
        graph._names = max((int(name[1:]) for name in taken if name[0] == "n" and name[1:].isdigit()), default=0)
        return graph

    def add(self, op: str, *inputs: Operand, out: str | None = None, **attributes: Any) -> str:
        """Appends an operator with one output, and returns that output's name."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        out = out or self._fresh()
        self.nodes.append(helper.make_node(op, names, [out], **attributes))
        return out

    def add_with_outputs(self, op: str, *inputs: str, count: int) -> list[str]:
        """Appends an operator with `count` outputs, and returns their names."""
        outputs = [self._fresh() for _ in range(count)]
        self.nodes.append(helper.make_node(op, inputs, outputs))
        return outputs

    def copy(self, node: onnx.NodeProto, inputs: Sequence[Operand], **changes: Any) -> str:
        """Appends another graph's operator, with these inputs and changed attributes, and returns its output's name."""
        return self.add(node.op_type, *inputs, out=node.output[0], **(attributes_of(node) | changes))

    def finish(self, inputs: Shapes, outputs: Shapes) -> onnx.ModelProto:
        """Returns the model, without the operators and constants that its outputs don't need."""
        needed, kept = set(outputs), []
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                kept.append(node)
        constants = [numpy_helper.from_array(value, name) for name, value in self.constants.items() if name in needed]
        graph = helper.make_graph(kept[::-1], "readroom", _declare(inputs), _declare(outputs), constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=8)

    def finish_like(self, model: onnx.ModelProto) -> onnx.ModelProto:
        """Returns the model, with the same inputs and outputs as another."""
        return self.finish(shapes_of(model.graph.input), shapes_of(model.graph.output))

    def _fresh(self) -> str:
        self._names += 1
        return f"n{self._names}"

    def _constant(self, value: NDArray[Any]) -> str:
        name = self._fresh()
        self.constants[name] = np.array(value, np.float32 if value.dtype.kind == "f" else value.dtype, order="C")
        return name


def ints(*values: int) -> NDArray[np.int64]:
    """Returns a constant for a shape or for axes."""
    return np.array(values, np.int64)


def attributes_of(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


def shapes_of(values: Sequence[onnx.ValueInfoProto]) -> dict[str, list[Any]]:
    """Returns each tensor's shape, by its name. A free length is given by its name too."""
    return {each.name: [d.dim_param or d.dim_value for d in each.type.tensor_type.shape.dim] for each in values}


def _declare(shapes: Shapes) -> list[onnx.ValueInfoProto]:
    return [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape) for name, shape in shapes.items()]
