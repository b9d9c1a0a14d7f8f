"""Measures what int8 needs on the shared data, and its error on other people's inputs.

    python tools/calibrate.py ../shared/data [NETWORK ...]

It writes models/calibration/. Only ranges, means and errors are kept: nothing of the data or of the weights.
The ranges for whole tensors, which the voice encoder and TensorRT use, are measured only for a network that has none:
they are part of the names of the files in users' stores.
"""

import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import calibration_inputs
import msgspec
import numpy as np
import onnx

from readroom.audio.embedding import pool
from readroom.core.numeric import Floats
from readroom.runtime import compiler, manifest, quantize, quantize_native, to_native
from readroom.runtime.manifest import ChannelRanges, Int8Calibration
from readroom.runtime.native import NativeNetwork, Program, ProgramOutput
from readroom.runtime.session import Network, Runs
from readroom.runtime.store import Store, forms

# For a landmark network: values a point, points, and two points whose distance is the unit.
LANDMARKS = {"face_mesh": (3, 468, 33, 263), "iris": (3, 16, 0, 8), "pose": (5, 25, 11, 12), "hand": (3, 21, 0, 12)}
MIN_RANGE_SHARE = 0.4  # of the median channel's: one that was quiet here may not be elsewhere
PROBE_INPUTS = 12  # inputs on which each tensor is tried alone
# A tensor stays float if its share of the squared error is this many times its share of the work.
MAX_ERROR_TO_WORK = 10
PERSON_CLASS = 4
PERSON_BOX_SCALES = np.array([10, 10, 5, 5])  # of the encodings of y, x, height and width
MIN_PERSON_SCORE = 0.25
SIGNED_INPUT = ("face_detector", "pose_detector", "person_detector")  # from -1 to 1; the others take 0 to 1


def person_scores(outputs: Sequence[Floats]) -> Floats:
    """Returns the person detector's score for a person at each of its anchors."""
    return 1 / (1 + np.exp(-outputs[1].reshape(-1, 24)[:, PERSON_CLASS]))


def has_subject(name: str, outputs: Sequence[Floats]) -> bool:
    """Returns whether the network found something in an input, so that its error there means something."""
    if name == "person_detector":
        return bool(person_scores(outputs).max() > MIN_PERSON_SCORE)
    return name in ("iris", "voice_encoder") or bool(outputs[1].max() > (0.5 if name in LANDMARKS else 0))


