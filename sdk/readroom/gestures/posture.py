"""Describes a person's posture and its motion as one row of numbers, for the gestures that users teach.

A row has three kinds of column. A "value" is a length or a direction of some part of the body, a "velocity" is how fast
one of those changes, and an "activity" is the recent mean of that speed. What is not seen is NaN. The right side is
`arm`, `leg` and `hand`, and the left is `other_arm` and so on. Across the picture each limb is measured outward, so a
mirror image only swaps the sides.

Gesture files hold such rows, so a change to what a column means needs a new version of that format.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from readroom.core.numeric import Floats, Ramp
from readroom.core.state import Body, Hand, Joint
from readroom.measures.fingers import INDEX, LITTLE, MIDDLE, RING, THUMB, TO_TIP, WRIST
from readroom.vision.body_shape import SHOULDERS, VISIBLE

TICK_S = 1 / 15  # between rows
VELOCITY_TICKS = 3
ACTIVITY_TICKS = 8
LONGEST_GAP_S = 0.7  # after a longer one, motion is measured afresh
BRISK_WIDTHS_PER_S = 1.5  # speeds above this are compressed, since people differ most in them
SMALLEST_PALM_PX = 14
ARM_VISIBILITY = Ramp(zero=0.15, one=0.5)  # from an arm that counts as hanging, to one that is where it seems
LIFTED_ELBOW_WIDTHS = -0.3  # above the shoulders: with the elbow so high, the arm is not hanging
PALM_WIDTHS = 0.4  # the shoulder widths that a palm's length counts for, in motion
DEPTH_SPEED_WEIGHT = 0.5  # depth is noisy
BODY_HANDEDNESS_WEIGHT = 0.03  # how much the body's word counts on which hand it is, against the hand's own shape
BENDING_POINTS = [2, 3, 4, 8, 12, 16, 20]  # of a hand: the thumb and the fingertips


class _Value(NamedTuple):
    """Describes one "value" column."""

    rest: float
    """What it is in someone who stands at rest."""
    spread: float
    """How much people differ in it when they make the same gesture."""


def _hand_values(*spreads: float) -> list[_Value]:
    return [_Value(math.nan, spread) for spread in spreads]  # a hand at rest is not seen


# Places and directions run outward, up and toward the camera. Places are in shoulder widths from between the shoulders.
ARM = [
    *(_Value(0.62, 0.3), _Value(-0.8, 0.3), _Value(0, 0.8)),  # the elbow's place
    *(_Value(0.62, 0.3), _Value(-1.5, 0.3), _Value(0.2, 0.7)),  # the wrist's place
    *(_Value(0, 0.45), _Value(-0.95, 0.45), _Value(0.25, 0.9)),  # the forearm's direction
]
LEG = [
    *(_Value(0, 0.25), _Value(-1, 0.15), _Value(0, 0.45)),  # the thigh's direction
    *(_Value(0, 0.25), _Value(-1, 0.2), _Value(0, 0.5)),  # the shin's direction
]
TRUNK = [
    *(_Value(0, 0.15), _Value(0, 0.15)),  # the tilt of the shoulders, and of the eyes
    *(_Value(0, 0.15), _Value(0.65, 0.35)),  # the nose's place, across and up
]
HAND = [
    *_hand_values(0.25, 0.25, 0.25, 0.25),  # each finger's reach
    *_hand_values(0.25, 0.3, 0.45, 0.45),  # from the thumb's tip to two knuckles and two fingertips
    *_hand_values(0.2, 0.3, 0.3),  # between neighbouring fingertips
    *_hand_values(0.5, 0.5, 0.7),  # the hand's direction, across and up, and how its palm faces
    *_hand_values(0.5, 0.5),  # the thumb's direction
    *_hand_values(1.0, 1.0),  # from the wrist to the forefinger's tip
]
PLACE = [_Value(0, math.inf), _Value(0, math.inf)]  # of the shoulders in the picture: only its change counts
_VALUES = {
    "arm": ARM,
    "other_arm": ARM,
    "leg": LEG,
    "other_leg": LEG,
    "hand": HAND,
    "other_hand": HAND,
    "trunk": TRUNK,
    "place": PLACE,
}
# For each part, the indices of the values that also have a velocity and an activity.
_MOVING = {
    "arm": [3, 4, 5],
    "leg": [0, 1, 2],
    "hand": [16, 17, 1],
    "other_arm": [3, 4, 5],
    "other_leg": [0, 1, 2],
    "other_hand": [16, 17, 1],
    "trunk": [0, 1, 2, 3],
    "place": [0, 1],
}
_WRIST_DEPTHS = (("arm", 5), ("other_arm", 5))
_REVERSED_IN_MIRROR = {"trunk": (0, 1, 2), "place": (0,)}
_SWAPPED_IN_MIRROR = {part: f"other_{part}" for part in ("arm", "leg", "hand")}
_SWAPPED_IN_MIRROR |= {other: part for part, other in _SWAPPED_IN_MIRROR.items()}


class _RowColumn(NamedTuple):
    """Names one column of a row."""

    kind: str
    part: str
    number: int
    """The index among the values of its part."""

    @property
    def value(self) -> _Value:
        if self.kind == "value":
            return _VALUES[self.part][self.number]
        return _Value(math.nan if self.part.endswith("hand") else 0, 1)

    @property
    def mirror_image(self) -> "_RowColumn":
        return self._replace(part=_SWAPPED_IN_MIRROR.get(self.part, self.part))

    @property
    def sign_in_mirror(self) -> int:
        return -1 if self.kind != "activity" and self.number in _REVERSED_IN_MIRROR.get(self.part, ()) else 1

    @property
    def speed_weight(self) -> float:
        if self.part.endswith("hand"):
            return PALM_WIDTHS
        return DEPTH_SPEED_WEIGHT if (self.part, self.number) in _WRIST_DEPTHS else 1


_VALUE_COLUMNS = [_RowColumn("value", part, number) for part in _VALUES for number in range(len(_VALUES[part]))]
_VELOCITY_COLUMNS = [_RowColumn("velocity", part, number) for part in _MOVING for number in _MOVING[part]]
_COLUMNS = [*_VALUE_COLUMNS, *_VELOCITY_COLUMNS, *(each._replace(kind="activity") for each in _VELOCITY_COLUMNS)]
WIDTH = len(_COLUMNS)

# These have an entry for each column.
KINDS = np.array([column.kind for column in _COLUMNS])
PARTS = np.array([column.part for column in _COLUMNS])
REST = np.array([column.value.rest for column in _COLUMNS], np.float32)
SPREAD = np.array([column.value.spread for column in _COLUMNS], np.float32)
_MIRROR_ORDER = [_COLUMNS.index(column.mirror_image) for column in _COLUMNS]
_MIRROR_SIGNS = np.array([column.sign_in_mirror for column in _COLUMNS], np.float32)

# These have an entry for each velocity.
_VELOCITIES = slice(len(_VALUE_COLUMNS), len(_VALUE_COLUMNS) + len(_VELOCITY_COLUMNS))
_VELOCITY_SOURCES = [_COLUMNS.index(column._replace(kind="value")) for column in _VELOCITY_COLUMNS]
_SPEED_WEIGHTS = np.array([column.speed_weight for column in _VELOCITY_COLUMNS], np.float32)


@cache
def columns(*parts: str, kind: str = "value") -> list[int]:
    """Returns the indices of the columns of one kind that describe these parts."""
    return [index for index, column in enumerate(_COLUMNS) if column.kind == kind and column.part in parts]


def mirrored(rows: Floats) -> Floats:
    """Returns the rows of the mirror image, in which the left side is `arm`, `leg` and `hand`."""
    return rows[..., _MIRROR_ORDER] * _MIRROR_SIGNS


def handedness(points: Floats) -> float:
    """Returns a number above 0 for what looks like a right hand, since thumb and fingers bend toward the palm."""
    relative = points - points[WRIST]
    normal, palm = np.cross(relative[INDEX], relative[LITTLE]), np.linalg.norm(relative[MIDDLE])
    bent = relative[BENDING_POINTS].mean(axis=0)
    return float(bent @ normal / max(np.linalg.norm(normal) * palm, 1e-6))


class Postures:
    """Collects one person's rows, one for each tick, however unevenly their landmarks come.

    With `keep`, only about that many of the latest rows are held, and none from before a gap.
    """

    def __init__(self, keep: int | None = None) -> None:
        self.rows = np.empty((0, WIDTH), np.float32)
        self.t = -math.inf
        """The time of the last row."""
        self._keep = keep
        self._seen: tuple[float, Floats] | None = None  # the time and values of the last frame
        self._body: Body | None = None
        self._place = np.zeros(2)

    def add(self, body: Body | None, hands: Sequence[Hand], t: float) -> None:
        """Takes one frame's landmarks, and adds a row for each tick since the last frame, by interpolation."""
        if self._seen and t <= self._seen[0]:
            return
        now = np.array(self._values(body, hands), np.float32)
        if not self._seen or t - self._seen[0] > LONGEST_GAP_S:
            if self._keep is not None:
                self.rows = self.rows[:0]
            self.t, self._seen = t, (t, now)
            self._append(now)
        before_t, before = self._seen
        self._seen = t, now
        while self.t + TICK_S <= t + 1e-3:
            self.t += TICK_S
            between = now + (before - now) * (t - self.t) / max(t - before_t, 1e-3)
            self._append(np.where(np.isnan(before), now, between))

    def _append(self, values: Floats) -> None:
        """Adds the row that has these values, with their velocities and activities."""
        earlier = self.rows[-VELOCITY_TICKS:][0] if len(self.rows) else values
        moving = values[_VELOCITY_SOURCES]
        velocity = (moving - earlier[_VELOCITY_SOURCES]) * _SPEED_WEIGHTS / (VELOCITY_TICKS * TICK_S)
        velocity = BRISK_WIDTHS_PER_S * np.arcsinh(np.nan_to_num(velocity) / BRISK_WIDTHS_PER_S)
        recent = self.rows[1 - ACTIVITY_TICKS :, _VELOCITIES]
        activity = (np.nansum(np.abs(recent), axis=0) + np.abs(velocity)) / (len(recent) + 1)
        velocity[np.isnan(moving)] = activity[np.isnan(moving)] = np.nan
        row = np.concatenate([values, velocity, activity], dtype=np.float32)
        kept = self.rows[-self._keep :] if self._keep else self.rows
        self.rows = np.concatenate([kept, row[None]])

    def _values(self, body: Body | None, hands: Sequence[Hand]) -> list[float]:
        """Returns the "value" columns of one frame."""
        body = body if body and body.visibility[SHOULDERS].min() >= VISIBLE else None
        values = {part: [math.nan] * len(each) for part, each in _VALUES.items()}
        # This is -1 for someone who is seen from behind, or in a mirror.
        flip = 1 if not body or body.points[Joint.LEFT_SHOULDER, 0] >= body.points[Joint.RIGHT_SHOULDER, 0] else -1
        for hand in hands:
            if math.dist(hand.points[WRIST], hand.points[MIDDLE]) >= SMALLEST_PALM_PX:
                is_right = hand.side == "right"
                values["hand" if is_right else "other_hand"] = _hand(hand.points, flip if is_right else -flip)
        if body:
            middle, scale = body.points[SHOULDERS].mean(axis=0), np.array([-flip, -1, -1]) / body.shoulder_px
            if self._body:
                self._place += ((middle - self._body.points[SHOULDERS].mean(axis=0)) * scale)[:2]
            points, seen = (body.points - middle) * scale, body.visibility.tolist()
            rightward, leftward = points.tolist(), (points * (-1, 1, 1)).tolist()
            values["arm"], values["leg"] = _arm(rightward, seen, side=1), _leg(rightward, seen, side=1)
            values["other_arm"], values["other_leg"] = _arm(leftward, seen, side=0), _leg(leftward, seen, side=0)
            values["trunk"], values["place"] = _trunk(rightward), self._place.tolist()
        self._body = body
        return [value for part in values.values() for value in part]


