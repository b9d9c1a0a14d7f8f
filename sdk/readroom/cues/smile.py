import numpy as np

from readroom.core.events import Event
from readroom.core.state import Face, Joint, Person
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.measures.score import NO_FACE, TURNED_AWAY
from readroom.vision.body_shape import VISIBLE

MAX_YAW_DEG = 55  # beyond this, the far corner of the mouth is a guess
WHILE_TALKING = 0.4  # vowels spread the lips too: at this, a talker starts a smile at 0.64 in place of 0.5
COVERED_WITHIN = 0.35  # of the mouth's centre, in distances between the outer eye corners
KNUCKLES = [Joint.LEFT_PINKY, Joint.RIGHT_PINKY, Joint.LEFT_INDEX, Joint.RIGHT_INDEX]


class Smile(Event):
    """The mouth is wide and its corners are raised."""

    type = "smile"


class SmileCue(SpanCue):
    event = Smile
    wordings = "smiles, smiling, grins, beams, cracks a smile, smirk, corners of the mouth, flashes teeth"
    needs = frozenset({"face"})
    tuning = Hold(on_after_s=0.3, off_after_s=0.3)  # an "ee" is over sooner

    def update(self, person: Person) -> None:
        face, head = person.face, person.head
        if not face or not head or abs(head.yaw) > MAX_YAW_DEG:
            self.level(TURNED_AWAY if face else NO_FACE)
        elif (score := face.movements["smile"]) >= self.tuning.hysteresis.off and _is_mouth_covered(face, person):
            self.level((0.0, "a hand covers the mouth"))
        else:
            wide = 0.0 if self.open else WHILE_TALKING * self.now.talking * (1 - score)
            self.level((max(0.0, score - wide), "the mouth is not smiling"))


def _is_mouth_covered(face: Face, person: Person) -> bool:
    """The mesh invents a mouth behind a hand. Hands are known only while some cue needs the body."""
    points = [hand.points[:, :2] for hand in person.hands]
    if body := person.body:
        points.append(body.points[KNUCKLES][body.visibility[KNUCKLES] >= VISIBLE, :2])
    reach = COVERED_WITHIN * face.width_px
    return any((np.linalg.norm(each - face.points[13, :2], axis=1) < reach).any() for each in points)
