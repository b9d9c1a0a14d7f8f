"""Int8: writes Quantize and Dequantize pairs into a float graph, from measured activation ranges or on the fly."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

from readroom.core.arrays import Floats
from readroom.runtime.graph import Graph, Operand

Ranges = Mapping[str, Sequence[float]]
ACTIVATIONS = ("Relu", "Clip")
INTEGER_OPS = ("Conv", "Add", "MaxPool", "PRelu", *ACTIVATIONS)
CLIPPED_PERCENT = 1.0  # of the calibration inputs may exceed a range: outliers would cost all others resolution


def tensors_to_quantize(model: onnx.ModelProto) -> list[str]:
    """What goes into a product with weights, and what flows between convolutions.

    Output layers, the first convolution (it reads three channels, and gains nothing) and a transformer's
    residual stream stay float.
    """
    weights = {each.name for each in model.graph.initializer}
    chosen = {node.input[0] for node in model.graph.node if node.op_type == "MatMul" and node.input[1] in weights}
    to_convolution: set[str] = set()
    for node in reversed(model.graph.node):
        if node.op_type == "Conv" or to_convolution.intersection(node.output):
            to_convolution.update(node.input)
    activated = {node.input[0] for node in model.graph.node if node.op_type in ACTIVATIONS}
    for node in model.graph.node:
        if node.op_type == "Conv":
            chosen.add(node.input[0])
        if node.op_type in INTEGER_OPS and node.output[0] in to_convolution - activated:
            chosen.add(node.output[0])
    return sorted(chosen - {each.name for each in model.graph.input})


def measure_ranges(model: onnx.ModelProto, feeds: Iterable[Mapping[str, Floats]]) -> dict[str, list[float]]:
    names = tensors_to_quantize(model)
    probed = onnx.ModelProto()
    probed.CopyFrom(model)
    probed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(probed.SerializeToString(), options, ["CPUExecutionProvider"])
    extremes = np.array([[(-x.min(), x.max()) for x in session.run(names, dict(feed))] for feed in feeds])
    limits = np.percentile(extremes, 100 - CLIPPED_PERCENT, axis=0).clip(min=0)
    return {name: [-float(f"{low:.4g}"), float(f"{high:.4g}")] for name, (low, high) in zip(names, limits)}


def quantize(model: onnx.ModelProto, ranges: Ranges) -> onnx.ModelProto:
    """Activations become uint8, with one scale a tensor; weights int8, with one scale an output channel."""
    graph = Graph.with_constants_of(model)
    quantized: dict[str, _Quantized] = {}
    for node in model.graph.node:
        inputs: list[Operand] = [quantized[name].rounded if name in quantized else name for name in node.input]
        x = quantized.get(node.input[0])
        weights = graph.constants.get(node.input[1]) if node.op_type in ("Conv", "MatMul") else None
        if x and weights is not None and node.op_type == "MatMul":
            # Spelled out in integers: as a pair, ONNX Runtime fuses it with its bias into a float product.
            integers, scale = round_weights(weights, axis=1)
            product = graph.add("MatMulInteger", x.integers, integers, x.zero)
            graph.add("Mul", graph.add("Cast", product, to=onnx.TensorProto.FLOAT), scale * x.scale, out=node.output[0])
        else:
            if x and weights is not None:
                integers, scale = round_weights(weights, axis=0)
                bias = np.round(graph.constants[node.input[2]] / (scale * x.scale)).clip(-(2**30), 2**30)
                inputs[1:] = _restore(graph, integers, scale), _restore(graph, bias.astype(np.int32), scale * x.scale)
            graph.copy(node, inputs)
        if (out := node.output[0]) in ranges:
            # Pooling stays in integers only if it keeps its input's scale.
            low, high = ranges.get(node.input[0], ranges[out]) if node.op_type == "MaxPool" else ranges[out]
            scale = np.array(max(high - low, 1e-6) / 255, np.float32)
            zero = np.array(round(-low / float(scale)), np.uint8)
            name = graph.add("QuantizeLinear", out, scale, zero)
            quantized[out] = _Quantized(name, graph.add("DequantizeLinear", name, scale, zero), scale, zero)
    return graph.finish_like(model)


def quantize_on_the_fly(model: onnx.ModelProto) -> onnx.ModelProto:
    """Products with weights only. Each row of input is scaled by its own peak as it comes, so nothing is calibrated."""
    graph = Graph.with_constants_of(model)
    for node in model.graph.node:
        if node.op_type == "MatMul" and node.input[1] in graph.constants:
            weights, scale = round_weights(graph.constants[node.input[1]], axis=1)
            peaks = graph.add("Max", graph.add("ReduceMax", graph.add("Abs", node.input[0]), axes=[-1]), np.array(1e-6))
            scaled = graph.add("Div", node.input[0], peaks)
            x, x_scale, zero = graph.add_with_outputs("DynamicQuantizeLinear", scaled, count=3)
            product = graph.add("MatMulInteger", x, weights, zero, np.zeros(len(scale), np.int8))
            scales = graph.add("Mul", x_scale, scale)
            levelled = graph.add("Mul", graph.add("Cast", product, to=onnx.TensorProto.FLOAT), scales)
            graph.add("Mul", levelled, peaks, out=node.output[0])
        else:
            graph.copy(node, node.input)
    return graph.finish_like(model)


class _Quantized(NamedTuple):
    integers: str
    rounded: str
    scale: Floats
    zero: NDArray[np.uint8]


def round_weights(weights: Floats, axis: int) -> tuple[NDArray[np.int8], Floats]:
    others = tuple(each for each in range(weights.ndim) if each != axis)
    scale = np.maximum(np.abs(weights).max(axis=others, keepdims=True), 1e-4) / np.float32(127)
    return np.round(weights / scale).astype(np.int8), scale.ravel()


def _restore(graph: Graph, integers: NDArray[Any], scale: Floats) -> str:
    return graph.add("DequantizeLinear", integers, scale, np.zeros(len(scale), integers.dtype), axis=0)
