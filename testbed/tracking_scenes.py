"""The shared scenes in which everyone's box and identity is labelled."""

import csv
from collections import defaultdict
from collections.abc import Iterator

from readroom.core.items import Frame
from readroom.evaluation.mot_scores import TrueBox
from readroom.sources.media_file import MediaFile
from readroom.vision.rect import Rect
from testbed.shared_data import DATA

SCENES = DATA / "video" / "scenes"
FOR_TUNING = ("mall", "crossing")
SET_ASIDE = ("street", "campus")


def frames_of(scene: str) -> Iterator[Frame]:
    """Yields every frame of a scene."""
    return (piece for piece in MediaFile(SCENES / f"{scene}.mp4") if isinstance(piece, Frame))


def truth_of(scene: str) -> dict[int, list[TrueBox]]:
    """Returns the labelled boxes by frame. Where a scene gives no visibility, everyone counts as wholly in view."""
    truth = defaultdict(list)
    with (SCENES / f"{scene}.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            x, y, width, height = (float(row[name]) for name in ("x", "y", "width", "height"))
            rect, visibility = Rect(x, y, x + width, y + height), float(row["visibility"] or 1)
            truth[int(row["frame"])].append(TrueBox(int(row["person"]), rect, visibility, row["scored"] == "1"))
    return truth
