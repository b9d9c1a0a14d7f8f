"""Runs a vision network on our own kernels. `cpp/include/readroom/network.hpp` says what a layer's fields mean."""

from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from readroom._core import Network, kernel_names
from readroom.core.numeric import Floats
from readroom.runtime.providers import Provider

Operator = Literal["image", "convolution", "depthwise", "max_pool", "resize", "depth_to_space", "mean", "copy", "pad"]
Activation = Literal["none", "relu", "relu6", "prelu"]


class Layer(msgspec.Struct, omit_defaults=True):
    """Describes one operator of a program. `integers` holds int8 values, and the other arrays float32."""

    op: Operator
    channels: int
    height: int
    width: int
    input: int = -1
    residual: int = -1
    kernel: int = 1
    stride: int = 1
    top: int = 0
    left: int = 0
    activation: Activation = "none"
    weights: bytes = b""
    bias: bytes = b""
    slopes: bytes = b""
    integers: bytes = b""
    scales: bytes = b""
    gains: bytes = b""
    offsets: bytes = b""

    @property
    def multiply_adds(self) -> int:
        return (len(self.integers) + len(self.weights) // 4) * self.height * self.width


class ProgramOutput(msgspec.Struct):
    """Names the layers whose values, one after the other, make one output."""

    layers: list[int]
    sigmoid: bool = False


class Program(msgspec.Struct):
    """Holds a network as layers, each after those that it reads. The first is the image."""

    layers: list[Layer]
    outputs: list[ProgramOutput]

    @classmethod
    def from_bytes(cls, content: bytes) -> "Program":
        return msgspec.msgpack.decode(content, type=cls)

    @property
    def multiply_adds(self) -> int:
        return sum(layer.multiply_adds for layer in self.layers)

    @property
    def int8_share(self) -> float:
        """The share of the multiply-adds that are done in int8."""
        return sum(layer.multiply_adds for layer in self.layers if layer.integers) / self.multiply_adds

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(self)


class NativeNetwork:
    """Runs a program with the named kernels, or with the best that this processor has.

    It holds no state between calls, so streams and threads may share it.
    """

    provider: Provider = "cpu"

    def __init__(self, program: Program, kernels: str | None = None) -> None:
        self._run = Network(program, kernels or kernel_names()[0])
        self._shape = 1, 3, program.layers[0].height, program.layers[0].width

    def __call__(self, *inputs: NDArray[Any]) -> list[Floats]:
        return self._run(*inputs)

    def example_inputs(self) -> list[Floats]:
        """Returns random inputs of the right shape, for timing."""
        return [np.random.default_rng(0).random(self._shape, np.float32)]
