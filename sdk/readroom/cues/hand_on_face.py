import math

from readroom.core.events import OneHanded
from readroom.core.numeric import ramp
from readroom.core.state import SIDES, Person
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.measures.arms import Arm, arms_of, unseen
from readroom.measures.score import Score

# Lengths are in shoulder widths. Each pair is where the score is 0 and where it is 1.
FROM_NOSE = (0.5, 0.2)
IN_FRONT = (1.1, 0.7)  # a hand stretched toward the camera covers the face without touching it


class HandOnFace(OneHanded):
    """A hand rests on the face."""

    type = "hand_on_face"


def _touching(arm: Arm) -> Score:
    apart = math.dist(arm.tip[:2], arm.head[:2])
    return min(
        (ramp(apart, *FROM_NOSE), "the hand is away from the face"),
        (ramp(arm.wrist.near - arm.head.near, *IN_FRONT), "the hand is in front of the face"),
    )


class HandOnFaceCue(SpanCue):
    event = HandOnFace
    wordings = "touches the face, hand on the chin, covers the face, rubs the face"
    needs = frozenset({"body"})
    tuning = Hold(on_after_s=0.5, off_after_s=0.4)

    def update(self, person: Person) -> None:
        arms = arms_of(person)
        for side in SIDES:
            self.level(_touching(arms[side]) if side in arms else unseen(person), side)
