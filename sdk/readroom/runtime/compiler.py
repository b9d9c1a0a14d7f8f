"""From a network's original files to the graph that runs."""

import struct
from collections.abc import Callable, Mapping
from pathlib import Path

import onnx

from readroom.core.errors import ModelError
from readroom.runtime import from_tflite, from_whisper, gpu_graphs, quantize_native, rewrite, to_native
from readroom.runtime.manifest import ChannelRanges, Form, Int8Calibration, Source
from readroom.runtime.quantize import quantize, quantize_on_the_fly

DAMAGE = (struct.error, LookupError, TypeError, ValueError, AttributeError, ArithmeticError, MemoryError)
CONVERTERS: dict[str, Callable[[Path], onnx.ModelProto]] = {
    "whisper encoder": from_whisper.encoder,
    "whisper listener": lambda path: quantize_on_the_fly(from_whisper.audio(path)),
    "whisper decoder": lambda path: quantize_on_the_fly(from_whisper.decoder(path)),
    "onnx": onnx.load,
}


def convert(source: Source, path: Path) -> onnx.ModelProto:
    """The graph before rewrites for speed. Calibrations name its tensors."""
    if source.kind == "tflite":
        try:
            return rewrite.fold_padding(from_tflite.convert(path.read_bytes(), source.outputs))
        except DAMAGE as error:
            raise ModelError(f"{path}: damaged, or not a TFLite network that we can read ({error})") from error
    return CONVERTERS[source.kind](path)


def compile_network(
    source: Source, path: Path, companions: Mapping[str, Path], calibration: Int8Calibration | None
) -> bytes:
    """With a calibration, in static int8. An ONNX graph carries its companion files as metadata."""
    if source.kind == "gguf":
        from readroom.runtime import from_llama  # needs the language extra

        return from_llama.convert(path, companions)
    model = convert(source, path)
    if not source.only:
        model = quantize(model, calibration.ranges) if calibration else rewrite.keep_blocked(model)
    for name, file in companions.items():
        model.metadata_props.add(key=name, value=file.read_text(encoding="utf-8"))
    return model.SerializeToString()


def compile_native(source: Source, path: Path, channels: Mapping[int, ChannelRanges]) -> bytes:
    return quantize_native.quantize(to_native.lower(convert(source, path)), channels).to_bytes()


def compile_for_gpu(source: Source, path: Path, form: Form, calibration: Int8Calibration | None) -> bytes:
    """Without the rewrites for the CPU's memory layout, which would only add work."""
    model = convert(source, path)
    if calibration:
        model = gpu_graphs.quantize_symmetric(model, calibration.ranges)
    elif form == "fp16":
        model = gpu_graphs.halve(model)
    return model.SerializeToString()
