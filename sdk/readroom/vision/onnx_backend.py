"""The default back end: MediaPipe's networks on ONNX Runtime, each run only where and when it is needed."""

from collections.abc import Iterator, Set
from functools import partial
from typing import Any

import numpy as np

from readroom.core.numeric import Image
from readroom.runtime.networks import Networks
from readroom.vision.admission import Admission
from readroom.vision.bodies import BodyTrack, BodyTracker
from readroom.vision.faces import FaceTrack, FaceTracker
from readroom.vision.hands import HandTrack
from readroom.vision.landmarks import Landmarks, Part, match_heads
from readroom.vision.region import Region
from readroom.vision.schedule import Job, Schedule

NETWORKS: dict[Part, tuple[str, ...]] = {
    "face": ("face_detector", "face_mesh"),
    "eyes": ("iris",),
    "body": ("pose_detector", "pose"),
    "hands": ("palm_detector", "hand"),
}
Pair = tuple[FaceTrack | None, BodyTrack | None]


class OnnxBackend:
    def __init__(self, networks: Networks, parts: Set[Part], admission: Admission, schedule: Schedule) -> None:
        self._networks, self._parts, self._schedule = networks, parts, schedule
        self._faces, self._bodies = (
            FaceTracker(networks, admission, schedule),
            BodyTracker(networks, admission, schedule),
        )
        self._pairs: list[Pair] = []
        self._size: tuple[int, int] | None = None

    def look(self, bgr: Image, t: float) -> list[Landmarks]:
        height, width = bgr.shape[:2]
        if self._size and self._size != (width, height):
            self._rescale(width / self._size[0], height / self._size[1])
        self._size = width, height
        above = {id(body): face.head for face, body in self._pairs if face and body}
        self._schedule.run([*self._bodies.jobs(bgr, t, self._face_heads(), above), *self._faces.jobs(bgr, t)])
        if "face" in self._parts:
            self._faces.update(bgr, t, [body.head for face, body in self._pairs if body and not face])
        if "body" in self._parts:
            self._bodies.update(bgr, t, self._face_heads())
        self._pairs = self._paired()
        self._schedule.run(list(self._close_ups(bgr, t)))
        found = (self._parts_of(face, body, t) for face, body in self._pairs)
        return [Landmarks.unchecked(**parts) for parts in found if parts]

    def close(self) -> None:
        pass

    def _rescale(self, x: float, y: float) -> None:
        self._faces.rescale(x, y)
        for body in self._bodies.tracks:
            body.region, body.head = body.region.stretched(x, y), body.head.stretched(x, y)
            body.joints = body.joints * np.array([x, y, x, 1], np.float32)
            body.hands = HandTrack(0), HandTrack(1)

    def _face_heads(self) -> list[Region]:
        return [face.head for face in self._faces.tracks]

    def _paired(self) -> list[Pair]:
        faces, bodies = self._faces.tracks, self._bodies.tracks
        under = match_heads(self._face_heads(), [body.head for body in bodies])
        with_face = [(face, bodies[under[index]] if index in under else None) for index, face in enumerate(faces)]
        return [*with_face, *((None, body) for index, body in enumerate(bodies) if index not in under.values())]

    def _close_ups(self, bgr: Image, t: float) -> Iterator[Job]:
        rates = self._schedule.rates
        for face, body in self._pairs if "hands" in self._parts else ():
            for hand in body.hands if body and (face or body.t == t) else ():
                assert body
                if hand.is_due(bgr, body.joints, body.head.size, t, rates):
                    yield partial(hand.measure, self._networks, bgr, body.joints, body.head.size, t)
        for face in self._faces.tracks if "eyes" in self._parts else ():
            if face.eyes.is_due(bgr, face.points, t, rates, is_carried=face.measured_t < t):
                yield partial(face.eyes.measure, self._networks, bgr, face.points, t)

    @staticmethod
    def _parts_of(face: FaceTrack | None, body: BodyTrack | None, t: float) -> dict[str, Any]:
        parts: dict[str, Any] = {}
        if face:
            parts |= {"face": face.points, "irises": face.eyes.irises, "eye_aspect": face.eyes.aspect}
            parts["is_face_carried"] = face.measured_t < t
        if body and body.t == t:
            parts["body"] = body.joints
        if body and parts:
            parts |= {"left_hand": body.hands[0].points, "right_hand": body.hands[1].points}
        return parts
