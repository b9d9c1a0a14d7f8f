"""Who is followed in real scenes, and who is found in photos of streets, of pets and of empty rooms.

Thresholds were chosen on the mall, the crossing, and every other picture of nobody. The rest were set aside.
"""

import csv
from collections import Counter, defaultdict

import cv2
import numpy as np

from readroom._core import assign, overlap
from readroom.core.items import Frame
from readroom.core.options import Options
from readroom.engine.models import Models
from readroom.engine.plan import Plan
from readroom.evaluation.mot_scores import MIN_OVERLAP, count, follow, scores
from readroom.sources.photo import read_photo
from readroom.vision.rect import Rect
from testbed.shared_data import DATA, labelled, publish, table
from testbed.tracking_scenes import FOR_TUNING, SET_ASIDE, frames_of, truth_of

PLAN = Plan.of(Options(cues=["presence"], max_people=12))
METRICS = {"recall": "Followed", "idf1": "IDF1", "purity": "Of one person", "false_share": "False"}


def scenes(models: Models) -> None:
    """Publishes the metrics for people who are a third of the picture high and 60% in view."""
    rows = []
    for scene in (*SET_ASIDE, *FOR_TUNING):
        followed, truth = list(follow(frames_of(scene), PLAN, models)), truth_of(scene)
        near, everyone = (scores(count(truth, followed, near_only)) for near_only in (True, False))
        name = f"{scene} ({'set aside' if scene in SET_ASIDE else 'tuned on'})"
        rows.append([name, len(followed), *(f"{near[each]:.0%}" for each in METRICS), f"{everyone['recall']:.0%}"])
    publish("tracking", table(["Scene", "Frames", *METRICS.values(), "Followed, of any size"], rows))


def photos(models: Models) -> None:
    """Publishes how many pedestrians are found, and how many pictures of nobody give a person."""

    def boxes_in(folder: str, name: str) -> list[Rect]:
        still = Frame.of(read_photo(DATA / "photos" / folder / name)[0], 0, still=True)
        return list(next(follow([still], PLAN, models)).boxes.values())

    truth = defaultdict(list)
    with (DATA / "photos/pedestrians/boxes.csv").open(newline="") as file:
        for name, *corners in list(csv.reader(file))[1:]:
            truth[name].append(Rect(*np.array(corners, float)))
    found = 0
    for name, rects in truth.items():
        costs = [[1 - overlap(box, rect) for rect in rects] for box in boxes_in("pedestrians", name)]
        found += len(assign(costs, 1 - MIN_OVERLAP))
    empty = labelled(DATA / "photos/nobody")[1::2]
    wrong = Counter(row["label"] for row in empty if boxes_in("nobody", row["path"]))
    publish(
        "photos",
        f"In street photos, {found} of {sum(map(len, truth.values()))} people are found. Of {len(empty)} pictures of "
        f"pets and empty rooms, {wrong.total()} give a person, {wrong['pet']} of them pets.",
    )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    loaded = Models(PLAN)
    scenes(loaded)
    photos(loaded)
