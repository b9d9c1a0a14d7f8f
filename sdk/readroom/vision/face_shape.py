"""Head pose and facial movements, as plain geometry over the mesh."""

import math
from types import MappingProxyType

from readroom._core import Means, frontalize
from readroom.core.numeric import Floats, ramp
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


_FRAME = Means(PICTURE_LEFT, PICTURE_RIGHT, FOREHEAD, MID_FACE, EYE_CORNERS, [33], [263])
_EYES = Means(UPPER_LIDS, LOWER_LIDS, [33, 362], [133, 263], INNER_BROWS, BROWS)
_MOUTH = Means([61], [291], [13], [14], [17], [2])
_CORNERS = Means(EYE_CORNERS, [33], [263])


def read_face(points: Floats, eye_aspect: float | None = None) -> tuple[Face, Head]:
    """`eye_aspect` is a better measurement than the mesh gives, if there is one."""
    *frame, first, last = _FRAME(points)
    width = max(math.dist(first, last), 1e-6)
    shape, yaw, pitch, roll = frontalize(points, frame, width)
    (_, upper_lid, _), (_, lower_lid, _), (x0, _, _), (x1, _, _), (_, inner_brow, _), (_, brow, _) = _EYES(shape)
    left, right, (_, top_lip, lip_depth), (_, bottom_lip, _), (_, under_lip, _), (_, nose, _) = _MOUTH(shape)
    if eye_aspect is None:
        eye_aspect = (lower_lid - upper_lid) / max(x1 - x0, 1e-6)
    mouth_width, corners = right[0] - left[0], (left[1] + right[1]) / 2
    curve = (top_lip + bottom_lip) / 2 - corners
    gap, drawn_back = bottom_lip - top_lip, (left[2] + right[2]) / 2 - lip_depth
    spread = mouth_width + drawn_back - (corners - nose) + min(curve, MAX_SMILE_CURVE) + min(gap, MAX_SMILE_GAP)
    movements = {
        "smile": min(ramp(spread, *SMILE), ramp(gap + under_lip - corners, *LIPS_UNPRESSED)),
        "jaw_open": ramp(gap, *JAW_OPEN),
        "mouth_pucker": ramp(mouth_width, *MOUTH_PUCKER),
        "mouth_frown": ramp(-curve, *MOUTH_FROWN),
        "brow_raise": ramp(-brow, *BROW_RAISE),
        "brow_lower": ramp(-inner_brow, *BROW_LOWER),
        "eyes_closed": ramp(eye_aspect, *EYES_CLOSED),
    }
    points.flags.writeable = shape.flags.writeable = False
    head = Head(yaw, pitch - FOREHEAD_SLOPE_DEG, roll)
    return Face(points, shape, MappingProxyType(movements), eye_aspect, width), head


def eye_turn(points: Floats, irises: Floats) -> Gaze:
    """How far the eyes are turned in the head."""
    between, first, last = _CORNERS(points)
    x, y = ((one + other) / 2 - middle for one, other, middle in zip(*irises.tolist(), between))
    angle = math.atan2(last[1] - first[1], last[0] - first[0])
    cos, sin, radius = math.cos(angle), math.sin(angle), EYEBALL_RADIUS * max(math.dist(first, last), 1e-6)
    right, down = (x * cos + y * sin) / radius, (y * cos - x * sin) / radius - IRIS_AT_REST / EYEBALL_RADIUS
    return Gaze(*(math.degrees(math.asin(max(-1.0, min(1.0, each)))) for each in (right, -down)))
