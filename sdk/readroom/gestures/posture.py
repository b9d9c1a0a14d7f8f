"""A person's posture and its motion as one row of numbers, for the gestures that users teach.

Gesture files hold such rows, so a change to what a column means needs a new version of that format.
What is not seen is NaN. Across the picture, each limb is measured outward, so that a mirror image only swaps the sides.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from readroom.core.numeric import Floats, ramp
from readroom.core.state import Body, Hand, Joint
from readroom.measures.fingers import INDEX, LITTLE, MIDDLE, RING, THUMB, WRIST
from readroom.vision.body_shape import SHOULDERS, VISIBLE

TICK_S = 1 / 15
VELOCITY_TICKS, ACTIVITY_TICKS = 3, 8
LONGEST_GAP_S = 0.7
BRISK = 1.5  # shoulder widths a second: speeds above this are compressed, since people differ most in them
SMALLEST_PALM_PX = 14
SURE_OF_WRIST = (0.15, 0.5)  # the visibility at which an arm counts as hanging, and as being where it seems
FINGER_TRAVEL = 0.4  # shoulder widths that a palm's length counts for, in motion

# For each part: its value at rest, and how much people differ in it when they make the same gesture.
ARM = [(0.62, 0.3), (-0.8, 0.3), (0, 0.8)]  # the elbow: out, up and near, in shoulder widths from between the shoulders
ARM += [(0.62, 0.3), (-1.5, 0.3), (0.2, 0.7)]  # the wrist
ARM += [(0, 0.45), (-0.95, 0.45), (0.25, 0.9)]  # the forearm's direction
LEG = [(0, 0.25), (-1, 0.15), (0, 0.45), (0, 0.25), (-1, 0.2), (0, 0.5)]  # the directions of thigh and shin
TRUNK = [(0, 0.15), (0, 0.15), (0, 0.15), (0.65, 0.35)]  # the tilt of shoulders and of eyes; the nose, across and up
HAND = [(math.nan, spread) for spread in (0.25, 0.25, 0.25, 0.25)]  # each finger's reach
HAND += [(math.nan, spread) for spread in (0.25, 0.3, 0.45, 0.45)]  # from the thumb's tip to two knuckles and two tips
HAND += [(math.nan, spread) for spread in (0.2, 0.3, 0.3)]  # between neighbouring tips
HAND += [(math.nan, spread) for spread in (0.5, 0.5, 0.7, 0.5, 0.5)]  # its direction, its facing, the thumb's direction
HAND += [(math.nan, 1.0)] * 2  # from the wrist to the forefinger's tip
PLACE = [(0, math.inf)] * 2  # of the shoulders in the picture: only its change counts
_STATIC: dict[str, Sequence[tuple[float, float]]] = {
    "arm": ARM,
    "other_arm": ARM,
    "leg": LEG,
    "other_leg": LEG,
    "hand": HAND,
    "other_hand": HAND,
    "trunk": TRUNK,
    "place": PLACE,
}
_MOVING = {"arm": [3, 4, 5], "leg": [0, 1, 2], "hand": [16, 17, 1]}
_MOVING |= {f"other_{part}": columns for part, columns in _MOVING.items()} | {"trunk": [0, 1, 2, 3], "place": [0, 1]}
_ACROSS = {"trunk": (0, 1, 2), "place": (0,)}  # these change their sign in a mirror

_COLUMNS = [("value", part, index) for part, columns in _STATIC.items() for index in range(len(columns))]
STATIC_WIDTH = len(_COLUMNS)
_COLUMNS += [(kind, part, index) for kind in ("velocity", "activity") for part in _MOVING for index in _MOVING[part]]
WIDTH = len(_COLUMNS)
KINDS, PARTS = (np.array([column[index] for column in _COLUMNS]) for index in (0, 1))
REST, SPREAD = np.array(
    [_STATIC[part][index] if kind == "value" else (0, 1) for kind, part, index in _COLUMNS], np.float32
).T
REST[np.char.endswith(PARTS, "hand")] = np.nan
_SWAPPED = {part: f"other_{part}" for part in ("arm", "leg", "hand")}
_SWAPPED |= {other: part for part, other in _SWAPPED.items()}
_MIRROR = [_COLUMNS.index((kind, _SWAPPED.get(part, part), index)) for kind, part, index in _COLUMNS]
_SIGNS = np.array(
    [-1 if kind != "activity" and index in _ACROSS.get(part, ()) else 1 for kind, part, index in _COLUMNS], np.float32
)
_SOURCES = [_COLUMNS.index(("value", part, index)) for kind, part, index in _COLUMNS if kind == "velocity"]
_TRAVEL = np.where(np.char.endswith(PARTS[_SOURCES], "hand"), FINGER_TRAVEL, 1).astype(np.float32)
_TRAVEL[[_COLUMNS[each][1:] in (("arm", 5), ("other_arm", 5)) for each in _SOURCES]] = 0.5  # depth is noisy


@cache
def columns(*parts: str, kind: str = "value") -> list[int]:
    return [index for index, column in enumerate(_COLUMNS) if column[0] == kind and column[1] in parts]


def mirrored(rows: Floats) -> Floats:
    """With the left side as `arm`, `leg` and `hand`, where the right side was."""
    return rows[..., _MIRROR] * _SIGNS


def handedness(points: Floats) -> float:
    """Above 0 for what looks like a right hand, since thumb and fingers bend toward the palm."""
    relative = points - points[WRIST]
    normal, palm = np.cross(relative[INDEX], relative[LITTLE]), np.linalg.norm(relative[MIDDLE])
    bent = relative[[2, 3, 4, 8, 12, 16, 20]].mean(axis=0)
    return float(bent @ normal / max(np.linalg.norm(normal) * palm, 1e-6))


class Postures:
    """One person's rows, one for each tick, however unevenly their landmarks come."""

    def __init__(self, keep: int | None = None) -> None:
        self.rows = np.empty((0, WIDTH), np.float32)
        self.t = -math.inf
        """Of the last row."""
        self._keep = keep
        self._seen: tuple[float, Floats] | None = None
        self._body: Body | None = None
        self._place = np.zeros(2)

    def add(self, body: Body | None, hands: Sequence[Hand], t: float) -> None:
        if self._seen and t <= self._seen[0]:
            return
        now = np.array(self._values(body, hands), np.float32)
        if not self._seen or t - self._seen[0] > LONGEST_GAP_S:
            self.rows, self.t, self._seen = self.rows if self._keep is None else self.rows[:0], t, (t, now)
            self._append(now)
        (before_t, before), self._seen = self._seen, (t, now)
        while self.t + TICK_S <= t + 1e-3:
            self.t += TICK_S
            between = now + (before - now) * (t - self.t) / max(t - before_t, 1e-3)
            self._append(np.where(np.isnan(before), now, between))

    def _append(self, values: Floats) -> None:
        earlier = self.rows[-VELOCITY_TICKS:][0] if len(self.rows) else values
        velocity = (values[_SOURCES] - earlier[_SOURCES]) * _TRAVEL / (VELOCITY_TICKS * TICK_S)
        velocity = BRISK * np.arcsinh(np.nan_to_num(velocity) / BRISK)
        recent = self.rows[1 - ACTIVITY_TICKS :, STATIC_WIDTH : STATIC_WIDTH + len(_SOURCES)]
        activity = (np.nansum(np.abs(recent), axis=0) + np.abs(velocity)) / (len(recent) + 1)
        unseen = 0 * values[_SOURCES]
        row = np.concatenate([values, velocity + unseen, activity + unseen], dtype=np.float32)
        self.rows = np.concatenate([self.rows[-self._keep if self._keep else 0 :], row[None]])

    def _values(self, body: Body | None, hands: Sequence[Hand]) -> list[float]:
        body = body if body and body.visibility[SHOULDERS].min() >= VISIBLE else None
        values = {part: [math.nan] * len(each) for part, each in _STATIC.items()}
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
            for side, prefix, sided in ((1, "", points.tolist()), (0, "other_", (points * (-1, 1, 1)).tolist())):
                values[prefix + "arm"], values[prefix + "leg"] = _arm(sided, seen, side), _leg(sided, seen, side)
            values["trunk"], values["place"] = _trunk(points.tolist()), self._place.tolist()
        self._body = body
        return [value for part in values.values() for value in part]