def _toward(start: Sequence[float], end: Sequence[float]) -> list[float]:
    """Returns the unit vector from one point to another."""
    length = max(math.dist(start, end), 1e-6)
    return [(b - a) / length for a, b in zip(start, end)]


def _arm(points: list[list[float]], seen: list[float], side: int) -> list[float]:
    """Returns the values of `ARM`. An arm out of sight hangs, as it mostly does below a picture of a head."""
    elbow, wrist = points[Joint.LEFT_ELBOW + side], points[Joint.LEFT_WRIST + side]
    visibility = seen[Joint.LEFT_WRIST + side]
    if elbow[1] > LIFTED_ELBOW_WIDTHS:
        visibility = max(visibility, seen[Joint.LEFT_ELBOW + side])
    sure = ARM_VISIBILITY.score(visibility)
    return [rest + sure * (value - rest) for value, (rest, _) in zip([*elbow, *wrist, *_toward(elbow, wrist)], ARM)]


def _leg(points: list[list[float]], seen: list[float], side: int) -> list[float]:
    """Returns the values of `LEG`."""
    values = []
    for top, end in ((Joint.LEFT_HIP, Joint.LEFT_KNEE), (Joint.LEFT_KNEE, Joint.LEFT_ANKLE)):
        values += _toward(points[top + side], points[end + side]) if seen[end + side] >= VISIBLE else [math.nan] * 3
    return values


