"""Measures `person.group` on the shared scenes, against model-labelled groups.

The labels were made from sheets of frames, before any rule was written. They name the data's own identities.
Every scene had a part in setting the limits, so expect worse elsewhere.
"""

import csv
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from readroom.core.items import Frame
from readroom.core.state import Box, Person
from readroom.sources.media_file import MediaFile
from testbed.shared_data import DATA, Runner, publish, table

SCENES = DATA / "video" / "scenes"
MIN_OVERLAP = 0.4  # intersection over union, for a followed person to be a labelled one
MIN_SHARED_S = 1.0  # a pair that is followed for less than this is not scored
MAX_PEOPLE = 12


class Labels(NamedTuple):
    """Holds who is together in one scene."""

    groups: Sequence[set[int]] | None
    """None for a scene with no boxes, in which everyone is together."""
    unsure: Sequence[set[int]] = ()
    """People who may or may not be together. Such pairs are not scored."""


INDOORS = {
    "mall": Labels(
        [{3, 4}, {5, 6}, {20, 80}, {7, 45}, {10, 12}, {42, 44}, {37, 38}, {35, 36}], [{1, 25}, {49, 50}, {35, 36, 62}]
    ),
    "three_stop": Labels(None),
    "pair_arrives": Labels(None),
}
OUTDOORS = {
    "street": Labels([{4, 5}, {6, 8}]),
    "campus": Labels([{5, 6, 8}], [{4, 5, 6, 8}]),
    "crossing": Labels([{1, 2}, {3, 4}, {7, 8}], [{7, 8, 9}]),
}
Followed = list[tuple[float, Sequence[Person], dict[int, int]]]
"""For each frame: its time, the people in it, and the labelled identity of those who have one."""


def overlap(first: Box, second: Box) -> float:
    """Returns the intersection over union of two boxes."""
    low, high = np.maximum(first[:2], second[:2]), np.minimum(first[2:], second[2:])
    shared = np.prod((high - low).clip(0))
    return float(shared / (sum((box.x1 - box.x0) * (box.y1 - box.y0) for box in (first, second)) - shared))


def follow(runner: Runner, name: str) -> Followed:
    """Replays a scene, and matches the people who are followed to the labelled ones."""
    rows = defaultdict(list)
    if (path := SCENES / f"{name}.csv").exists():
        with path.open(newline="") as file:
            for row in csv.DictReader(file):
                rows[int(row["frame"])].append(row)
    steps = runner.steps(MediaFile(SCENES / f"{name}.mp4"))
    frames = ((item, people) for item, _, people in steps if isinstance(item, Frame))
    followed: Followed = []
    for index, (frame, people) in enumerate(frames):
        seen, matches = [person for person in people if person.in_view], []
        for row, person in itertools.product(rows[index], seen):
            x, y, width, height = (float(row[key]) for key in ("x", "y", "width", "height"))
            box = np.clip(np.array([x, y, x + width, y + height]) / ([frame.width, frame.height] * 2), 0, 1)
            matches.append((overlap(person.box, Box(*box)), person.id, int(row["person"])))
        identities = {} if path.exists() else {person.id: person.id for person in seen}
        for share, person_id, identity in sorted(matches, reverse=True):
            if share >= MIN_OVERLAP and person_id not in identities and identity not in identities.values():
                identities[person_id] = identity
        followed.append((frame.t, people, identities))
    return followed


def score(followed: Followed, labels: Labels) -> list[tuple[frozenset[int], bool, float, float]]:
    """Returns each pair, whether it is together, the seconds that both were followed, and those in one group."""
    frame_s = (followed[-1][0] - followed[0][0]) / (len(followed) - 1)
    shared, grouped = Counter[frozenset[int]](), Counter[frozenset[int]]()
    for _, people, identities in followed:
        for first, second in itertools.combinations([each for each in people if each.id in identities], 2):
            pair = frozenset((identities[first.id], identities[second.id]))
            shared[pair] += 1
            grouped[pair] += first.group is not None and first.group == second.group
    pairs = []
    for pair, frames in shared.items():
        is_together = labels.groups is None or any(pair <= group for group in labels.groups)
        if frames * frame_s >= MIN_SHARED_S and (is_together or not any(pair <= each for each in labels.unsure)):
            pairs.append((pair, is_together, frames * frame_s, grouped[pair] * frame_s))
    return pairs


def summary(pairs: Iterable[tuple[frozenset[int], bool, float, float]]) -> list[str]:
    """Returns, for companions and then for strangers, how many pairs were ever grouped and for how much of the time."""
    cells, pairs = [], list(pairs)
    for wanted in (True, False):
        times = np.array([each[2:] for each in pairs if each[1] == wanted]).reshape(-1, 2)
        cells += [f"{np.count_nonzero(times[:, 1])} of {len(times)}", f"{times[:, 1].sum() / times[:, 0].sum():.0%}"]
    return cells


if __name__ == "__main__":
    runner, lines = Runner(cues=[], max_people=MAX_PEOPLE), []
    for title, scenes in (("Indoors", INDOORS), ("Outdoors", OUTDOORS)):
        pairs = [pair for name, labels in scenes.items() for pair in score(follow(runner, name), labels)]
        lines.append([f"{title}: {', '.join(scenes)}", *summary(pairs)])
    header = ["Scenes", "Pairs of companions grouped", "Of their time", "Pairs of strangers grouped", "Of their time"]
    publish("groups", table(header, lines))
