"""Holds the graphs for a GPU to the rules of TensorRT 10's ONNX parser and of ONNX Runtime's CUDA kernels."""

from functools import cache

import numpy as np
import onnx
import pytest
from onnx import TensorProto

from readroom.audio.pipeline import FRAME_S
from readroom.behavior.observer import VOICE_FIRST_S, VOICE_WINDOW_S
from readroom.runtime import tensorrt_builder
from readroom.runtime.graph import Graph, attributes_of, shapes_of
from readroom.runtime.manifest import sources
from readroom.runtime.session import Network
from readroom.runtime.store import Store, forms
from readroom.vision import measure
from readroom.vision.region import Region
from testbed.scenes import portrait

FLOATS = {TensorProto.FLOAT, TensorProto.FLOAT16}
# Each was looked up in docs/operators.md of onnx/onnx-tensorrt and docs/OperatorKernels.md of microsoft/onnxruntime.
ON_FLOATS = {"Clip", "Conv", "DepthToSpace", "Div", "Erf", "Flatten", "Gemm", "GlobalAveragePool", "LayerNormalization"}
ON_FLOATS |= {"MatMul", "MaxPool", "Pad", "PRelu", "Relu", "Resize", "Sigmoid", "Softmax", "QuantizeLinear"}
ON_SIZES_TOO = {"Add", "Cast", "Concat", "Mul", "Reshape", "Shape", "Slice", "Transpose", "Unsqueeze"}
TYPES = dict.fromkeys(ON_FLOATS, FLOATS) | dict.fromkeys(ON_SIZES_TOO, FLOATS | {TensorProto.INT64})
TYPES["DequantizeLinear"] = {TensorProto.INT8}
# The inputs that must be known when the engine is built.
CONSTANT = {"Clip": [1, 2], "Pad": [1], "Resize": [2], "Slice": [3], "Unsqueeze": [1]}
CONSTANT |= {"QuantizeLinear": [1, 2], "DequantizeLinear": [1, 2]}
GRAPHS = [(name, form) for name in sources() for form in forms(name, gpu=True)]


def graph_of(name, form):
    return onnx.load_from_string(Store().load(name, form, gpu=True))


@pytest.mark.parametrize("name, form", GRAPHS)
def test_a_graph_keeps_to_the_makers_rules(name, form):
    model = graph_of(name, form)
    assert [(each.domain, 9 <= each.version <= 20) for each in model.opset_import] == [("", True)]
    # A strongly typed network casts nothing by itself, so the types of each operator's inputs must agree.
    graph = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True).graph
    types = {each.name: each.type.tensor_type.elem_type for each in [*graph.input, *graph.value_info, *graph.output]}
    types |= {each.name: each.data_type for each in graph.initializer}
    constants, makers = Graph.with_constants_of(model).constants, {node.output[0]: node for node in graph.node}
    assert {types[each.name] for each in [*graph.input, *graph.output]} == {TensorProto.FLOAT}
    assert all(np.isfinite(each).all() for each in constants.values())
    for node in graph.node:
        op, attributes = node.op_type, attributes_of(node)
        assert types[node.input[0]] in TYPES[op] and len(node.output) == 1
        assert all(node.input[index] in constants for index in CONSTANT.get(op, []))
        if op in ("Conv", "MaxPool"):
            assert len(attributes["kernel_shape"]) == 2 and "dilations" not in attributes
        if op == "Resize":
            assert attributes["mode"] == b"linear"
            assert attributes["coordinate_transformation_mode"] in (b"half_pixel", b"asymmetric")
        if op in ("QuantizeLinear", "DequantizeLinear"):
            scale, zero = (constants[each] for each in node.input[1:])
            assert zero.dtype == np.int8 and not zero.any() and scale.dtype == np.float32 and (scale > 0).all()
            rounded = (makers[node.input[0]] if op == "DequantizeLinear" else node).input[0]
            # One scale for an activation, and one for each output channel of weights.
            weights = constants.get(rounded)
            assert scale.shape == (() if weights is None else (weights.shape[0 if weights.ndim == 4 else 1],))
    products = [node for node in graph.node if node.op_type in ("Conv", "MatMul")]
    halved = np.mean([types[node.input[0]] == TensorProto.FLOAT16 for node in products])
    whole = np.mean([all(x in makers and "Deq" in makers[x].op_type for x in node.input[:2]) for node in products])
    assert (halved > 0.7, whole > 0.7) == (form == "fp16", form == "int8")
    for tensor, shape in shapes_of(graph.input).items():
        assert all(isinstance(size, int) for size in shape) or tensor in tensorrt_builder.profile_of(model)


def test_the_rewrites_for_the_cpu_are_left_out():
    assert "PRelu" in {node.op_type for node in graph_of("face_mesh", "fp32").graph.node}


@cache
def mesh(form, gpu):
    networks = {"face_mesh": Network(Store().load("face_mesh", form, gpu))}
    return measure.face(networks, portrait(), Region(240, 116, 170)).points[:, :2]


@pytest.mark.parametrize("form, most", [("fp32", 1e-5), ("fp16", 0.002), ("int8", 0.03)])
def test_the_mesh_gives_the_same_points(form, most):
    exact = mesh("fp32", False)
    assert np.linalg.norm(exact - mesh(form, True), axis=1).mean() < most * np.linalg.norm(exact[33] - exact[263])


def test_the_voice_encoders_profile_covers_all_that_it_hears():
    least, usual, most = tensorrt_builder.profile_of(graph_of("voice_encoder", "fp16"))["mel"]
    assert least[0] < VOICE_FIRST_S / 2 / FRAME_S < usual[0] <= VOICE_WINDOW_S / FRAME_S < most[0]
    halved, exact = (Network(Store().load("voice_encoder", form, gpu=True)) for form in ("fp16", "fp32"))
    for frames in (least[0], usual[0]):
        a, b = (each(*each.example_inputs(frames))[0] for each in (halved, exact))
        assert a.shape[1] == frames // 2 and np.linalg.norm(a - b) < 0.01 * np.linalg.norm(b)
