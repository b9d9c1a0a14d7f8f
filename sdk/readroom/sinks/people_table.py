"""Builds the table of features that has a row for each frame and each person who is in view in it."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from readroom.core.items import Frame
from readroom.core.numeric import Floats
from readroom.core.state import Box, Gaze, Head, Person
from readroom.sinks.attached import Step
from readroom.sinks.table_files import Column, Row

HELD_S = 3.0  # rows wait this long for those of a newcomer, who counts only after a moment
MOVEMENTS = ("smile", "jaw_open", "mouth_pucker", "mouth_frown", "brow_raise", "brow_lower", "eyes_closed")
DIMENSIONS = ("valence", "arousal", "openness")
POINTS = {
    "face": (468, "xyz"),
    "iris": (2, "xy"),
    "body": (33, "xyz"),
    "left_hand": (21, "xyz"),
    "right_hand": (21, "xyz"),
}


class PeopleTable:
    """Turns the engine's steps into rows.

    Args:
        cues: The cues whose scores get a column.
        emotions: The emotion labels. With none, there are no columns of emotion.
        landmarks: Whether each point of face, body and hands gets columns.
    """

    def __init__(self, cues: Sequence[str], emotions: Sequence[str], landmarks: bool) -> None:
        self._cues, self._emotions, self._landmarks = cues, emotions, landmarks
        self.columns = list(self._columns())
        self._held: deque[tuple[float, int, list[Row]]] = deque()  # each frame's time, number and rows
        self._frames = 0

    def step(self, step: Step) -> list[Row]:
        """Takes one step, and returns the rows that are now complete, in order of frame and person."""
        if isinstance(frame := step.item, Frame):
            seen = [person for person in step.people if person.in_view]
            self._held.append(
                (frame.t, self._frames, [self._row(frame.t, self._frames, each, step.is_skipped) for each in seen])
            )
            self._frames += 1
            for person, earlier in step.earlier.items():
                self._fill_in(person, dict(earlier))
        done: list[Row] = []
        while self._held and (step.is_last or self._held[-1][0] - self._held[0][0] > HELD_S):
            done += sorted(self._held.popleft()[2], key=lambda row: row[2])
        return done

    def _fill_in(self, person: int, earlier: dict[float, Person]) -> None:
        """Adds a newcomer's rows to the frames in which they were seen before they counted."""
        for t, number, rows in self._held:
            if t in earlier and all(row[2] != person for row in rows):
                rows.append(self._row(t, number, replace(earlier[t], id=person), is_skipped=False))

    def _columns(self) -> Iterator[Column]:
        yield from (Column("time_s", "s"), Column("frame", "", "int"), Column("person", "", "int"))
        yield Column("measured", "", "bool")
        yield from (Column(f"box_{edge}", "of the picture") for edge in Box._fields)
        yield from (Column("distance_m", "m"), Column("bearing_deg", "degrees"))
        yield from (Column(f"head_{axis}_deg", "degrees") for axis in Head._fields)
        yield from (Column(f"gaze_{axis}_deg", "degrees") for axis in Gaze._fields)
        yield from (Column(f"movement_{name}", "0 to 1") for name in MOVEMENTS)
        yield Column("eye_aspect", "ratio")
        yield from (Column(f"cue_{name}", "0 to 1") for name in self._cues)
        yield from (Column("active", "", "text"), Column("engagement", "", "text"), Column("group", "", "id"))
        if self._emotions:
            yield Column("emotion", "", "text")
            yield from (Column(f"emotion_{label}", "0 to 1") for label in self._emotions)
            yield from (Column(name, "-1 to 1") for name in DIMENSIONS)
        if self._landmarks:
            for part, (count, axes) in POINTS.items():
                yield from (
                    Column(f"{part}_{index}_{axis}_px", "px", "point") for index in range(count) for axis in axes
                )
            yield from (Column(f"body_{index}_visibility", "0 to 1", "point") for index in range(POINTS["body"][0]))

    def _row(self, t: float, number: int, person: Person, is_skipped: bool) -> Row:
        face, body, reading = person.face, person.body, person.emotion
        gaze = face.gaze if face else None
        is_fresh = not face.is_carried if face else body is not None and body.t == t
        row: Row = [t, number, person.id, is_fresh and not is_skipped]
        row += _rounded([*person.box, person.distance_m], 4)
        row += _rounded([person.bearing_deg, *(person.head or [None] * 3), *(gaze or [None] * 2)], 2)
        row += _rounded((face.movements.get(name) if face else None for name in MOVEMENTS), 4)
        row += _rounded([face.eye_aspect if face else None], 4)
        row += _rounded(map(person.signals.get, self._cues), 4)
        row += [" ".join(sorted(person.active - {"presence"})) or None, person.engagement, person.group]
        if self._emotions:
            row.append(reading and reading.label)
            row += _rounded((reading.scores.get(label) if reading else None for label in self._emotions), 4)
            row += _rounded((getattr(reading, name, None) for name in DIMENSIONS), 3)
        if self._landmarks:
            parts: dict[str, Floats | None] = {f"{hand.side}_hand": hand.points for hand in person.hands}
            parts |= {"face": face.points, "iris": face.irises} if face else {}
            parts |= {"body": body.points} if body else {}
            for part, (count, axes) in POINTS.items():
                row += _flat(parts.get(part), count * len(axes))
            row += _flat(body.visibility if body else None, POINTS["body"][0])
        return row


def _rounded(values: Iterable[float | None], digits: int) -> Row:
    return [None if each is None or not math.isfinite(each) else round(float(each), digits) for each in values]


def _flat(points: Floats | None, count: int) -> Row:
    """Returns points as `count` cells, which are all None if there are no points."""
    return [None] * count if points is None else np.asarray(points, float).round(2).ravel().tolist()
