"""Head pose and facial movements, as plain geometry over the mesh."""

import math
from types import MappingProxyType

import numpy as np

from readroom.core.arrays import Floats
from readroom.core.maths import ramp
from readroom.core.state import Face, Gaze, Head

# Points that expressions hardly move, from which the head's own axes are taken.
PICTURE_LEFT, PICTURE_RIGHT = [33, 133, 234, 127, 116], [263, 362, 454, 356, 345]
FOREHEAD, MID_FACE = [10, 109, 338, 67, 297], [2, 98, 327, 123, 352]
FOREHEAD_SLOPE_DEG = -6.0  # the pitch of the line between those two when the head is level
EYE_CORNERS = [33, 133, 362, 263]
UPPER_LIDS, LOWER_LIDS = [160, 159, 158, 385, 386, 387], [144, 145, 153, 380, 374, 373]
MOUTH_CORNERS, INNER_BROWS, BROWS = [61, 291], [55, 107, 285, 336], [105, 66, 52, 334, 296, 282]
EYEBALL_RADIUS = 0.135  # 12 mm, in units of the shape
IRIS_AT_REST = -0.013  # above the line between the eye's corners

# Each movement runs from 0 at its first value to 1 at its second, in units of the shape.
SMILE = (0.45, 0.74)
MAX_SMILE_CURVE, MAX_SMILE_GAP = 0.03, 0.03  # more than this comes from an open jaw
LIPS_UNPRESSED = (0.07, 0.135)  # pressed lips are wide too, but their gap and the lower lip vanish
JAW_OPEN = (0.01, 0.35)
MOUTH_PUCKER = (0.52, 0.40)
MOUTH_FROWN = (0.015, 0.06)
BROW_RAISE, BROW_LOWER = (0.26, 0.34), (0.18, 0.12)  # for one picture alone; `Brows` does better with several
EYES_CLOSED = (0.24, 0.10)


def _mean_of(*groups: list[int]) -> Floats:
    """A matrix that averages each group of mesh points: one product in place of many small look-ups."""
    matrix = np.zeros((len(groups), 468), np.float32)
    for row, group in zip(matrix, groups):
        row[group] = 1 / len(group)
    return matrix


_FRAME = _mean_of(PICTURE_LEFT, PICTURE_RIGHT, FOREHEAD, MID_FACE, EYE_CORNERS)
_PARTS = _mean_of(UPPER_LIDS, LOWER_LIDS, MOUTH_CORNERS, INNER_BROWS, BROWS, [13], [14], [2])


def read_face(points: Floats, eye_aspect: float | None = None) -> tuple[Face, Head]:
    """`eye_aspect` is a better measurement than the mesh gives, if there is one."""
    left, right, forehead, mid_face, origin = _FRAME @ points
    across = _unit(right - left)
    down = mid_face - forehead
    down = _unit(down - across * (down @ across))
    (a, b, c), (d, e, f) = across.tolist(), down.tolist()
    axes = np.array([across, down, (b * f - c * e, c * d - a * f, a * e - b * d)], np.float32)
    width = max(math.dist(points[33], points[263]), 1e-6)
    shape = (points - origin) @ (axes.T / width)
    head = Head(
        yaw=math.degrees(math.atan2(c, math.hypot(a, b))),
        pitch=-math.degrees(math.atan2(f, axes[2, 2])) - FOREHEAD_SLOPE_DEG,
        roll=math.degrees(math.atan2(b, a)),
    )
    upper_lid, lower_lid, corners, inner_brow, brow, top_lip, bottom_lip, nose = (_PARTS @ shape[:, 1]).tolist()
    x = shape[:, 0]
    if eye_aspect is None:
        eye_aspect = (lower_lid - upper_lid) / max(float(x[133] - x[33] + x[263] - x[362]) / 2, 1e-6)
    mouth_width = float(x[291] - x[61])
    curve = (top_lip + bottom_lip) / 2 - corners
    gap, drawn_back = bottom_lip - top_lip, float(shape[61, 2] + shape[291, 2]) / 2 - float(shape[13, 2])
    spread = mouth_width + drawn_back - (corners - nose) + min(curve, MAX_SMILE_CURVE) + min(gap, MAX_SMILE_GAP)
    movements = {
        "smile": min(ramp(spread, *SMILE), ramp(gap + float(shape[17, 1]) - corners, *LIPS_UNPRESSED)),
        "jaw_open": ramp(gap, *JAW_OPEN),
        "mouth_pucker": ramp(mouth_width, *MOUTH_PUCKER),
        "mouth_frown": ramp(-curve, *MOUTH_FROWN),
        "brow_raise": ramp(-brow, *BROW_RAISE),
        "brow_lower": ramp(-inner_brow, *BROW_LOWER),
        "eyes_closed": ramp(eye_aspect, *EYES_CLOSED),
    }
    points.flags.writeable = shape.flags.writeable = False
    return Face(points, shape, MappingProxyType(movements), eye_aspect, width), head


def eye_turn(points: Floats, irises: Floats) -> Gaze:
    """How far the eyes are turned in the head."""
    offset = irises.mean(axis=0) - points[EYE_CORNERS, :2].mean(axis=0)
    across = _unit(points[263, :2] - points[33, :2])
    radius = EYEBALL_RADIUS * max(math.dist(points[33], points[263]), 1e-6)
    right = float(offset @ across) / radius
    down = float(offset[1] * across[0] - offset[0] * across[1]) / radius - IRIS_AT_REST / EYEBALL_RADIUS
    return Gaze(*(math.degrees(math.asin(max(-1.0, min(1.0, each)))) for each in (right, -down)))


def _unit(vector: Floats) -> Floats:
    return vector / max(math.sqrt(vector @ vector), 1e-9)
