"""Makes the graphs for a GPU. TensorRT 11 has no flags for FP16 or int8, so each spells out its own precision."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto

from readroom.runtime.graph import Graph, Operand
from readroom.runtime.quantize import Ranges, round_weights

PRODUCTS = ("Conv", "MatMul", "Gemm")
NEED_FLOAT = ("LayerNormalization", "Softmax")  # their sums overflow FP16


def halve(model: onnx.ModelProto) -> onnx.ModelProto:
    """Returns the graph with FP16 inside.

    Inputs stay float, and so do the last layers, since FP16 counts a crop's pixels only in eighths.
    """
    graph = Graph.with_constants_of(model)
    hidden: set[str] = set()
    for node in reversed(model.graph.node):
        if node.op_type in PRODUCTS or hidden.intersection(node.output):
            hidden.update(node.input)
    types = _types_of(model)
    floats = {name for name, kind in types.items() if kind == TensorProto.FLOAT}
    casts: dict[str, str] = {}
    halved: dict[str, NDArray[Any]] = {}

    def as_type(name: str, kind: int) -> str:
        if name not in floats or types[name] == kind:
            return name
        if name in graph.constants:
            halved[f"{name}_fp16"] = graph.constants[name].astype(np.float16)
            return f"{name}_fp16"
        if name not in casts:
            casts[name] = graph.add("Cast", name, to=kind)
        return casts[name]

    for node in model.graph.node:
        out = node.output[0]
        kind = TensorProto.FLOAT16 if out in hidden and node.op_type not in NEED_FLOAT else TensorProto.FLOAT
        data = {"Shape": 0, "Resize": 1}.get(node.op_type, len(node.input))  # Resize's scales are always float
        graph.copy(node, [*(as_type(name, kind) for name in node.input[:data]), *node.input[data:]])
        if out in floats:
            types[out] = kind
    graph.constants |= halved
    return graph.finish_like(model)


def quantize_symmetric(model: onnx.ModelProto, ranges: Ranges) -> onnx.ModelProto:
    """Returns the graph with each product's inputs rounded to signed int8 around 0, as TensorRT requires.

    A residual sum reads the rounded tensor too, so that it fuses with its convolution. Biases stay float.
    """
    graph = Graph.with_constants_of(model)
    rounded: dict[str, str] = {}
    convolved: set[str] = set()
    for node in model.graph.node:
        inputs: list[Operand] = list(node.input)
        x = node.input[0]
        if node.op_type in ("Conv", "MatMul") and x in ranges and node.input[1] in graph.constants:
            if x not in rounded:
                rounded[x] = _rounded(graph, x, np.array(max(*map(abs, ranges[x]), 1e-6) / 127))
            axis = 0 if node.op_type == "Conv" else 1
            _, scale = round_weights(graph.constants[node.input[1]], axis)
            inputs[:2] = rounded[x], _rounded(graph, node.input[1], scale, axis=axis)
            if node.op_type == "Conv":
                convolved.add(x)
        elif node.op_type == "Add":
            inputs = [rounded[name] if name in convolved else name for name in node.input]
        graph.copy(node, inputs)
    return graph.finish_like(model)


def _rounded(graph: Graph, x: str, scale: NDArray[Any], **axis: Any) -> str:
    """Adds a QuantizeLinear and a DequantizeLinear, which mark a tensor as int8, and returns the result's name."""
    zero = np.zeros(scale.shape, np.int8)
    return graph.add("DequantizeLinear", graph.add("QuantizeLinear", x, scale, zero, **axis), scale, zero, **axis)


def _types_of(model: onnx.ModelProto) -> dict[str, int]:
    """Returns each tensor's ONNX element type, by its name."""
    graph = onnx.shape_inference.infer_shapes(model).graph
    values = [*graph.input, *graph.value_info, *graph.output]
    constants = {each.name: each.data_type for each in graph.initializer}
    return {each.name: each.type.tensor_type.elem_type for each in values} | constants
