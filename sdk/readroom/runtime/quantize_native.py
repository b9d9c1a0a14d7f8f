"""Quantizes a program for our own kernels. Each channel's scale is folded into the weights that read it."""

from collections import Counter
from collections.abc import Mapping
from copy import copy

import numpy as np

from readroom.core.numeric import Floats
from readroom.runtime.manifest import ChannelRanges
from readroom.runtime.native import Layer, Program
from readroom.runtime.to_native import as_bytes


def quantize(program: Program, read_as_int8: Mapping[int, ChannelRanges]) -> Program:
    """Returns the program with each convolution that reads one of these layers in int8. The rest stays float."""
    layers = [copy(layer) for layer in program.layers]
    floats_read = Counter(index for output in program.outputs for index in output.layers)
    for layer in layers:
        floats_read[layer.residual] += 1
        if layer.op == "convolution" and layer.input in read_as_int8:
            _round_weights(layer, read_as_int8[layer.input])
        else:
            floats_read[layer.input] += 1
    for index, channels in read_as_int8.items():
        _write_bytes(layers[index], channels, and_floats=bool(floats_read[index]))
    return Program(layers, program.outputs)


def _grid(channels: ChannelRanges) -> tuple[Floats, Floats]:
    """Returns each channel's step between levels, and the level that stands exactly for 0."""
    low, high = np.minimum(channels.low or 0.0, 0.0), np.maximum(channels.high, 0.0)
    step = np.maximum(high - low, 1e-6) / 255
    return step, np.round(-low / step)


def _values(content: bytes, rows: int) -> Floats:
    return np.frombuffer(content, "<f4").reshape(rows, -1).astype(np.float64)


def _largest(weights: Floats) -> Floats:
    """Returns, for each output channel, the largest weight or sum of a pair: AVX2 adds two products in 16 bits."""
    pairs = np.add.reduceat(weights, range(0, weights.shape[2], 2), axis=2)
    return np.maximum(np.abs(weights).max(axis=(1, 2)), np.abs(pairs).max(axis=(1, 2)))


def _round_weights(layer: Layer, channels: ChannelRanges) -> None:
    """Turns a convolution's weights into int8, for an input with these ranges."""
    step, zero, mean = (np.tile(each, layer.kernel**2) for each in (*_grid(channels), channels.mean))
    weights = _values(layer.weights, layer.channels) * step
    scales = np.maximum(_largest(weights.reshape(layer.channels, layer.kernel**2, -1)), 1e-12)[:, None] / 127
    integers = np.round(weights / scales)
    rounded = integers * scales
    # The bias takes up the zero points, and what rounding changes for the mean input.
    shift = ((weights - rounded) * (mean / step) - rounded * zero).sum(axis=1)
    layer.bias = as_bytes(_values(layer.bias, 1) + shift)
    layer.weights, layer.integers, layer.scales = b"", integers.astype(np.int8).tobytes(), as_bytes(scales)


def _write_bytes(layer: Layer, channels: ChannelRanges, and_floats: bool) -> None:
    """Makes a layer write its output as bytes in these ranges, and also as floats if `and_floats`."""
    step, zero = _grid(channels)
    if not and_floats and not zero.any() and layer.activation in ("relu", "relu6"):
        is_capped = layer.activation == "relu" or max(channels.high) <= 6
        layer.activation = "none" if is_capped else layer.activation  # saturation does its work
    if not and_floats and layer.op == "depthwise" and layer.activation == "none" and layer.residual < 0:
        layer.weights = as_bytes(_values(layer.weights, layer.channels) / step[:, None])
        layer.bias = as_bytes(_values(layer.bias, 1) / step + zero)
    else:
        layer.gains, layer.offsets = as_bytes(1 / step), as_bytes(zero)
