from readroom.core.events import Event
from readroom.core.numeric import ramp
from readroom.core.state import Person
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.measures.arms import Arm, arms_of, unseen

# Lengths are in shoulder widths. Each pair is where the score is 0 and where it is 1.
OVERLAP = (-0.2, 0.2)  # how far the wrists have passed each other
BELOW_SHOULDERS, ABOVE_WAIST = (0.9, 0.5), (-1.4, -1.0)
ABOVE_ELBOW = (-0.45, -0.15)


class ArmsCrossed(Event):
    """The forearms lie across the chest."""

    type = "arms_crossed"


def _folded(arm: Arm) -> float:
    if arm.elbow is None or arm.elbow.out < arm.wrist.out - 0.1:
        return 0
    height = arm.wrist.up
    return min(ramp(height, *BELOW_SHOULDERS), ramp(height, *ABOVE_WAIST), ramp(height - arm.elbow.up, *ABOVE_ELBOW))


class ArmsCrossedCue(SpanCue):
    event = ArmsCrossed
    wordings = "crosses the arms, arms folded, folds the arms"
    needs = frozenset({"body"})
    tuning = Hold(on_after_s=0.3, off_after_s=0.5)

    def update(self, person: Person) -> None:
        arms = arms_of(person).values()
        overlap = -sum(arm.wrist.out for arm in arms)
        if len(arms) < 2:
            return self.level(unseen(person))
        folded = min(map(_folded, arms)), "the forearms are not across the chest"
        self.level(min((ramp(overlap, *OVERLAP), "the wrists have not passed each other"), folded))
