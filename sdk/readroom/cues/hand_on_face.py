"""Finds a hand that rests on the face."""

from readroom.core.events import OneHanded
from readroom.core.numeric import Ramp
from readroom.core.state import SIDES, Person
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.measures.arms import Arm, arm_not_seen, arms_of
from readroom.measures.score import Score

FROM_NOSE_WIDTHS = Ramp(zero=0.5, one=0.2)
BEFORE_NOSE_WIDTHS = Ramp(zero=1.1, one=0.7)  # a hand stretched toward the camera covers the face without touching it


class HandOnFace(OneHanded):
    """A hand rests on the face."""

    type = "hand_on_face"


def _touching(arm: Arm) -> Score:
    return min(
        (FROM_NOSE_WIDTHS.score(arm.tip_to_nose), "the hand is away from the face"),
        (BEFORE_NOSE_WIDTHS.score(arm.wrist.near - arm.nose.near), "the hand is in front of the face"),
    )


class HandOnFaceCue(SpanCue):
    """Fires while a hand is near the nose, both in the picture and in depth."""

    event = HandOnFace
    wordings = "touches the face, hand on the chin, covers the face, rubs the face"
    needs = frozenset({"body"})
    while_walking = "never"
    tuning = Hold(on_after_s=0.5, off_after_s=0.4)

    def update(self, person: Person) -> None:
        arms = arms_of(person)
        for side in SIDES:
            self.report(_touching(arms[side]) if side in arms else arm_not_seen(person), side)
