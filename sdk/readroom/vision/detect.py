"""The single-shot detectors for faces, bodies and palms. Each finds regions for a landmark network."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from readroom._core import decode
from readroom.core.numeric import Floats, Image
from readroom.runtime.networks import Networks
from readroom.vision.region import Region, angle_of


@dataclass(frozen=True)
class Detection:
    """One face, body or palm that a detector has found."""

    box: Region
    """Around the face, also for a body; around the palm."""
    region: Region
    """What the landmark network should look at."""
    score: float


@dataclass(frozen=True)
class Detector:
    """Describes one of MediaPipe's detectors: its input, its anchors, and what follows from a detection."""

    network: str
    side: int
    low: float
    """The input's value for black. White is 1."""
    grids: tuple[tuple[int, int], ...]
    """For each output layer: cells a side, and anchors a cell."""
    min_score: float
    aim: Callable[[Region, Floats], Region]
    """From a box and its key points to the region for the landmark network."""

    @cached_property
    def anchors(self) -> Floats:
        layers = [
            (np.indices((cells, cells))[::-1].reshape(2, -1).T.repeat(count, axis=0) + 0.5) * self.side / cells
            for cells, count in self.grids
        ]
        return np.concatenate(layers).astype(np.float32)

    def find(self, networks: Networks, bgr: Image, within: Region) -> list[Detection]:
        """Returns what is found in a region of the picture, best first."""
        raw, logits = networks[self.network](within.tensor(bgr, self.side, self.low, black_beyond=True))
        found = []
        for score, size, seen in decode(raw, logits, self.anchors, self.min_score):
            points = within.place(seen, self.side)
            box = Region(float(points[0, 0]), float(points[0, 1]), size * within.size / self.side)
            found.append(Detection(box, self.aim(box, points[1:]), score))
        return found


def body_region(hips: Floats, above_head: Floats) -> Region:
    """Returns what the pose network should look at, from its two points of alignment."""
    size = 2.5 * math.dist(hips[:2], above_head[:2])
    return Region(float(hips[0]), float(hips[1]), size, angle_of(hips, above_head) + math.pi / 2)


def _aim_at_face(box: Region, points: Floats) -> Region:
    return Region(box.x, box.y, 1.5 * box.size, angle_of(points[0], points[1]))


def _aim_at_hand(box: Region, points: Floats) -> Region:
    palm = box._replace(angle=angle_of(points[0], points[2]) + math.pi / 2)
    x, y = np.array([box.x, box.y]) - 0.5 * palm.axes()[1]
    return Region(x, y, 2.6 * box.size, palm.angle)


FACES = Detector("face_detector", 192, -1.0, ((48, 1),), 0.5, _aim_at_face)
BODIES = Detector("pose_detector", 224, -1.0, ((28, 2), (14, 2), (7, 6)), 0.5, lambda _, p: body_region(p[0], p[1]))
PALMS = Detector("palm_detector", 192, 0.0, ((24, 2), (12, 6)), 0.5, _aim_at_hand)