def _toward(start: Sequence[float], end: Sequence[float]) -> list[float]:
    length = max(math.dist(start, end), 1e-6)
    return [(b - a) / length for a, b in zip(start, end)]


def _arm(points: list[list[float]], seen: list[float], side: int) -> list[float]:
    """One that is out of sight hangs, as it mostly does below a picture of head and shoulders."""
    elbow, wrist = points[Joint.LEFT_ELBOW + side], points[Joint.LEFT_WRIST + side]
    sure = ramp(max(seen[Joint.LEFT_WRIST + side], seen[Joint.LEFT_ELBOW + side] * (elbow[1] > -0.3)), *SURE_OF_WRIST)
    return [rest + sure * (value - rest) for value, (rest, _) in zip([*elbow, *wrist, *_toward(elbow, wrist)], ARM)]


def _leg(points: list[list[float]], seen: list[float], side: int) -> list[float]:
    values = []
    for top, end in ((Joint.LEFT_HIP, Joint.LEFT_KNEE), (Joint.LEFT_KNEE, Joint.LEFT_ANKLE)):
        values += _toward(points[top + side], points[end + side]) if seen[end + side] >= VISIBLE else [math.nan] * 3
    return values


def _trunk(points: list[list[float]]) -> list[float]:
    pairs = (SHOULDERS, (Joint.LEFT_EYE, Joint.RIGHT_EYE))
    return [*(_toward(points[left][:2], points[right][:2])[1] for left, right in pairs), *points[Joint.NOSE][:2]]


def _hand(points: Floats, should_look_right: int) -> list[float]:
    """A body that is partly out of the picture often has its sides wrong, so the hand's own shape decides."""
    sign = 1 if handedness(points) + 0.03 * should_look_right > 0 else -1
    relative = (points - points[WRIST]) * (-sign, -1, -1)
    palm = np.linalg.norm(relative[[INDEX, MIDDLE, RING]], axis=1).mean()
    at = (relative / palm).tolist()
    tips, thumb = [at[finger + 3] for finger in (INDEX, MIDDLE, RING, LITTLE)], at[THUMB + 3]
    normal = np.cross(at[INDEX], at[LITTLE]).tolist()
    return [
        *(math.hypot(*at[each + 3]) / max(math.hypot(*at[each]), 0.1) for each in (INDEX, MIDDLE, RING, LITTLE)),
        *(math.dist(thumb, each) for each in (at[INDEX + 1], at[LITTLE], tips[0], tips[2])),
        *map(math.dist, tips, tips[1:]),
        *_toward(at[WRIST], at[MIDDLE])[:2],
        _toward(at[WRIST], normal)[2],
        *_toward(at[THUMB + 1], thumb)[:2],
        *tips[0][:2],
    ]
