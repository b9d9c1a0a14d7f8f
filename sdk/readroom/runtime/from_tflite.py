"""Converts MediaPipe's TFLite networks to ONNX, with channels first."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import tflite
from numpy.typing import NDArray

from readroom.core.errors import ModelError
from readroom.runtime.graph import Graph, Operand, ints

DTYPES = {tflite.TensorType.FLOAT32: "<f4", tflite.TensorType.FLOAT16: "<f2", tflite.TensorType.INT32: "<i4"}
CHANNELS_FIRST = [0, 3, 1, 2]  # the permutation from TFLite's axes to ONNX's
CHANNELS_LAST = [0, 2, 3, 1]  # and back


def convert(content: bytes, outputs: Sequence[int] | None = None) -> onnx.ModelProto:
    """Returns a TFLite file as a float graph with flat outputs. `outputs` are the indices of those to keep."""
    return _Converter(content).run(outputs)


class _Converter:
    """Translates a TFLite model's operators one by one."""

    def __init__(self, content: bytes) -> None:
        self.model = tflite.Model.GetRootAsModel(content, 0)
        self.source = self.model.Subgraphs(0)
        self.graph = Graph()
        self.values: dict[int, Any] = {}  # by TFLite's tensor index: a tensor's name, or a constant
        self.concatenated: set[int] = set()  # these join reshaped outputs, whose axes keep TFLite's order

    def run(self, keep: Sequence[int] | None) -> onnx.ModelProto:
        image = self.source.Inputs(0)
        self.values[image] = "image"
        for index in range(self.source.OperatorsLength()):
            operator = self.source.Operators(index)
            self.values[operator.Outputs(0)] = self.translate(operator)
        outputs = {}
        for position in keep or range(self.source.OutputsLength()):
            tensor = self.source.Outputs(position)
            shape = [1, int(np.prod(self.shape(tensor)))]
            outputs[self.graph.add("Reshape", self.as_stored(tensor), ints(*shape), out=f"out{position}")] = shape
        return self.graph.finish({"image": [self.shape(image)[axis] for axis in CHANNELS_FIRST]}, outputs)

    def shape(self, tensor: int) -> list[int]:
        return self.source.Tensors(tensor).ShapeAsNumpy().tolist()

    def value(self, index: int) -> Any:
        """Returns the name of a computed tensor in the ONNX graph, or a constant's values."""
        if index in self.values:
            return self.values[index]
        tensor = self.source.Tensors(index)
        data = self.model.Buffers(tensor.Buffer()).DataAsNumpy().view(DTYPES[tensor.Type()])
        return _densify(data, tensor) if tensor.Sparsity() else data.reshape(self.shape(index))

    def as_stored(self, tensor: int) -> Operand:
        """Returns a tensor in TFLite's own order of axes."""
        if len(self.shape(tensor)) != 4 or tensor in self.concatenated:
            return self.value(tensor)
        return self.graph.add("Transpose", self.value(tensor), perm=CHANNELS_LAST)

    def translate(self, operator: Any) -> Operand:
        """Adds an operator to the graph, and returns its output."""
        name = tflite.opcode2name(self.model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())
        tensors = operator.InputsAsNumpy().tolist()
        x, *rest = [self.value(each) for each in tensors if each >= 0]
        shape, add = self.shape(operator.Outputs(0)), self.graph.add
        match name:
            case "DEQUANTIZE" | "DENSIFY":
                return x.astype(np.float32)
            case "CONV_2D" | "DEPTHWISE_CONV_2D":
                is_full = name == "CONV_2D"
                options = _options(operator, tflite.Conv2DOptions if is_full else tflite.DepthwiseConv2DOptions)
                weights = rest[0].transpose(CHANNELS_FIRST if is_full else [3, 0, 1, 2])
                window = self.window(options, tensors[0], weights.shape[2:])
                groups = 1 if is_full else shape[3]
                return self.activate(add("Conv", x, weights, rest[1], group=groups, **window), options)
            case "MAX_POOL_2D":
                options = _options(operator, tflite.Pool2DOptions)
                window = self.window(options, tensors[0], (options.FilterHeight(), options.FilterWidth()))
                return self.activate(add("MaxPool", x, **window), options)
            case "ADD":
                return self.activate(add("Add", x, rest[0]), _options(operator, tflite.AddOptions))
            case "FULLY_CONNECTED":
                return add("Gemm", x, *rest, transB=1)
            case "RELU":
                return add("Relu", x)
            case "LOGISTIC":
                return add("Sigmoid", x)
            case "PRELU":
                return add("PRelu", x, rest[0].reshape(-1, 1, 1))
            case "PAD":
                return add("Pad", x, ints(*rest[0][CHANNELS_FIRST].T.ravel()))
            case "MEAN":
                return add("Flatten", add("GlobalAveragePool", x))
            case "RESHAPE":
                return add("Reshape", self.as_stored(tensors[0]), ints(*shape))
            case "CONCATENATION":
                self.concatenated.add(operator.Outputs(0))
                return add("Concat", x, *rest, axis=_options(operator, tflite.ConcatenationOptions).Axis())
            case "DEPTH_TO_SPACE":
                return add("DepthToSpace", x, blocksize=_options(operator, tflite.DepthToSpaceOptions).BlockSize())
            case "RESIZE_BILINEAR":
                centred = _options(operator, tflite.ResizeBilinearOptions).HalfPixelCenters()
                scales = np.array([1, 1, *np.divide(shape[1:3], self.shape(tensors[0])[1:3])])
                grid = "half_pixel" if centred else "asymmetric"
                return add("Resize", x, "", scales, mode="linear", coordinate_transformation_mode=grid)
        raise ModelError(f"the TFLite operator {name} is not supported")

    def window(self, options: Any, tensor: int, kernel: Sequence[int]) -> dict[str, Any]:
        """Returns the ONNX attributes of a convolution or pooling, with TFLite's padding spelled out."""
        strides = [options.StrideH(), options.StrideW()]
        total = [0, 0]
        if options.Padding() == tflite.Padding.SAME:
            sizes = self.shape(tensor)[1:3]
            total = [max(0, k - (size % stride or stride)) for size, k, stride in zip(sizes, kernel, strides)]
        pads = [each // 2 for each in total] + [each - each // 2 for each in total]
        return {"kernel_shape": list(kernel), "strides": strides, "pads": pads}

    def activate(self, x: str, options: Any) -> str:
        """Adds the activation that TFLite fuses into an operator, if it has one."""
        match options.FusedActivationFunction():
            case tflite.ActivationFunctionType.NONE:
                return x
            case tflite.ActivationFunctionType.RELU:
                return self.graph.add("Relu", x)
            case tflite.ActivationFunctionType.RELU6:
                return self.graph.add("Clip", x, np.array(0.0), np.array(6.0))
        raise ModelError(f"the TFLite activation {options.FusedActivationFunction()} is not supported")


def _options(operator: Any, kind: Any) -> Any:
    return _read_table(operator.BuiltinOptions(), kind)


def _read_table(table: Any, kind: Any) -> Any:
    result = kind()
    result.Init(table.Bytes, table.Pos)
    return result


def _densify(values: NDArray[Any], tensor: Any) -> NDArray[Any]:
    """Expands TFLite's sparse form: a tree of dense and compressed-row levels, with blocks as extra levels."""
    vectors = {1: tflite.Int32Vector, 2: tflite.Uint16Vector, 3: tflite.Uint8Vector}
    sparsity = tensor.Sparsity()
    levels = [sparsity.DimMetadata(i) for i in range(sparsity.DimMetadataLength())]
    paths = np.zeros((1, 0), np.int64)  # for each stored value, its index at each level
    for level in levels:
        if level.Format() == tflite.DimensionType.DENSE:
            counts = np.full(len(paths), level.DenseSize())
            indices = np.tile(np.arange(level.DenseSize()), len(paths))
        else:
            segments = _read_table(level.ArraySegments(), vectors[level.ArraySegmentsType()]).ValuesAsNumpy()
            counts = np.diff(segments.astype(np.int64))
            indices = _read_table(level.ArrayIndices(), vectors[level.ArrayIndicesType()]).ValuesAsNumpy()
        paths = np.column_stack([paths.repeat(counts, axis=0), indices])
    by_axis = np.argsort(sparsity.TraversalOrderAsNumpy())
    paths = paths[:, by_axis]
    dense = np.zeros(tensor.ShapeAsNumpy(), values.dtype)
    for block in range(sparsity.BlockMapLength()):
        axis, inner = sparsity.BlockMap(block), dense.ndim + block
        paths[:, axis] = paths[:, axis] * levels[by_axis[inner]].DenseSize() + paths[:, inner]
    dense[tuple(paths[:, : dense.ndim].T)] = values
    return dense
