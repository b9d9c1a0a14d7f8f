"""Withholds what the networks make up in the dark, and of people who are upside down."""

import logging
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from readroom.core.items import Frame
from readroom.core.numeric import Floats, Image
from readroom.core.state import Body, Face, Joint, People, Person
from readroom.runtime.networks import Networks
from readroom.vision import measure
from readroom.vision.region import Region, angle_of

# These are levels out of 255, for the brightest tenth of the picture and of the face.
DARK = 36
LIT_AGAIN = 44

BRIGHT_SHARE = 0.1
SAMPLES_A_SIDE = 16
LIGHT_EVERY_S = 0.45
UPRIGHT_DEG = 90.0
INVERTED_DEG = 135.0
SURE_LOGIT = 15.0  # a mesh that is made up stays under this
CLEAR_LOGITS = 3.0  # the difference between the two ways up that decides
FIRST_WAIT_S = 0.45  # between tests of a face, doubling each time
LONGEST_WAIT_S = 16.0
DARK_NOTE = "the picture is too dark to read faces and gestures; add light"
INVERTED_NOTE = "someone is upside down, and gives no cues; if the camera is, set rotate to turn it by 180 degrees"
log = logging.getLogger("readroom")


@dataclass
class _Verdict:
    is_dark: bool = False
    light_t: float = -math.inf
    is_inverted: bool = False
    test_t: float = -math.inf
    wait_s: float = FIRST_WAIT_S


class QualityGate:
    """Judges each person's light and way up, and takes the landmarks from those that can't be believed."""

    def __init__(self, networks: Networks | None) -> None:
        """Takes the networks to test faces with. Without them, only a body tells which way up someone is."""
        self._networks = networks
        self._verdicts: dict[int, _Verdict] = {}
        self._noted: set[str] = set()

    def vet(self, people: People, frame: Frame) -> People:
        """Returns the people, without the landmarks that can't be believed. A host's own are taken as they are."""
        if frame.bgr is None or not people:
            self._verdicts = {}
            return people
        self._verdicts = {person.id: self._verdicts.get(person.id) or _Verdict() for person in people}
        must_withhold = False
        for person, verdict in zip(people, self._verdicts.values()):
            self._judge_light(verdict, person, frame.bgr, frame.t)
            self._judge_way_up(verdict, person, frame.bgr, frame.t)
            if verdict.is_dark or verdict.is_inverted:
                must_withhold = True
                if person.face and not frame.still:
                    self._note(DARK_NOTE if verdict.is_dark else INVERTED_NOTE)
        return (
            People((self.believed(each, each.id) for each in people), people.untracked, people.outside)
            if must_withhold
            else people
        )

    def believed(self, person: Person, identity: int) -> Person:
        """Returns a person without landmarks if they are in the dark or upside down.

        In the dark the body goes too: with no mouth to show that they talk, their gestures pass for waves.
        """
        verdict = self._verdicts.get(identity) or _Verdict()
        if verdict.is_inverted or verdict.is_dark:
            return replace(person, face=None, head=None, body=None, hands=())
        return person

    def _note(self, note: str) -> None:
        if note not in self._noted:
            self._noted.add(note)
            log.warning(note)

    @staticmethod
    def _judge_light(verdict: _Verdict, person: Person, bgr: Image, t: float) -> None:
        """Sets `is_dark` if both the face and the picture are. One alone may be dark skin, or a lit stage."""
        if t - verdict.light_t >= LIGHT_EVERY_S and (part := person.face or person.body):
            limit = LIT_AGAIN if verdict.is_dark else DARK
            points = part.points[::4] if person.face else part.points[: Joint.LEFT_SHOULDER]
            verdict.is_dark = is_dark(bgr, limit) and _bright_level(_pixels_at(bgr, points)) < limit
            verdict.light_t = t

    def _judge_way_up(self, verdict: _Verdict, person: Person, bgr: Image, t: float) -> None:
        """Sets `is_inverted`. The pose sees an inverted body as it is, but the mesh draws an upright face on it."""
        lean_deg = _lean_deg(person.body) if person.body else None
        is_body_inverted = lean_deg is not None and lean_deg > INVERTED_DEG
        if lean_deg is not None and lean_deg < UPRIGHT_DEG:
            verdict.is_inverted, verdict.test_t, verdict.wait_s = False, -math.inf, FIRST_WAIT_S
        elif not person.face or not self._networks:
            verdict.is_inverted |= is_body_inverted
        elif person.head and abs(person.head.roll) > INVERTED_DEG:
            verdict.is_inverted = True
        elif t >= verdict.test_t:
            found = _is_inverted(self._networks, bgr, person.face)
            verdict.is_inverted = (verdict.is_inverted or is_body_inverted) if found is None else found
            verdict.test_t, verdict.wait_s = t + verdict.wait_s, min(2 * verdict.wait_s, LONGEST_WAIT_S)


def is_dark(bgr: Image, limit: int = DARK) -> bool:
    """Says whether nearly all of the picture is so dark that a face which is no brighter can't be read."""
    step = max(1, min(bgr.shape[:2]) // SAMPLES_A_SIDE)
    return _bright_level(bgr[step // 2 :: step, step // 2 :: step]) < limit


def _pixels_at(bgr: Image, points: Floats) -> Image:
    x, y = points[:, :2].clip(0, np.array(bgr.shape[1::-1]) - 1).astype(int).T
    return bgr[None, y, x]


def _bright_level(bgr: Image) -> int:
    grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY).ravel()
    rank = int(len(grey) * (1 - BRIGHT_SHARE))
    return int(np.partition(grey, rank)[rank])


def _lean_deg(body: Body) -> float:
    """Returns the angle from straight up of the line from between the shoulders to the nose."""
    nose, *_, left, right = body.points[: Joint.RIGHT_SHOULDER + 1].tolist()
    return abs(math.degrees(math.atan2(2 * nose[0] - left[0] - right[0], left[1] + right[1] - 2 * nose[1])))


def _is_inverted(networks: Networks, bgr: Image, face: Face) -> bool | None:
    """Says whether the mesh is clearly surer of this face the other way up, or None if neither way is clear."""
    low, high = face.points[:, :2].min(axis=0), face.points[:, :2].max(axis=0)
    x, y = ((low + high) / 2).tolist()
    region = Region(x, y, 1.5 * float((high - low).max()), angle_of(face.points[33], face.points[263]))
    as_found = _logit(measure.face(networks, bgr, region).score)
    if as_found >= SURE_LOGIT:
        return False
    rough = measure.face(networks, bgr, region._replace(angle=region.angle + math.pi))
    gain = _logit(measure.face(networks, bgr, rough.region).score) - as_found
    return gain > 0 if abs(gain) > CLEAR_LOGITS else None


def _logit(score: float) -> float:
    return math.log(max(score, 1e-12) / max(1 - score, 1e-12))
