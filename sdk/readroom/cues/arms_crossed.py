from readroom.core.events import Event
from readroom.core.hysteresis import Hysteresis
from readroom.core.maths import ramp
from readroom.core.state import Person
from readroom.cues.arms import Arm, arms_of
from readroom.cues.cue import Cue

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


class ArmsCrossedCue(Cue):
    event = ArmsCrossed
    wordings = "crosses the arms, arms folded, folds the arms"
    needs = frozenset({"body"})
    hysteresis = Hysteresis(on_after_s=0.3, off_after_s=0.5)

    def update(self, person: Person) -> None:
        arms = arms_of(person).values()
        overlap = -sum(arm.wrist.out for arm in arms)
        self.level(min(ramp(overlap, *OVERLAP), *map(_folded, arms)) if len(arms) == 2 else 0)