def _trunk(points: list[list[float]]) -> list[float]:
    """Returns the values of `TRUNK`."""
    pairs = (SHOULDERS, (Joint.LEFT_EYE, Joint.RIGHT_EYE))
    return [*(_toward(points[left][:2], points[right][:2])[1] for left, right in pairs), *points[Joint.NOSE][:2]]


def _hand(points: Floats, should_look_right: int) -> list[float]:
    """Returns the values of `HAND`. `should_look_right` is 1 if the body says that it looks like a right hand, else -1.

    A body that is partly out of the picture often has its sides wrong, so the hand's own shape mostly decides.
    """
    sign = 1 if handedness(points) + BODY_HANDEDNESS_WEIGHT * should_look_right > 0 else -1
    relative = (points - points[WRIST]) * (-sign, -1, -1)
    palm = np.linalg.norm(relative[[INDEX, MIDDLE, RING]], axis=1).mean()
    at = (relative / palm).tolist()
    tips, thumb = [at[finger + TO_TIP] for finger in (INDEX, MIDDLE, RING, LITTLE)], at[THUMB + TO_TIP]
    normal = np.cross(at[INDEX], at[LITTLE]).tolist()
    return [
        *(math.hypot(*at[each + TO_TIP]) / max(math.hypot(*at[each]), 0.1) for each in (INDEX, MIDDLE, RING, LITTLE)),
        *(math.dist(thumb, each) for each in (at[INDEX + 1], at[LITTLE], tips[0], tips[2])),
        *map(math.dist, tips, tips[1:]),
        *_toward(at[WRIST], at[MIDDLE])[:2],
        _toward(at[WRIST], normal)[2],
        *_toward(at[THUMB + 1], thumb)[:2],
        *tips[0][:2],
    ]
