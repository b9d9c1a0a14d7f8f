"""A person's TF frames, in the camera's optical frame: x right, y down, z ahead, in metres."""

import math

import cv2
import numpy as np

from readroom.core.numeric import Floats
from readroom.core.state import Joint, Person
from readroom.ros.messages import Message, message
from readroom.vision.camera import CameraModel

SELLION = 168  # of the mesh: the bridge of the nose
# The columns are each frame's axes, for an upright person who looks along the line of sight into the camera.
FACE_AXES = np.array([[0, 1, 0], [0, 0, -1], [-1, 0, 0]])  # x out of the face, y to their left, z up
GAZE_AXES = np.array([[-1, 0, 0], [0, 1, 0], [0, 0, -1]])  # x to their right, y down, z along the gaze


def transforms(person: Person, camera: CameraModel, mirrored: bool, header: Message, rotate: int = 0) -> list[Message]:
    """`camera` is that of the upright picture, which was turned by `rotate`. The optical frame was not."""
    face, head = person.face, person.head
    point = face.points[SELLION] if face else person.body.points[Joint.NOSE] if person.body else None
    if point is None or person.distance_m is None:
        return []
    flip = -1 if mirrored else 1  # the frames are of the room, and not of its mirror image
    ray = np.array([flip * (point[0] - camera.width / 2), point[1] - camera.height / 2, camera.focal_px], np.float64)
    x, y, z = ray = ray / np.linalg.norm(ray)
    # Head angles count from the line of sight, wherever in the picture the head is.
    sight = _about(1, math.atan2(x, z)) @ _about(0, -math.asin(y))

    def turned(yaw_deg: float, pitch_deg: float, roll_deg: float) -> Floats:
        yaw, pitch, roll = map(math.radians, (flip * yaw_deg, pitch_deg, flip * roll_deg))
        return sight @ _about(2, roll) @ _about(1, -yaw) @ _about(0, -pitch)

    axes = {f"person_p{person.id}": (turned(*head) if head else sight) @ FACE_AXES}
    if face and head:
        look = face.gaze or head
        axes[f"face_f{person.id}"] = turned(*head) @ FACE_AXES
        axes[f"gaze_f{person.id}"] = turned(look.yaw, look.pitch, head.roll) @ GAZE_AXES
    back = _about(2, -flip * math.radians(rotate))
    place = message("geometry_msgs/Vector3", **dict(zip("xyz", (back @ ray * person.distance_m).tolist())))
    return [
        message(
            "geometry_msgs/TransformStamped",
            header=header,
            child_frame_id=name,
            transform=message("geometry_msgs/Transform", translation=place, rotation=_quaternion(back @ rotation)),
        )
        for name, rotation in axes.items()
    ]


def _about(axis: int, radians: float) -> Floats:
    return cv2.Rodrigues(np.eye(3)[axis] * radians)[0]


def _quaternion(rotation: Floats) -> Message:
    """Each row below is the quaternion times four of one component. The longest is sound at half a turn too."""
    (a, b, c), (d, e, f), (g, h, i) = rotation.tolist()
    rows = [
        (1 + a - e - i, b + d, c + g, h - f),
        (b + d, 1 - a + e - i, f + h, c - g),
        (c + g, f + h, 1 - a - e + i, d - b),
        (h - f, c - g, d - b, 1 + a + e + i),
    ]
    row = max(rows, key=lambda each: math.hypot(*each))
    return message("geometry_msgs/Quaternion", **{name: part / math.hypot(*row) for name, part in zip("xyzw", row)})
