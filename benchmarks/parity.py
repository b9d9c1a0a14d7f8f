"""Our landmarks beside MediaPipe 0.10.21's, and int8 beside float. Run it in the MediaPipe environment."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from readroom.core.items import Frame
from readroom.core.numeric import Floats
from readroom.core.options import Options
from readroom.runtime.networks import Networks
from readroom.sources.media_file import MediaFile
from readroom.vision.admission import Admission
from readroom.vision.camera import CameraModel
from readroom.vision.landmarks import Landmarks, Part, match_heads
from readroom.vision.mediapipe_backend import MediaPipeBackend
from readroom.vision.onnx_backend import OnnxBackend
from readroom.vision.schedule import Schedule
from testbed.shared_data import CLIPS, publish, table

PARTS: frozenset[Part] = frozenset({"face", "body", "hands"})
OTHERS = ("MediaPipe", "int8")
FRAMES = 90  # of each clip
UNITS = {"face": "between the eyes' centres", "body": "between the shoulders", "hands": "wrist to middle fingertip"}


def differences(ours: Sequence[Landmarks], theirs: Sequence[Landmarks]) -> Iterator[tuple[str, float]]:
    """Before smoothing, for the parts that both measured in this frame."""

    def apart(a: Floats, b: Floats) -> float:
        return float(np.linalg.norm(a[:, :2] - b[:, :2], axis=1).mean())

    for mine, other in match_heads([each.head for each in ours], [each.head for each in theirs]).items():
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


def measure(paths: Sequence[Path], frames: int = FRAMES) -> dict[tuple[str, str], list[float]]:
    networks, errors = [Networks("fp32"), Networks("int8")], defaultdict(list)
    for path in paths:
        pictures = list(itertools.islice((each for each in MediaFile(path) if isinstance(each, Frame)), frames))
        camera = CameraModel(pictures[0].width, pictures[0].height, 70)
        exact, rounded = (OnnxBackend(each, PARTS, Admission(Options(), camera), Schedule()) for each in networks)
        reference = MediaPipeBackend(PARTS, 2 if path.stem in ("interview", "two_people") else 1)
        for frame in pictures:
            assert frame.bgr is not None
            a, b, c = (backend.look(frame.bgr, frame.t) for backend in (exact, reference, rounded))
            for comparison, pair in (("MediaPipe", (a, b)), ("int8", (c, a))):
                for part, error in differences(*pair):
                    errors[part, comparison].append(error)
        reference.close()
    return errors


if __name__ == "__main__":
    videos = [path for path in sorted(CLIPS.rglob("*")) if path.suffix in (".mp4", ".mpg", ".mkv", ".flv")]
    chosen = [path for _, group in itertools.groupby(videos, lambda path: path.parent) for path in list(group)[:8]]
    found = measure(chosen)
    rows = [
        [
            part,
            unit,
            len(found[part, "MediaPipe"]),
            *(f"{np.mean(errors):.1%}, {np.median(errors):.1%}" for errors in (found[part, each] for each in OTHERS)),
        ]
        for part, unit in UNITS.items()
    ]
    publish("accuracy.md", "parity", table(["Points", "Unit", "Count", "Ours from MediaPipe", "int8 from float"], rows))
