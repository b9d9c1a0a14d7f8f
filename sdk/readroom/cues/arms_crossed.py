"""Finds arms that are folded across the chest."""

from readroom.core.events import Event
from readroom.core.numeric import Ramp
from readroom.core.state import Person
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.measures.arms import Arm, arm_not_seen, arms_of

WRIST_OVERLAP_WIDTHS = Ramp(zero=-0.2, one=0.2)  # how far the wrists have passed each other
HIGHEST_WRIST_WIDTHS = Ramp(zero=0.9, one=0.5)  # above the shoulders
LOWEST_WRIST_WIDTHS = Ramp(zero=-1.4, one=-1.0)
WRIST_ABOVE_ELBOW_WIDTHS = Ramp(zero=-0.45, one=-0.15)
MAX_WRIST_OUTSIDE_ELBOW_WIDTHS = 0.1


class ArmsCrossed(Event):
    """The forearms lie across the chest."""

    type = "arms_crossed"


def _folded(arm: Arm) -> float:
    """Returns how well the forearm lies inward across the chest, from 0 to 1."""
    if arm.elbow is None or arm.elbow.out < arm.wrist.out - MAX_WRIST_OUTSIDE_ELBOW_WIDTHS:
        return 0
    return min(
        HIGHEST_WRIST_WIDTHS.score(arm.wrist.up),
        LOWEST_WRIST_WIDTHS.score(arm.wrist.up),
        WRIST_ABOVE_ELBOW_WIDTHS.score(arm.wrist.up - arm.elbow.up),
    )


class ArmsCrossedCue(SpanCue):
    """Fires when both forearms are folded and the wrists have passed each other."""

    event = ArmsCrossed
    wordings = "crosses the arms, arms folded, folds the arms"
    needs = frozenset({"body"})
    while_walking = "never"
    tuning = Hold(on_after_s=0.3, off_after_s=0.5)

    def update(self, person: Person) -> None:
        arms = arms_of(person).values()
        if len(arms) < 2:
            return self.report(arm_not_seen(person))
        overlap = -sum(arm.wrist.out for arm in arms)
        crossed = WRIST_OVERLAP_WIDTHS.score(overlap), "the wrists have not passed each other"
        folded = min(map(_folded, arms)), "the forearms are not across the chest"
        self.report(min(crossed, folded))
