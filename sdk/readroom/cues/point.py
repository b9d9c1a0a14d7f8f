import math
from dataclasses import dataclass
from typing import Literal

from readroom.core.events import OneHanded
from readroom.core.hysteresis import Hysteresis
from readroom.core.maths import ramp
from readroom.core.state import SIDES, Hand, Person, Side
from readroom.cues.arms import Arm, arms_of
from readroom.cues.cue import Cue
from readroom.cues.fingers import INDEX, LITTLE, MIDDLE, RING, curled, extended, hand_of

# Each pair is where the score is 0 and where it is 1.
STRAIGHTNESS = (0.86, 0.98)  # shoulder to wrist, over the length of the arm
SLOPE = (0.65, 0.35)  # the sine of the arm's angle from the horizontal
Aim = tuple[float, float, float]  # right, up, toward the camera


Direction = Literal["left", "right", "up", "down", "camera"]


@dataclass(frozen=True, kw_only=True)
class Point(OneHanded):
    """An arm or a forefinger is held straight out."""

    type = "point"
    direction: Direction
    """As the picture shows it."""


def _by_finger(hand: Hand) -> tuple[float, Aim]:
    x, y, z = (hand.points[INDEX + 3] - hand.points[INDEX]).tolist()
    return min(extended(hand, INDEX), curled(hand, MIDDLE, RING, LITTLE)), (x, -y, -z)


def _by_arm(arm: Arm) -> tuple[float, Aim]:
    out, up, near = (end - start for start, end in zip(arm.shoulder, arm.wrist))
    reach = max(math.hypot(out, up, near), 1e-6)
    length = math.dist(arm.shoulder, arm.elbow) + math.dist(arm.elbow, arm.wrist) if arm.elbow else math.inf
    score = min(ramp(reach / max(length, 1e-6), *STRAIGHTNESS), ramp(abs(up) / reach, *SLOPE))
    return score, (out * arm.rightward, up, near)


def _direction(aim: Aim) -> Direction:
    right, up, near = aim
    ways: dict[Direction, float] = {"right": right, "left": -right, "up": up, "down": -up, "camera": near}
    return max(ways, key=lambda way: ways[way])


class PointCue(Cue):
    """By the forefinger when the hand can be made out; else by one arm held straight out."""

    event = Point
    wordings = "points, pointing, points a finger"
    needs = frozenset({"body", "hands"})
    hysteresis = Hysteresis(on_after_s=0.45, off_after_s=0.3)

    def reset(self) -> None:
        self._directions: dict[Side, Direction] = {}

    def update(self, person: Person) -> None:
        arms = {side: _by_arm(arm) for side, arm in arms_of(person).items()}
        spread = len(arms) == 2 and min(score for score, _ in arms.values()) > self.hysteresis.off
        for side in SIDES:
            hand = hand_of(person, side)
            score, aim = _by_finger(hand) if hand else arms[side] if side in arms and not spread else (0, (0, 0, 0))
            direction = _direction(aim)
            steady = self._directions.get(side, direction) == direction
            self._directions[side] = direction
            self.level(score if steady else 0, side, direction=direction)