def errors_of(name: str, exact: Sequence[Sequence[Floats]], rounded: Sequence[Sequence[Floats]]) -> Floats:
    """Returns the relative error of each int8 output against its float twin, by a measure that suits the network."""
    if name == "voice_encoder":  # one less the cosine between embeddings, each taken from the mean of all
        a, b = (np.array([pool(each[0]).ravel() for each in outputs]) for outputs in (exact, rounded))
        a, b = a - a.mean(axis=0), b - b.mean(axis=0)
        return 1 - (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    errors = []
    for one, other in zip(exact, rounded):
        if name in LANDMARKS:
            values, points, first, second = LANDMARKS[name]
            a, b = (each[0].reshape(-1, values)[:points] for each in (one, other))
            apart = np.linalg.norm((a - b)[:, :2], axis=1)
            seen = a[:, 3] >= min(0, a[:, 3].max()) if name == "pose" else np.s_[:]
            errors.append(apart[seen].mean() / np.linalg.norm(a[first, :2] - a[second, :2]))
        elif name == "person_detector":  # the same for each box that scores, which its encoding gives directly
            scoring = person_scores(one) > MIN_PERSON_SCORE
            errors.append((np.abs(one[0] - other[0]).reshape(-1, 4)[scoring] / PERSON_BOX_SCALES).mean())
        else:  # the best box's centre and size, against its size
            a, b = (each[0].reshape(one[1].size, -1)[one[1].argmax(), :4] for each in (one, other))
            errors.append(np.abs(a - b).mean() / a[2])
    return np.array(errors)


class Trial:
    """Holds the inputs in which there is something to measure, and their outputs in float."""

    def __init__(self, name: str, exact: Runs, inputs: Sequence[Floats]) -> None:
        pairs = ((x, exact(x)) for x in inputs)
        self._name, self._pairs = name, [(x, outputs) for x, outputs in pairs if has_subject(name, outputs)]

    def errors(self, rounded: Runs, most: int | None = None) -> Floats:
        """Returns an int8 network's error on each input, or on `most` of them."""
        pairs = self._pairs[:: len(self._pairs) // most][:most] if most else self._pairs
        return errors_of(self._name, [outputs for _, outputs in pairs], [rounded(x) for x, _ in pairs])


def measure_channels(name: str, program: Program, inputs: Sequence[Floats]) -> dict[int, ChannelRanges]:
    """Returns the range of each channel of every layer that a convolution reads, by the layer's index."""
    read = sorted({layer.input for layer in program.layers if layer.op == "convolution"} - {0})
    probed = NativeNetwork(Program(program.layers, [ProgramOutput([index]) for index in read]))
    seen: dict[int, list[Floats]] = {index: [] for index in read}
    for x in inputs:
        for index, output in zip(read, probed(x)):
            values = output.reshape(-1, program.layers[index].channels)
            seen[index].append(np.array([values.min(axis=0), values.max(axis=0), values.mean(axis=0)]))
    is_signed = name in SIGNED_INPUT
    found = {0: ChannelRanges([1] * 3, [0] * 3, [-1.008] * 3) if is_signed else ChannelRanges([1] * 3, [0.45] * 3)}
    for index, rows in seen.items():
        lows, highs, means = np.swapaxes(rows, 0, 1)
        low, high = lows.min(axis=0), highs.max(axis=0)
        high = np.maximum(high, MIN_RANGE_SHARE * np.median(high))
        found[index] = ChannelRanges(_short(high), _short(means.mean(axis=0)), _short(low) if low.min() < 0 else [])
    return found


def worth_rounding(program: Program, channels: dict[int, ChannelRanges], trial: Trial) -> dict[int, ChannelRanges]:
    """Returns those of the layers whose rounding costs little error for the work that it speeds up."""
    alone = (NativeNetwork(quantize_native.quantize(program, {index: each})) for index, each in channels.items())
    squares = np.array([np.median(trial.errors(network, PROBE_INPUTS)) ** 2 for network in alone])
    convolutions = [layer for layer in program.layers if layer.op == "convolution"]
    work = np.array([sum(each.multiply_adds for each in convolutions if each.input == index) for index in channels])
    is_fair = squares / squares.sum() < MAX_ERROR_TO_WORK * work / work.sum()
    return {index: each for (index, each), kept in zip(channels.items(), is_fair) if kept}


def _short(values: Floats) -> list[float]:
    """Returns values with three digits, to keep the committed file small."""
    return [float(f"{each:.3g}") if abs(each) > 1e-5 else 0 for each in values]


def calibrate(name: str, inputs: Sequence[Floats], others: Sequence[Floats]) -> None:
    """Writes a network's calibration from `inputs`, with its error on `others`."""
    inputs, others = ([x.astype(np.float32) for x in each] for each in (inputs, others))
    model: onnx.ModelProto = compiler.convert(manifest.sources()[name], Store().original(name))
    exact, known = Network(model.SerializeToString()), manifest.calibration(name)
    ranges = known.ranges if known else quantize.measure_ranges(model, ({model.graph.input[0].name: x} for x in inputs))
    if name == "voice_encoder":
        rounded: Runs = Network(quantize.quantize(model, ranges).SerializeToString())
    else:
        program = to_native.lower(model)
        channels = worth_rounding(program, measure_channels(name, program, inputs), Trial(name, exact, inputs[::6]))
        manifest.channels_path(name).write_bytes(msgspec.json.encode(channels) + b"\n")
        rounded = NativeNetwork(quantize_native.quantize(program, channels))
    errors = Trial(name, exact, others).errors(rounded)
    calibration = Int8Calibration(ranges, round(float(errors.mean()), 4))
    manifest.calibration_path(name).write_bytes(msgspec.json.encode({"v": 1} | vars(calibration)) + b"\n")
    print(f"{name}: int8 error {errors.mean():.2%}, median {np.median(errors):.2%}, on {len(errors)} other inputs")


if __name__ == "__main__":
    data, wanted = Path(sys.argv[1]), set(sys.argv[2:]) or {name for name in manifest.sources() if forms(name)[1:]}
    gatherers = {"person_detector": calibration_inputs.of_scenes, "voice_encoder": calibration_inputs.of_voices}
    gathered = cache(lambda gather: gather(data))
    for network in sorted(wanted):
        to_calibrate, to_check = gathered(gatherers.get(network, calibration_inputs.of_pictures))
        calibrate(network, to_calibrate[network], to_check[network])
