"""Measures our landmarks beside MediaPipe 0.10.21's, and int8 beside float. It needs the MediaPipe environment."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from readroom._core import assign
from readroom.core.items import Frame
from readroom.core.numeric import Floats
from readroom.core.options import Options
from readroom.runtime.networks import Networks
from readroom.sources.media_file import MediaFile
from readroom.vision.landmarks import Landmarks, Part
from readroom.vision.mediapipe_backend import MediaPipeBackend
from readroom.vision.pipeline import VisionPipeline

PARTS: frozenset[Part] = frozenset({"face", "body", "hands"})
FRAMES = 90  # of each clip


def differences(ours: Sequence[Landmarks], theirs: Sequence[Landmarks]) -> Iterator[tuple[str, float]]:
    """Yields the distance, before smoothing, for the parts that both measured in this frame."""

    def apart(a: Floats, b: Floats) -> float:
        return float(np.linalg.norm(a[:, :2] - b[:, :2], axis=1).mean())

    heads_apart = [[math.dist(a.head[:2], b.head[:2]) / max(a.head.size, b.head.size) for b in theirs] for a in ours]
    for mine, other in assign(heads_apart, 1.0).items():
        a, b = ours[mine], theirs[other]
        if a.face is not None and b.face is not None:
            yield (
                "face",
                apart(a.face, b.face) / math.dist(b.face[[33, 133], :2].mean(0), b.face[[362, 263], :2].mean(0)),
            )
        if a.body is not None and b.body is not None and (seen := np.minimum(a.body[:, 3], b.body[:, 3]) > 0.5).any():
            yield "body", apart(a.body[seen], b.body[seen]) / math.dist(b.body[11, :3], b.body[12, :3])
        for one, two in ((a.left_hand, b.left_hand), (a.right_hand, b.right_hand)):
            if one is not None and two is not None:
                yield "hands", apart(one, two) / math.dist(two[0], two[12])


def landmarks_in(frame: Frame, vision: VisionPipeline) -> list[Landmarks]:
    """Returns what our networks measure in a frame, before smoothing."""
    vision.look(frame)
    assert vision.tracker
    return [each.landmarks for each in vision.tracker.tracks if each.landmarks and each.landmarks_t == frame.t]


def measure(paths: Sequence[Path], frames: int = FRAMES) -> dict[tuple[str, str], list[float]]:
    networks, errors = [Networks("fp32"), Networks("int8")], defaultdict(list)
    for path in paths:
        pictures = list(itertools.islice((each for each in MediaFile(path) if isinstance(each, Frame)), frames))
        exact, rounded = (VisionPipeline(Options(), PARTS, each, itertools.count(1)) for each in networks)
        reference = MediaPipeBackend(PARTS, 2 if path.stem in ("interview", "two_people") else 1)
        for frame in pictures:
            assert frame.bgr is not None
            a, b, c = landmarks_in(frame, exact), reference.look(frame.bgr), landmarks_in(frame, rounded)
            for comparison, pair in (("MediaPipe", (a, b)), ("int8", (c, a))):
                for part, error in differences(*pair):
                    errors[part, comparison].append(error)
        reference.close()
    return errors
