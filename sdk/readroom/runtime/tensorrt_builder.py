"""Builds a TensorRT engine with the `tensorrt` package, and wraps it so that ONNX Runtime runs that very engine."""

from functools import cache
from typing import Any

import onnx
from onnx import helper

from readroom.core.errors import ModelError
from readroom.runtime.graph import OPSET, shapes_of
from readroom.runtime.providers import NAMES

PROFILES = {"frames": (10, 200, 1000)}
"""For each free length, the least, the usual and the most. The voice encoder hears up to 4 s, in frames of 10 ms."""
WORKSPACE_BYTES = 512 << 20  # by default TensorRT may take all of the memory, which a Jetson's CPU shares


def build(name: str, graph: bytes, exact: bool) -> bytes:
    """Returns an ONNX model whose one node holds the engine. Unless `exact`, products may be rounded to TF32."""
    import tensorrt as trt

    logger = _logger()
    complaints: list[str] = logger.complaints
    complaints.clear()

    def failure(what: str) -> ModelError:
        reasons = "; ".join(complaints) or "no reason given"
        return ModelError(f"TensorRT {trt.__version__} can't {what} {name}: {reasons}")

    model = onnx.load_from_string(graph)
    try:
        builder = trt.Builder(logger)
    except (TypeError, RuntimeError):  # how the bindings report that CUDA did not start
        raise failure("start, to build") from None
    # TensorRT 11 knows no other kind of network.
    strongly_typed = getattr(trt.NetworkDefinitionCreationFlag, "STRONGLY_TYPED", None)
    network = builder.create_network(0 if strongly_typed is None else 1 << int(strongly_typed))
    parser = trt.OnnxParser(network, logger)
    if not parser.parse(graph):
        complaints[:] = [str(parser.get_error(index)) for index in range(parser.num_errors)]
        raise failure("parse")
    config = builder.create_builder_config()
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, WORKSPACE_BYTES)
    if exact:
        config.clear_flag(trt.BuilderFlag.TF32)
    if free := profile_of(model):
        profile = builder.create_optimization_profile()
        for tensor, shapes in free.items():
            profile.set_shape(tensor, *shapes)
        config.add_optimization_profile(profile)
    engine = builder.build_serialized_network(network, config)
    if engine is None:
        raise failure("build")
    return wrap(name, bytes(engine), model)


def profile_of(model: onnx.ModelProto) -> dict[str, list[list[int]]]:
    """Returns the smallest, usual and largest shape of each input that has a free length."""
    return {
        tensor: [[PROFILES[size][index] if isinstance(size, str) else size for size in shape] for index in range(3)]
        for tensor, shape in shapes_of(model.graph.input).items()
        if any(isinstance(size, str) for size in shape)
    }


def wrap(name: str, engine: bytes, model: onnx.ModelProto) -> bytes:
    """Returns an ONNX model around an engine. Only TensorRT's provider can run it, so it can't end up on the CPU."""
    inputs, outputs = model.graph.input, model.graph.output
    reads, writes = [each.name for each in inputs], [each.name for each in outputs]
    context: dict[str, Any] = {"source": NAMES["tensorrt"], "embed_mode": 1, "ep_cache_context": engine}
    node = helper.make_node("EPContext", reads, writes, name, domain="com.microsoft", **context)
    opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph([node], name, inputs, outputs)
    return helper.make_model(graph, opset_imports=opsets, ir_version=model.ir_version).SerializeToString()


@cache
def _logger() -> Any:
    """Returns the one logger, which collects errors. TensorRT goes on using the first that a process gave it."""
    import tensorrt as trt

    class Logger(trt.ILogger):  # type: ignore[misc]
        def __init__(self) -> None:
            trt.ILogger.__init__(self)
            self.complaints: list[str] = []

        def log(self, severity: object, message: str) -> None:
            if severity in (trt.ILogger.Severity.INTERNAL_ERROR, trt.ILogger.Severity.ERROR):
                self.complaints.append(message)

    return Logger()
