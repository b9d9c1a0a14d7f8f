"""Runs a network on ONNX Runtime."""

from contextlib import suppress
from functools import cache
from typing import Any, Protocol

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnxruntime.capi import onnxruntime_pybind11_state as native

from readroom.core.errors import ModelError
from readroom.core.numeric import Floats
from readroom.runtime import processor
from readroom.runtime.providers import NAMES, SEE_MANUAL, Provider

BAD_GRAPH = (
    native.Fail,
    native.InvalidArgument,
    native.InvalidGraph,
    native.InvalidProtobuf,
    native.NotImplemented,
    native.RuntimeException,
)
"""The errors that ONNX Runtime raises for a graph that it can't load."""
CUDA_OPTIONS = {
    "cudnn_conv_algo_search": "HEURISTIC",  # the default times every algorithm, at each start
    "arena_extend_strategy": "kSameAsRequested",  # the default doubles, and a Jetson's CPU shares the memory
    "use_tf32": "0",  # so that fp32 is fp32
}
# Releases 1.18 to 1.23 abort the process when they convert int8 weights that name no zero point. 1.32 does not.
NEEDS_ZERO_POINTS = tuple(map(int, onnxruntime.__version__.split(".")[:2])) < (1, 32)
onnxruntime.disable_telemetry_events()


class Runs(Protocol):
    """Describes a loaded network on any runtime. It is called with arrays, and returns a list of them."""

    provider: Provider

    def __call__(self, *inputs: NDArray[Any]) -> list[Floats]: ...

    def example_inputs(self) -> list[Floats]: ...


class Network:
    """Runs an ONNX graph on one thread. It holds no state between calls, so streams and threads may share it."""

    def __init__(self, graph: bytes, provider: Provider = "cpu") -> None:
        self.provider = provider
        options = onnxruntime.SessionOptions()
        # In ONNX Runtime 1.18 this one gives its nodes one name, and then refuses the graph.
        options.add_session_config_entry("optimization.disable_specified_optimizers", "GatherSliceToSplitFusion")
        # These networks are too small to gain from threads, and a pool spins while it waits.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        if processor.may_saturate_int8():
            options.add_session_config_entry("session.x64quantprecision", "1")
            graph = _with_zero_points(graph) if NEEDS_ZERO_POINTS and b"MatMulInteger" in graph else graph
        if provider == "cpu":
            _share_one_arena()
            options.add_session_config_entry("session.use_env_allocators", "1")
        self._session = start_session(graph, options, provider)
        self._session._model_bytes = None  # a second copy of the weights, kept only for falling back
        self.inputs: dict[str, list[int | str]] = {each.name: each.shape for each in self._session.get_inputs()}
        self._outputs = [each.name for each in self._session.get_outputs()]

    @property
    def companions(self) -> dict[str, str]:
        """The text of the files that came with the network, by their names."""
        return self._session.get_modelmeta().custom_metadata_map

    def __call__(self, *inputs: NDArray[Any]) -> list[Floats]:
        return self._session.run(self._outputs, dict(zip(self.inputs, inputs)))

    def example_inputs(self, free_size: int = 200) -> list[Floats]:
        """Returns random inputs of the right shapes, for timing. A free length is given `free_size`."""
        shapes = ([size if isinstance(size, int) else free_size for size in shape] for shape in self.inputs.values())
        return [np.random.default_rng(0).random(shape, np.float32) for shape in shapes]


def _with_zero_points(graph: bytes) -> bytes:
    """Returns the graph with a zero point spelled out for the weights of each integer product."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_from_string(graph)
    except DecodeError:
        return graph  # ONNX Runtime says what is wrong with it
    kinds = {each.name: each.data_type for each in model.graph.initializer}
    for index, node in enumerate(model.graph.node):
        if node.op_type == "MatMulInteger" and len(node.input) == 3 and node.input[1] in kinds:
            node.input.append(f"weight_zero_{index}")
            model.graph.initializer.append(onnx.helper.make_tensor(node.input[3], kinds[node.input[1]], [], [0]))
    return model.SerializeToString()


@cache
def _share_one_arena() -> None:
    """Registers one pool of working memory for all our networks, which take turns.

    A host's own sessions use it only if they ask.
    """
    arena = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", arena, 0, onnxruntime.OrtMemType.DEFAULT)
    with suppress(RuntimeError):  # the host has registered one, which serves as well
        onnxruntime.create_and_register_allocator(memory, None)


def start_session(
    graph: bytes, options: onnxruntime.SessionOptions, provider: Provider = "cpu"
) -> onnxruntime.InferenceSession:
    """Returns a session that sends no telemetry, and that runs on that provider or not at all.

    Left to itself, ONNX Runtime takes the CPU when a provider fails to load, and again when a call fails.
    """
    onnxruntime.disable_telemetry_events()  # each time, since a host may have loaded it first, or turned it on since
    settings = CUDA_OPTIONS if provider == "cuda" else {}
    session = onnxruntime.InferenceSession(graph, options, [(NAMES[provider], settings)], enable_fallback=False)
    session.disable_fallback()  # older releases ignore the argument
    if NAMES[provider] not in session.get_providers():
        raise ModelError(
            f"ONNX Runtime could not start {NAMES[provider]}, and fell back to the CPU. It logs the cause to stderr, "
            f"which is usually a release of CUDA or cuDNN other than the one it was built for. {SEE_MANUAL}"
        )
    return session
