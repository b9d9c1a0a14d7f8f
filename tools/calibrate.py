"""Measures each network's activation ranges on the shared data, and the error of int8 on other inputs.

    python tools/calibrate.py ../shared/data

It writes models/calibration/. Only ranges and errors are kept: nothing of the data itself.
"""

import json
import random
import sys
from pathlib import Path

import numpy as np
from tqdm import tqdm

from readroom.core.arrays import Floats
from readroom.core.emitter import Emitter
from readroom.drivers.replay import steps
from readroom.options import Options
from readroom.pipeline.engine import Engine
from readroom.pipeline.plan import Plan
from readroom.runtime import compiler, manifest, quantize
from readroom.runtime.networks import Networks
from readroom.runtime.session import Network
from readroom.sources.media_file import MediaFile
from readroom.training.extract import Collector, observe
from readroom.vision.detect import BODIES, FACES, PALMS
from readroom.voice.embedding import pool

INPUTS = 240  # for each network: half to calibrate, half to check
# For a landmark network: the output to compare, values a point, points, and two points whose distance is the unit.
LANDMARKS = {
    "face_mesh": (0, 3, 468, 33, 263),
    "iris": (0, 3, 16, 0, 8),
    "pose": (0, 5, 25, 11, 24),
    "hand": (0, 3, 21, 0, 12),
}


class Recorded(Networks):
    """Keeps an even sample of what each network is asked."""

    def __init__(self) -> None:
        super().__init__("fp32")
        self.inputs: dict[str, list[tuple[float, Floats]]] = {}

    def __getitem__(self, name: str) -> Network:
        network, kept = super().__getitem__(name), self.inputs.setdefault(name, [])

        def run(*inputs: Floats) -> list[Floats]:
            kept.append((random.random(), inputs[0].copy()))
            kept.sort(key=lambda each: each[0])
            del kept[INPUTS:]
            return network(*inputs)

        return run  # type: ignore[return-value]


def error_of(name: str, exact: list[list[Floats]], rounded: list[list[Floats]]) -> float:
    if name == "voice_encoder":  # one less the cosine between embeddings, each taken from the mean of all
        a, b = (np.array([pool(each[0]).ravel() for each in outputs]) for outputs in (exact, rounded))
        a, b = a - a.mean(axis=0), b - b.mean(axis=0)
        return float(1 - np.mean((a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)))
    errors = []
    for one, other in zip(exact, rounded):
        if name in LANDMARKS:
            output, values, points, first, second = LANDMARKS[name]
            a, b = (each[output].reshape(-1, values)[:points, :2] for each in (one, other))
            if name == "iris" or one[1][0, 0] > 0.5:  # there is something to measure
                errors.append(np.linalg.norm(a - b, axis=1).mean() / np.linalg.norm(a[first] - a[second]))
        elif one[1].max() > 0:  # the best box's centre and size, against its size
            anchors = next(len(each.anchors) for each in (FACES, BODIES, PALMS) if each.network == name)
            a, b = (each[0].reshape(anchors, -1)[one[1].argmax(), :4] for each in (one, other))
            errors.append(np.abs(a - b).mean() / a[2])
    return float(np.mean(errors))


def main(data: Path) -> None:
    random.seed(0)
    networks, plan = Recorded(), Plan.of(Options(cues_only=True))
    clips = [path for path in sorted((data / "clips").glob("*.*")) if path.name != "six_visitors.mp4"]
    clips += sorted((data / "clips/signing").glob("*"))[::2] + sorted((data / "faces/genki").glob("*.jpg"))[::8]
    for path in tqdm([*clips, data / "clips/six_visitors.mp4"], disable=None):
        pieces = (piece for index, piece in enumerate(MediaFile(path)) if index % 5 == 0)
        for _ in steps(Engine(plan, networks, Emitter(plan.types), None), pieces):
            pass
    for path in tqdm(sorted((data / "speech").rglob("*.opus"))[::30], disable=None):
        observe(networks, MediaFile(path), Collector({"voice"}))

    for name, source in manifest.sources().items():
        if source.path.endswith(".onnx"):
            continue
        inputs = [each for _, each in networks.inputs[name]]
        model = compiler.convert(source, networks.store.original(name))
        ranges = quantize.measure_ranges(model, ({model.graph.input[0].name: each} for each in inputs[::2]))
        exact, rounded = (Network(each.SerializeToString()) for each in (model, quantize.quantize(model, ranges)))
        error = round(error_of(name, [exact(x) for x in inputs[1::2]], [rounded(x) for x in inputs[1::2]]), 4)
        manifest.calibration_path(name).parent.mkdir(exist_ok=True)
        manifest.calibration_path(name).write_text(json.dumps({"v": 1, "error": error, "ranges": ranges}) + "\n")
        print(f"{name}: {len(inputs)} inputs, int8 error {error:.2%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
