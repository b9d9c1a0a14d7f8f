"""One person's landmarks over time, smoothed, as a `Person`."""

import math
from types import MappingProxyType

from readroom._core import Smoother
from readroom.core.numeric import Floats, ramp
from readroom.core.state import SIDES, Body, Box, Face, Gaze, Hand, Head, Person, Side
from readroom.vision.body_shape import OTHER_SIDE, VISIBLE, head_of, shoulder_width
from readroom.vision.brows import Brows
from readroom.vision.camera import CameraModel
from readroom.vision.face_shape import eye_turn, read_face
from readroom.vision.landmarks import Landmarks
from readroom.vision.region import Region

HOLD_S = 0.45  # bodies, hands and irises are not measured in every frame; a measurement stands this long
DISTANCE_LAG_S, WIDTH_LAG_S = 0.25, 0.6


class Track:
    def __init__(self, mirrored: bool) -> None:
        self._mirrored = mirrored
        self._smooth_face, self._smooth_body = Smoother(3.0, 25.0), Smoother(1.5, 6.0)
        self._t = self._eyes_t = -math.inf
        self._face: tuple[Face, Head] | None = None
        self._mesh: Floats
        self._eyes, self._brows = Gaze(0, 0), Brows()
        self._body: Body | None = None
        self._visible: list[list[float]] = [[], []]  # x and y of the body's joints
        self._hands: dict[Side, Hand] = {}
        self._face_per_body = 1.0  # their own build, so that distance does not jump when they turn away
        self._head = Region(0, 0, 1)
        self._corners = (0.0, 0.0, 0.0, 0.0)

    def update(self, seen: Landmarks, t: float, camera: CameraModel | None = None) -> None:
        head = seen.head
        self._face = None if seen.face is None else self._read_face(seen, seen.face, t)
        if seen.body is not None:
            joints = seen.body[OTHER_SIDE] if self._mirrored else seen.body
            width = shoulder_width(joints[:, :3], joints[:, 3])
            if self._body:
                width += (self._body.shoulder_px - width) * math.exp((self._body.t - t) / WIDTH_LAG_S)
            self._body = Body(self._smooth_body(joints[:, :3], t, head.size), joints[:, 3], width, t)
            self._visible = self._body.points[self._body.visibility >= VISIBLE, :2].T.tolist()
            self._body.points.flags.writeable = self._body.visibility.flags.writeable = False
            if seen.face is not None:
                self._face_per_body += 0.2 * (head.size / head_of(seen.body).size - self._face_per_body)
        for side, points in zip(SIDES[::-1] if self._mirrored else SIDES, (seen.left_hand, seen.right_hand)):
            if points is not None:
                points.flags.writeable = False
                self._hands[side] = Hand(side, points, t)
        size = head.size * (self._face_per_body if seen.face is None else 1)
        kept = math.exp((self._t - t) / DISTANCE_LAG_S)
        self._head, self._t = Region(head.x, head.y, size + kept * (self._head.size - size)), t
        self._corners = self._bounds(head, t)

    def _read_face(self, seen: Landmarks, mesh: Floats, t: float) -> tuple[Face, Head]:
        is_carried = seen.is_face_carried and self._face is not None
        if is_carried and self._face and seen.eye_aspect in (None, self._face[0].eye_aspect):
            face, pose = self._face
            points, movements = face.points + (mesh[0] - self._mesh[0]), face.movements
            points.flags.writeable = False
        else:
            face, pose = read_face(self._smooth_face(mesh, t, seen.head.size), seen.eye_aspect)
            points, brows = face.points, self._brows.movements(face, pose, t)
            movements = MappingProxyType({**face.movements, **brows}) if self._t > -math.inf else face.movements
        self._mesh = mesh
        if seen.irises is not None:
            self._eyes, self._eyes_t = eye_turn(mesh, seen.irises), t
        gaze = Gaze(pose.yaw + self._eyes.yaw, pose.pitch + self._eyes.pitch) if t - self._eyes_t <= HOLD_S else None
        return Face(points, face.shape, movements, face.eye_aspect, face.width_px, gaze, seen.irises, is_carried), pose

    def person(self, identity: int, since: float, t: float, camera: CameraModel) -> Person:
        face, head = self._face if self._face and self._t == t else (None, None)
        located = t - self._t <= HOLD_S
        x0, y0, x1, y1 = self._corners
        shares = x0 / camera.width, y0 / camera.height, x1 / camera.width, y1 / camera.height
        return Person(
            id=identity,
            box=Box(*[round(ramp(share, 0, 1), 4) for share in shares]),
            since=since,
            distance_m=camera.distance_m(self._head) if located else None,
            bearing_deg=camera.bearing_deg(self._head) if located else None,
            head=head,
            face=face,
            body=self._body_at(t),
            hands=tuple(hand for hand in self._hands.values() if t - hand.t <= HOLD_S),
            dwell_s=t - since,
        )

    def _body_at(self, t: float) -> Body | None:
        return self._body if self._body and t - self._body.t <= HOLD_S else None

    def _bounds(self, head: Region, t: float) -> tuple[float, float, float, float]:
        xs = [head.x - 0.6 * head.size, head.x + 0.6 * head.size]
        ys = [head.y - 0.8 * head.size, head.y + 0.8 * head.size]
        if self._body_at(t):
            xs, ys = xs + self._visible[0], ys + self._visible[1]
        return min(xs), min(ys), max(xs), max(ys)
