"""Gathers each network's inputs from the shared data: a half to calibrate on, and one of other people to check on."""

import csv
import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from readroom.core.items import Frame
from readroom.core.numeric import Floats, Image
from readroom.core.options import Options
from readroom.drivers.replay import replay_pieces
from readroom.engine.models import Models
from readroom.engine.plan import Plan
from readroom.runtime.networks import Networks
from readroom.runtime.session import Runs
from readroom.sources.media_file import MediaFile
from readroom.training.extract import Collector, observe

Inputs = dict[str, list[Floats]]
PER_SET = 60  # inputs of a network that are kept from each data set
EVERY_NTH_FILE = {"video/talking": 1, "video/actions": 2, "photos/hagrid": 1, "photos/drone": 4, "faces/genki": 12}
DIMMED_SHARE = 1 / 3  # of the pictures to calibrate on
# For the person detector. The street and campus scenes are left out, since tracking is scored on them.
SCENES = {  # a pattern of clips: their half, and the step between the frames that are taken
    "video/scenes/mall.mp4": (0, 40),
    "video/scenes/classroom.mp4": (0, 40),
    "video/scenes/three_stop.mp4": (0, 20),
    "clips/six_visitors.mp4": (0, 100),
    "video/scenes/doorway.mp4": (1, 20),
    "video/scenes/crossing.mp4": (1, 15),
    "video/scenes/pair_arrives.mp4": (1, 20),
}
PHOTOS = {"photos/pedestrians": 2, "photos/nobody": 3, "photos/hagrid": 12, "photos/drone": 30}  # every nth file


class _Recorded(Networks):
    """Runs networks in float, and keeps their inputs."""

    def __init__(self) -> None:
        super().__init__("fp32")
        self.asked: Inputs = defaultdict(list)

    def __getitem__(self, name: str) -> Runs:
        network = super().__getitem__(name)

        def run(*inputs: Floats) -> list[Floats]:
            self.asked[name].append(inputs[0].astype(np.float16))
            return network(*inputs)

        return run  # type: ignore[return-value]

    def take(self) -> Inputs:
        """Returns a sample of each network's inputs since the last call."""
        asked, self.asked = self.asked, defaultdict(list)
        return {name: random.sample(inputs, min(PER_SET, len(inputs))) for name, inputs in asked.items()}


def _halves(data: Path) -> Iterator[tuple[int, list[Path]]]:
    """Yields groups of files, each with the half that it belongs to. Nobody is in both."""
    for folder, nth in EVERY_NTH_FILE.items():
        rows = list(csv.DictReader((data / folder / "labels.csv").read_text().splitlines()))[::nth]
        people = sorted({row.get("subject") or row["path"] for row in rows})
        for half in (0, 1):
            own = set(people[half::2])
            yield half, [data / folder / row["path"] for row in rows if (row.get("subject") or row["path"]) in own]
    yield 0, sorted((data / "faces/closed_eyes").rglob("*.jpg"))[::6]
    yield 0, [data / "clips" / name for name in ("six_visitors.mp4", "two_people.mp4", "three_people.jpg")]
    yield 1, [*sorted(data.glob("clips/signing/*")), *sorted(data.glob("clips/grid/*.mpg")), data / "clips/wave.mp4"]


def _dimmed(bgr: Image, noise: np.random.Generator) -> Image:
    """Returns a picture as a cheap camera would see it in poor light."""
    grain = noise.integers(0, 8, bgr.shape, np.uint8)
    return cv2.addWeighted(bgr, random.uniform(0.25, 1), grain, 1, 0)


def of_pictures(data: Path) -> tuple[Inputs, Inputs]:
    """Returns the inputs of the face, body and hand networks. Some of those to calibrate on are dimmed."""
    random.seed(0)
    networks, plan, noise = _Recorded(), Plan.of(Options(cues_only=True)), np.random.default_rng(0)
    halves: tuple[Inputs, Inputs] = defaultdict(list), defaultdict(list)
    for half, paths in tqdm(list(_halves(data)), disable=None):
        for path in paths:
            frames = (piece for piece in MediaFile(path) if isinstance(piece, Frame))
            for frame in islice(frames, 0, 61, 30):
                bgr = frame.bgr
                assert bgr is not None
                if half == 0 and random.random() < DIMMED_SHARE:
                    bgr = _dimmed(bgr, noise)
                still = Frame(t=0.0, width=frame.width, height=frame.height, bgr=bgr, still=True)
                replay_pieces(plan, [still], Models(plan, networks)).events()
        for name, inputs in networks.take().items():
            halves[half][name] += inputs
    return halves


def _whole_pictures(data: Path) -> Iterator[tuple[int, Image]]:
    """Yields pictures of crowds, of single people and of nobody, each with the half that it belongs to."""
    for pattern, (half, nth_frame) in SCENES.items():
        for path in sorted(data.glob(pattern)):
            frames = (piece for piece in MediaFile(path) if isinstance(piece, Frame))
            yield from ((half, frame.bgr) for frame in islice(frames, 0, None, nth_frame) if frame.bgr is not None)
    for folder, nth_file in PHOTOS.items():
        paths = sorted((data / folder).glob("*.jpg"))[::nth_file]
        yield from ((index % 2, cv2.imread(str(path))) for index, path in enumerate(paths))


def of_scenes(data: Path) -> tuple[Inputs, Inputs]:
    """Returns the person detector's inputs: each picture squeezed whole, and a squarish part of it."""
    random.seed(0)
    noise = np.random.default_rng(0)
    halves: tuple[Inputs, Inputs] = defaultdict(list), defaultdict(list)
    for half, bgr in _whole_pictures(data):
        height, width = bgr.shape[:2]
        part_height, part_width = (round(min(height, width) * random.uniform(0.7, 1)) for _ in range(2))
        top, left = random.randint(0, height - part_height), random.randint(0, width - part_width)
        for picture in (bgr, bgr[top : top + part_height, left : left + part_width]):
            if half == 0 and random.random() < DIMMED_SHARE:
                picture = _dimmed(picture, noise)
            planes = cv2.dnn.blobFromImage(picture, 1 / 127.5, (300, 300), (127.5, 127.5, 127.5), swapRB=True)
            halves[half]["person_detector"].append(planes.astype(np.float16))
    return halves


def of_voices(data: Path) -> tuple[Inputs, Inputs]:
    """Returns the voice encoder's inputs."""
    networks = _Recorded()
    for path in tqdm(sorted((data / "speech").rglob("*.opus"))[::30], disable=None):
        observe(networks, MediaFile(path), Collector({"voice"}))
    inputs = networks.asked["voice_encoder"]
    return {"voice_encoder": inputs[::2]}, {"voice_encoder": inputs[1::2]}
