"""Our landmarks beside MediaPipe 0.10.21's, and int8 beside float. Run it in the MediaPipe environment."""

import itertools

import numpy as np

from testbed.parity import measure
from testbed.shared_data import CLIPS, publish, table

OTHERS = ("MediaPipe", "int8")
UNITS = {"face": "between the eyes' centres", "body": "between the shoulders", "hands": "wrist to middle fingertip"}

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
    publish("parity", table(["Points", "Unit", "Count", "Ours from MediaPipe", "int8 from float"], rows))
