"""Computes a person's TF frames in the camera's optical frame: x right, y down, z ahead, in metres."""

import math

import cv2
import numpy as np

from readroom.core.numeric import Floats
from readroom.core.state import Body, Joint, Person
from readroom.ros.messages import Message, message
from readroom.vision.body_shape import VISIBLE
from readroom.vision.camera import CameraModel

SELLION = 168  # the point of the face mesh at the bridge of the nose
SHOULDERS = [Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER]
HIPS = [Joint.LEFT_HIP, Joint.RIGHT_HIP]
HEAD_DEPTH_IN_BOX = 0.07  # how far down a standing person's box the eyes are, as a share of its height
EYES_TO_HIPS_M = 0.68  # of an average adult, for hips that are not seen
UP = np.array([0.0, -1.0, 0.0])
# The columns are each frame's axes, for an upright person who looks along the line of sight into the camera.
FORWARD_AXES = np.array([[0, 1, 0], [0, 0, -1], [-1, 0, 0]])  # x out of the face or chest, y to their left, z up
GAZE_AXES = np.array([[-1, 0, 0], [0, 1, 0], [0, 0, -1]])  # x to their right, y down, z along the gaze

Pose = tuple[Floats, Floats]
"""A position, and a rotation matrix."""


def has_body(person: Person) -> bool:
    """Returns whether ROS4HRI is told of a body. Someone who is seen only as a box has one, without a skeleton."""
    return person.in_view and (person.body is not None or person.face is None)


def transforms(
    person: Person, camera: CameraModel, mirrored: bool, header: Message, rotate: int = 0, has_voice: bool = False
) -> list[Message]:
    """Returns the frames of someone in view, with `person_<id>` first, or none if their distance is unknown.

    `camera` describes the upright picture, which was turned by `rotate`. The frames are those of the real room, so
    both that turn and a mirror image are undone.
    """
    if person.distance_m is None:
        return []
    placer = _Placer(person, person.distance_m, camera, mirrored)
    poses = {f"person_p{person.id}": placer.head()}
    if person.face and person.head:
        poses[f"face_f{person.id}"] = placer.head()
        poses[f"gaze_f{person.id}"] = placer.gaze()
    if has_body(person):
        poses[f"body_b{person.id}"] = placer.body()
    if has_voice:
        poses[f"voice_v{person.id}"] = placer.head()
    unturn = _rotation_about(2, math.radians(rotate if mirrored else -rotate))
    return [_stamped(name, unturn @ position, unturn @ axes, header) for name, (position, axes) in poses.items()]


class _Placer:
    """Finds the poses of one person's parts, in the frame of the upright picture with any mirroring undone."""

    def __init__(self, person: Person, distance_m: float, camera: CameraModel, mirrored: bool) -> None:
        self._person = person
        self._camera = camera
        self._x_sign = -1 if mirrored else 1
        x, y, z = ray = self._ray(self._head_pixel())
        self._head_position = ray * distance_m
        # Angles are measured from the line of sight, wherever in the picture the person is.
        self._sight = _rotation_about(1, math.atan2(x, z)) @ _rotation_about(0, -math.asin(y))

    def head(self) -> Pose:
        """Returns the pose of the head. One whose angles are unknown faces the camera."""
        head = self._person.head
        return self._head_position, (self._turned(*head) if head else self._sight) @ FORWARD_AXES

    def gaze(self) -> Pose:
        """Returns the pose of the gaze, which is the head's direction where the irises are not measured."""
        face, head = self._person.face, self._person.head
        assert face and head
        direction = face.gaze or head
        return self._head_position, self._turned(direction.yaw, direction.pitch, head.roll) @ GAZE_AXES

    def body(self) -> Pose:
        """Returns the pose of the point between the hips. A body without a skeleton is upright and faces the camera."""
        body = self._person.body
        position = self._head_position - EYES_TO_HIPS_M * UP
        if body and body.visibility[HIPS].min() >= VISIBLE:
            ray = self._ray(body.points[HIPS].mean(axis=0))
            position = ray * _floor_distance(self._head_position) / _floor_distance(ray)  # as far away as the head
        left = self._sight @ self._shoulder_line(body)
        forward = np.cross(left, UP)
        forward /= np.linalg.norm(forward)
        return position, np.column_stack([forward, np.cross(UP, forward), UP])

    def _shoulder_line(self, body: Body | None) -> Floats:
        """Returns the level direction from their right shoulder to their left, as seen along the line of sight."""
        if body is not None:
            left, right = body.points[SHOULDERS]
            x, _, z = left - right
            if x or z:
                return np.array([self._x_sign * x, 0.0, z])
        return np.array([1.0, 0.0, 0.0])

    def _head_pixel(self) -> Floats:
        person = self._person
        if person.face:
            return person.face.points[SELLION]
        if person.body:
            return person.body.points[Joint.NOSE]
        x0, y0, x1, y1 = person.box
        x, y = (x0 + x1) / 2, y0 + HEAD_DEPTH_IN_BOX * (y1 - y0)
        return np.array([x * self._camera.width, y * self._camera.height])

    def _ray(self, pixel: Floats) -> Floats:
        x, y, z = self._camera.ray(float(pixel[0]), float(pixel[1]))
        return np.array([self._x_sign * x, y, z])

    def _turned(self, yaw_deg: float, pitch_deg: float, roll_deg: float) -> Floats:
        yaw, pitch, roll = map(math.radians, (self._x_sign * yaw_deg, pitch_deg, self._x_sign * roll_deg))
        return self._sight @ _rotation_about(2, roll) @ _rotation_about(1, -yaw) @ _rotation_about(0, -pitch)


def _floor_distance(position: Floats) -> float:
    return math.hypot(position[0], position[2])


def _rotation_about(axis: int, radians: float) -> Floats:
    return cv2.Rodrigues(np.eye(3)[axis] * radians)[0]


def _stamped(name: str, position: Floats, rotation: Floats, header: Message) -> Message:
    translation = message("geometry_msgs/Vector3", **dict(zip("xyz", position.tolist())))
    transform = message("geometry_msgs/Transform", translation=translation, rotation=_quaternion(rotation))
    return message("geometry_msgs/TransformStamped", header=header, child_frame_id=name, transform=transform)


def _quaternion(rotation: Floats) -> Message:
    """Converts a rotation matrix to a quaternion."""
    (a, b, c), (d, e, f), (g, h, i) = rotation.tolist()
    # Each row is the quaternion times four of one of its components. The longest row is never near zero.
    rows = [
        (1 + a - e - i, b + d, c + g, h - f),
        (b + d, 1 - a + e - i, f + h, c - g),
        (c + g, f + h, 1 - a - e + i, d - b),
        (h - f, c - g, d - b, 1 + a + e + i),
    ]
    row = max(rows, key=lambda each: math.hypot(*each))
    return message("geometry_msgs/Quaternion", **{name: part / math.hypot(*row) for name, part in zip("xyzw", row)})
