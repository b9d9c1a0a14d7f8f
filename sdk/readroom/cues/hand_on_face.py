import math

from readroom.core.events import OneHanded
from readroom.core.hysteresis import Hysteresis
from readroom.core.maths import ramp
from readroom.core.state import SIDES, Person
from readroom.cues.arms import Arm, arms_of
from readroom.cues.cue import Cue

# Lengths are in shoulder widths. Each pair is where the score is 0 and where it is 1.
FROM_NOSE = (0.5, 0.2)
IN_FRONT = (1.1, 0.7)  # a hand stretched toward the camera covers the face without touching it


class HandOnFace(OneHanded):
    """A hand rests on the face."""

    type = "hand_on_face"


def _touching(arm: Arm) -> float:
    apart = math.dist(arm.tip[:2], arm.head[:2])
    return min(ramp(apart, *FROM_NOSE), ramp(arm.wrist.near - arm.head.near, *IN_FRONT))


class HandOnFaceCue(Cue):
    event = HandOnFace
    wordings = "touches the face, hand on the chin, covers the face, rubs the face"
    needs = frozenset({"body"})
    hysteresis = Hysteresis(on_after_s=0.5, off_after_s=0.4)

    def update(self, person: Person) -> None:
        arms = arms_of(person)
        for side in SIDES:
            self.level(_touching(arms[side]) if side in arms else 0, side)
