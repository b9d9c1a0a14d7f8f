import math
from collections import deque

from readroom.core.events import OneHanded
from readroom.core.hysteresis import Hysteresis
from readroom.core.maths import ramp
from readroom.core.state import SIDES, Person, Side
from readroom.cues.arms import Arm, Place, arms_of
from readroom.cues.cue import Cue

# Lengths are in shoulder widths. Each pair is where the score is 0 and where it is 1.
WRIST_HEIGHT = (0.1, 0.5)
FOREARM_SLOPE = (0.7, 1.0)  # the sine of its angle above the horizontal
CLEAR_OF_HEAD = (0.3, 0.6)
DRIFT = (0.4, 0.1)
OVERHEAD = 1.0
HELD_OVERHEAD_S, HELD_LOWER_S = 0.4, 1.1  # beside the head, a hand may only be on its way to something else


class HandRaised(OneHanded):
    """A hand is held up by the head or above it."""

    type = "hand_raised"


def _raised(arm: Arm) -> float:
    base = arm.elbow or arm.shoulder
    slope = (arm.wrist.up - base.up) / max(math.dist(arm.wrist[:2], base[:2]), 1e-6)
    clear = math.dist(arm.tip[:2], arm.head[:2])
    return min(ramp(arm.wrist.up, *WRIST_HEIGHT), ramp(slope, *FOREARM_SLOPE), ramp(clear, *CLEAR_OF_HEAD))


class HandRaisedCue(Cue):
    event = HandRaised
    wordings = "raises a hand, hand in the air, lifts an arm, raised hand, puts a hand up, holds up a hand"
    needs = frozenset({"body"})
    hysteresis = Hysteresis(on_after_s=0.1, off_after_s=0.3)

    def reset(self) -> None:
        self._paths: dict[Side, deque[tuple[float, Place]]] = {side: deque() for side in SIDES}

    def update(self, person: Person) -> None:
        t, arms = self.now.t, arms_of(person)
        for side, path in self._paths.items():
            score = _raised(arms[side]) if side in arms else 0
            if score < self.hysteresis.off:
                path.clear()
                self.level(0, side)
                continue
            path.append((t, arms[side].tip))
            held_s = HELD_OVERHEAD_S if arms[side].wrist.up > OVERHEAD else HELD_LOWER_S
            while len(path) > 1 and t - path[1][0] >= held_s:
                path.popleft()
            if not (self.now.still or self.is_on(side)):  # a hand that waves, throws or passes by is not held up
                drift = max(max(axis) - min(axis) for axis in zip(*(place[:2] for _, place in path)))
                score = min(score, ramp(drift, *DRIFT)) if t - path[0][0] >= held_s else 0
            self.level(score, side, (path[0][0], t))
