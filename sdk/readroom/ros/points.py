"""Converts a person's points, boxes and crops to the orders and units of hri_msgs."""

from collections.abc import Iterable

import cv2
import numpy as np

from readroom.behavior.face_motion import MESH_OF_68
from readroom.core.numeric import Floats, Image
from readroom.core.state import Body, Box, Face, Joint, Person
from readroom.ros.frames import has_body
from readroom.ros.messages import Message, message

FACE_SIDE_PX = 128
MAX_BODY_SIDE_PX = 256
EYE_CORNERS = [[33, 133], [362, 263]]
GUESSED_PUPIL_CONFIDENCE = 0.5  # where the iris was not measured, the middle of the eye is given in its place
# For each of the 70 points, the one that a mirror puts in its place.
MIRRORED_70 = [
    *(*range(16, -1, -1), *range(26, 16, -1), 27, 28, 29, 30, *range(35, 30, -1)),
    *(45, 44, 43, 42, 47, 46, 39, 38, 37, 36, 41, 40),
    *(*range(54, 47, -1), *range(59, 54, -1), *range(64, 59, -1), 67, 66, 65, 69, 68),
]
# The neck is between the shoulders. Unlike OpenPose, Skeleton2D has the left eye and ear before the right.
SKELETON = [
    [Joint.NOSE],
    [Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER],
    *([Joint.RIGHT_SHOULDER], [Joint.RIGHT_ELBOW], [Joint.RIGHT_WRIST]),
    *([Joint.LEFT_SHOULDER], [Joint.LEFT_ELBOW], [Joint.LEFT_WRIST]),
    *([Joint.RIGHT_HIP], [Joint.RIGHT_KNEE], [Joint.RIGHT_ANKLE]),
    *([Joint.LEFT_HIP], [Joint.LEFT_KNEE], [Joint.LEFT_ANKLE]),
    *([Joint.LEFT_EYE], [Joint.RIGHT_EYE], [Joint.LEFT_EAR], [Joint.RIGHT_EAR]),
]


def facial_landmarks(face: Face, size: tuple[int, int], mirrored: bool) -> list[Message]:
    """Returns the 70 points of `FacialLandmarks`: dlib's 68, and then the pupils."""
    pupils = face.points[EYE_CORNERS, :2].mean(axis=1) if face.irises is None else face.irises
    points = np.concatenate([face.points[MESH_OF_68, :2], pupils])
    confidences = [1.0] * 68 + [GUESSED_PUPIL_CONFIDENCE if face.irises is None else 1.0] * 2
    return _normalized(points[MIRRORED_70] if mirrored else points, confidences, size)


def skeleton(body: Body, size: tuple[int, int]) -> list[Message]:
    """Returns the 18 points of `Skeleton2D`."""
    points = np.array([body.points[joints, :2].mean(axis=0) for joints in SKELETON])
    return _normalized(points, [float(body.visibility[joints].min()) for joints in SKELETON], size)


def face_box(face: Face, size: tuple[int, int]) -> Box:
    """Returns the box around a face's mesh, in fractions of a picture of this width and height."""
    fractions = (face.points[:, :2] / size).clip(0, 1)
    return Box(*fractions.min(axis=0).tolist(), *fractions.max(axis=0).tolist())


def crops(bgr: Image, people: Iterable[Person]) -> dict[str, Image]:
    """Returns a picture of each face and body in view, by its ROS id."""
    found = {}
    for person in people:
        if person.in_view and person.face:
            found[f"f{person.id}"] = _face_crop(bgr, person.face)
        if has_body(person) and (body := _body_crop(bgr, person.box)) is not None:
            found[f"b{person.id}"] = body
    return found


def _body_crop(bgr: Image, box: Box) -> Image | None:
    """Returns the part of the picture that the body's `roi` covers, or None if that is empty."""
    x0, y0, x1, y1 = (np.clip(box, 0, 1) * (bgr.shape[1::-1] * 2)).round().astype(int).tolist()
    if x1 <= x0 or y1 <= y0:
        return None
    scale = min(1.0, MAX_BODY_SIDE_PX / max(x1 - x0, y1 - y0))
    size = max(1, round(scale * (x1 - x0))), max(1, round(scale * (y1 - y0)))
    return cv2.resize(bgr[y0:y1, x0:x1], size)


def _face_crop(bgr: Image, face: Face) -> Image:
    """Returns a square that is centred on the face, and black beyond the picture's edge."""
    low, high = face.points[:, :2].min(axis=0), face.points[:, :2].max(axis=0)
    scale = FACE_SIDE_PX / max(float((high - low).max()), 1.0)
    x, y = FACE_SIDE_PX / 2 - scale * (low + high) / 2
    return cv2.warpAffine(bgr, np.array([[scale, 0, x], [0, scale, y]]), (FACE_SIDE_PX, FACE_SIDE_PX))


def _normalized(points: Floats, confidences: list[float], size: tuple[int, int]) -> list[Message]:
    """Returns points as fractions. These must be 0 to 1, so one beyond the picture is put on its edge with `c` 0."""
    fractions = points / size
    inside = ((fractions >= 0) & (fractions <= 1)).all(axis=1)
    rows = np.column_stack([fractions, inside * np.array(confidences)]).clip(0, 1).tolist()
    return [message("hri_msgs/NormalizedPointOfInterest2D", x=x, y=y, c=c) for x, y, c in rows]
