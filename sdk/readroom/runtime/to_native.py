"""Turns a converted TFLite graph into layers for our own kernels, with sums and activations fused."""

from collections import Counter
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from readroom.core.errors import ModelError
from readroom.runtime.graph import Graph, attributes_of, shapes_of
from readroom.runtime.native import Activation, Layer, Operator, Program, ProgramOutput

ACTIVATIONS: dict[str, Activation] = {"Relu": "relu", "Clip": "relu6", "PRelu": "prelu"}
WITHOUT_WEIGHTS: dict[str, Operator] = {
    "MaxPool": "max_pool",
    "Resize": "resize",
    "DepthToSpace": "depth_to_space",
    "GlobalAveragePool": "mean",
}
SAME_VALUES = ("Transpose", "Reshape", "Flatten", "Pad")  # layers have channels last, and a residual may be narrower


def lower(model: onnx.ModelProto) -> Program:
    """Returns a graph as a float program, or raises a `ModelError` for an operator that has no kernel."""
    return _Lowering(model).program


def as_bytes(values: NDArray[Any]) -> bytes:
    """Returns values in the form that a layer keeps them."""
    return values.astype("<f4").tobytes()


class _Lowering:
    """Translates a graph's operators one by one, and leaves the result in `program`."""

    def __init__(self, model: onnx.ModelProto) -> None:
        graph = onnx.shape_inference.infer_shapes(model).graph
        self._shapes = shapes_of([*graph.input, *graph.value_info])
        self._constants = Graph.with_constants_of(model).constants
        self._readers = Counter(name for node in graph.node for name in node.input)
        self._layers = [Layer("image", *self._shapes[graph.input[0].name][1:])]
        self._values = {graph.input[0].name: ProgramOutput([0])}
        self._last_names = {0: ""}
        for node in graph.node:
            self._values[node.output[0]] = self._translate(node)
        self.program = _in_order(self._layers, [self._values[each.name] for each in graph.output])

    def _translate(self, node: onnx.NodeProto) -> ProgramOutput:
        """Adds a layer for an operator, or fuses it into an earlier one, and returns where its output is."""
        op, x = node.op_type, self._values[node.input[0]]
        if op in SAME_VALUES:
            return x
        if op == "Sigmoid":
            return ProgramOutput(x.layers, sigmoid=True)
        if op == "Concat":
            return ProgramOutput([index for name in node.input for index in self._values[name].layers])
        if op in ("Conv", "Gemm"):
            index = self._convolution(node)
        elif op in WITHOUT_WEIGHTS:
            self._require_factor_of_two(node)
            index = self._new(WITHOUT_WEIGHTS[op], node, node.input[0])
        elif op == "Add":
            first, second = sorted(
                node.input, key=lambda name: (not self._can_fuse(name, to_a_sum=True), self._rank(name))
            )
            index = self._index(first) if self._can_fuse(first, to_a_sum=True) else self._new("copy", node, first)
            self._layers[index].residual = self._index(second)
        elif op in ACTIVATIONS:
            index = x.layers[0] if self._can_fuse(node.input[0]) else self._new("copy", node, node.input[0])
            self._layers[index].activation = ACTIVATIONS[op]
            self._layers[index].slopes = as_bytes(self._constants[node.input[1]]) if op == "PRelu" else b""
        else:
            raise ModelError(f"the operator {op} has no kernel")
        self._last_names[index] = node.output[0]
        return ProgramOutput([index])

    def _index(self, name: str) -> int:
        return self._values[name].layers[0]

    def _rank(self, name: str) -> tuple[int, bool]:
        """Returns a sort key for the terms of a sum. It is best fused into the wider, or else into a convolution."""
        layer = self._layers[self._index(name)]
        return -layer.channels, layer.op != "convolution"

    def _can_fuse(self, name: str, to_a_sum: bool = False) -> bool:
        """Returns whether an activation, or a sum, may still be fused into the layer that gives this tensor."""
        layer = self._layers[self._index(name)]
        is_own = self._last_names[self._index(name)] == name and self._readers[name] == 1
        return is_own and layer.activation == "none" and not (to_a_sum and layer.residual >= 0)

    def _new(self, op: Operator, node: onnx.NodeProto, source: str) -> int:
        """Adds a layer with the shape of an operator's output, and returns its index."""
        _, channels, height, width = [*self._shapes[node.output[0]], 1, 1][:4]
        self._layers.append(Layer(op, channels, height, width, self._index(source)))
        return len(self._layers) - 1

    def _convolution(self, node: onnx.NodeProto) -> int:
        settings, weights = attributes_of(node), self._constants[node.input[1]]
        index = self._new("depthwise" if settings.get("group", 1) > 1 else "convolution", node, node.input[0])
        layer = self._layers[index]
        if node.op_type == "Conv":
            layer.kernel, layer.stride = weights.shape[2], settings["strides"][0]
            if layer.op == "convolution" and layer.input > 0 and any(settings["pads"]):
                layer.input = self._padded(layer.input, *settings["pads"])
            else:
                layer.top, layer.left = settings["pads"][:2]
        layer.weights, layer.bias = as_bytes(np.moveaxis(weights, 1, -1)), as_bytes(self._constants[node.input[2]])
        return index

    def _padded(self, index: int, top: int, left: int, bottom: int, right: int) -> int:
        """Adds a layer that surrounds another with zeros, and returns its index."""
        inner = self._layers[index]
        height, width = top + inner.height + bottom, left + inner.width + right
        self._layers.append(Layer("pad", inner.channels, height, width, index, top=top, left=left))
        return len(self._layers) - 1

    @staticmethod
    def _require_factor_of_two(node: onnx.NodeProto) -> None:
        """Refuses pooling or resizing other than by a factor of two around the pixels' centres."""
        settings = attributes_of(node)
        grid = settings.get("coordinate_transformation_mode", b"half_pixel")
        if grid != b"half_pixel" or settings.get("kernel_shape", [2, 2]) != [2, 2]:
            raise ModelError(f"this form of {node.op_type} has no kernel")


def _in_order(layers: list[Layer], outputs: list[ProgramOutput]) -> Program:
    """Returns a program with each layer after those that it reads, since a fused sum may read a later one."""
    places: dict[int, int] = {-1: -1}
    ordered: list[Layer] = []

    def place(index: int) -> int:
        if index not in places:
            layer = layers[index]
            layer.input, layer.residual = place(layer.input), place(layer.residual)
            places[index] = len(ordered)
            ordered.append(layer)
        return places[index]

    return Program(ordered, [ProgramOutput([place(index) for index in each.layers], each.sigmoid) for each in outputs])
