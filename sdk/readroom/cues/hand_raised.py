import math
from collections import deque

from readroom.core.events import OneHanded
from readroom.core.numeric import ramp
from readroom.core.state import SIDES, Joint, Person, Side
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.measures.arms import Arm, Place, arms_of, unseen
from readroom.measures.fingers import hand_of, uprightness
from readroom.measures.score import Score

# Lengths are in shoulder widths. Each pair is where the score is 0 and where it is 1.
WRIST_HEIGHT = (0.1, 0.5)
FOREARM_SLOPE = (0.7, 1.0)  # the sine of its angle above the horizontal
CLEAR_OF_HEAD = (0.3, 0.6)
UPRIGHT = (0.0, 0.8)  # the cosine of the hand's angle from the vertical, where its points are known
WRIST_SEEN = (0.55, 0.95)  # the pose network takes a cushion or a lamp for a hand, but with doubt
DRIFT = (0.4, 0.1)
OVERHEAD = 1.0
HELD_OVERHEAD_S, HELD_LOWER_S = 0.4, 1.1  # beside the head, a hand may only be on its way to something else


class HandRaised(OneHanded):
    """A hand is held up by the head or above it."""

    type = "hand_raised"


def _raised(arm: Arm) -> Score:
    base = arm.elbow or arm.shoulder
    slope = (arm.wrist.up - base.up) / max(math.dist(arm.wrist[:2], base[:2]), 1e-6)
    clear = math.dist(arm.tip[:2], arm.head[:2])
    return min(
        (ramp(arm.wrist.up, *WRIST_HEIGHT), "the wrist is too low"),
        (ramp(slope, *FOREARM_SLOPE), "the forearm is not upright"),
        (ramp(clear, *CLEAR_OF_HEAD), "the hand is at the head"),
    )


class HandRaisedCue(SpanCue):
    event = HandRaised
    wordings = "raises a hand, hand in the air, lifts an arm, raised hand, puts a hand up, holds up a hand"
    needs = frozenset({"body"})
    tuning = Hold(on_after_s=0.1, off_after_s=0.3)

    def reset(self) -> None:
        self._paths: dict[Side, deque[tuple[float, Place]]] = {side: deque() for side in SIDES}

    def update(self, person: Person) -> None:
        t, arms = self.now.t, arms_of(person)
        for side, path in self._paths.items():
            score = _raised(arms[side]) if side in arms else unseen(person)
            if person.body and side in arms:
                seen = float(person.body.visibility[Joint.LEFT_WRIST + SIDES.index(side)])
                score = min(score, (ramp(seen, *WRIST_SEEN), "the wrist is not seen clearly"))
            if hand := hand_of(person, side):
                score = min(score, (ramp(uprightness(hand), *UPRIGHT), "the hand does not point up"))
            if score[0] < self.tuning.hysteresis.off:
                path.clear()
                self.level(score, side)
                continue
            path.append((t, arms[side].tip))
            held_s = HELD_OVERHEAD_S if arms[side].wrist.up > OVERHEAD else HELD_LOWER_S
            while len(path) > 1 and t - path[1][0] >= held_s:
                path.popleft()
            if not (self.now.still or side in self.open):  # a hand that waves, throws or passes by is not held up
                drift = max(max(axis) - min(axis) for axis in zip(*(place[:2] for _, place in path)))
                is_held = t - path[0][0] >= held_s
                score = min(
                    score, (ramp(drift, *DRIFT), "the hand is moving") if is_held else (0.0, "not held for long")
                )
                if "wave" in person.active:  # from the wrist, it hardly moves the body's joints
                    score = 0.0, "the hand is waving"
            self.level(score, side, (path[0][0], t))
