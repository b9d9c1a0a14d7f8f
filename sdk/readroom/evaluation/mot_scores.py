"""Scores who is followed against labelled boxes, with py-motmetrics' CLEAR MOT and identity metrics."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from readroom._core import assign, overlap
from readroom.core import extras
from readroom.core.items import Frame
from readroom.drivers.replay import replay_pieces
from readroom.engine.models import Models
from readroom.engine.plan import Plan
from readroom.vision.rect import Rect

MIN_OVERLAP = 0.5
NEAR_HEIGHT_SHARE = 1 / 3  # of the picture
NEAR_VISIBILITY = 0.6
COUNTS = ["num_objects", "num_predictions", "num_detections", "num_false_positives", "num_switches", "idtp"]


class TrueBox(NamedTuple):
    """One labelled person in one frame."""

    person: int
    rect: Rect
    visibility: float
    is_scored: bool
    """False for what may be followed or not, such as a reflection or a mannequin."""


class Followed(NamedTuple):
    """The size of one frame, and the box of each id that is in view in it."""

    whole: Rect
    boxes: Mapping[int, Rect]


def follow(frames: Iterable[Frame], plan: Plan, models: Models) -> Iterator[Followed]:
    """Replays frames, and yields who is in view in each."""
    for step in replay_pieces(plan, frames, models):
        if isinstance(step.item, Frame):
            sides = (step.item.width, step.item.height)
            boxes = {each.id: Rect(*np.multiply(each.box, sides * 2)) for each in step.people if each.in_view}
            yield Followed(Rect(0, 0, *sides), boxes)


def count(truth: Mapping[int, Sequence[TrueBox]], followed: Sequence[Followed], near_only: bool) -> Counter[str]:
    """Returns the counts of one sequence, which can be added to others'. `truth` is by frame, from 0.

    With `near_only`, people who are small or mostly hidden are treated as those who are not scored: they need not be
    followed, and a box on one of them is not false.
    """
    extras.require("mot", "scoring a tracker")
    import motmetrics

    accumulator = motmetrics.MOTAccumulator()
    for index, (whole, boxes) in enumerate(followed):
        labelled = truth.get(index, ())
        is_wanted = [each.is_scored and (not near_only or _is_near(each, whole)) for each in labelled]
        rects = [Rect(*np.clip(each.rect, 0, whole[2:] * 2)) for each in labelled]
        costs = np.array([[1 - overlap(true, box) for box in boxes.values()] for true in rects])
        costs = costs.reshape(len(rects), len(boxes))
        excused = {column for row, column in assign(costs.tolist(), 1 - MIN_OVERLAP).items() if not is_wanted[row]}
        rows = [row for row in range(len(labelled)) if is_wanted[row]]
        columns = [column for column in range(len(boxes)) if column not in excused]
        distances = np.where(costs < 1 - MIN_OVERLAP, costs, np.nan)[rows][:, columns]
        people, ids = [labelled[row].person for row in rows], [list(boxes)[column] for column in columns]
        accumulator.update(people, ids, distances, frameid=index)
    found = motmetrics.metrics.create().compute(accumulator, metrics=COUNTS, return_dataframe=False)
    people_of_id: dict[int, Counter[int]] = defaultdict(Counter)
    for match in accumulator.mot_events.query("Type in ('MATCH', 'SWITCH')").itertuples():
        people_of_id[match.HId][match.OId] += 1
    counts = Counter({name: int(found[name]) for name in COUNTS})
    counts["frames"] = len(followed)
    counts["in_view"] = sum(len(each.boxes) for each in followed)
    counts["of_one_person"] = sum(max(people.values()) for people in people_of_id.values())
    return counts


def scores(counts: Counter[str]) -> dict[str, float | None]:
    """Returns the metrics of some counts. One is None if there was nothing to measure it on."""

    def share(part: float, whole: float) -> float | None:
        return round(part / whole, 4) if whole else None

    return {
        "recall": share(counts["num_detections"], counts["num_objects"]),
        "idf1": share(2 * counts["idtp"], counts["num_objects"] + counts["num_predictions"]),
        "purity": share(counts["of_one_person"], counts["num_detections"]),
        "false_share": share(counts["num_false_positives"], counts["in_view"]),
        "id_switches": counts["num_switches"],
        "true_boxes": counts["num_objects"],
        "frames": counts["frames"],
    }


def _is_near(true: TrueBox, whole: Rect) -> bool:
    return true.rect.height >= NEAR_HEIGHT_SHARE * whole.height and true.visibility >= NEAR_VISIBILITY
