import math
from dataclasses import dataclass
from typing import Literal

from readroom.core.events import OneHanded
from readroom.core.numeric import ramp
from readroom.core.state import SIDES, Hand, Joint, Person, Side
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.measures.arms import Arm, arms_of, unseen
from readroom.measures.fingers import INDEX, LITTLE, MIDDLE, RING, Stillness, curled, extended, hand_of
from readroom.measures.score import Score

# Each pair is where the score is 0 and where it is 1.
STRAIGHTNESS = (0.86, 0.98)  # shoulder to wrist, over the length of the arm
SLOPE = (0.65, 0.35)  # the sine of the arm's angle from the horizontal
FROM_NOSE = (0.25, 0.6)  # in shoulder widths: a finger on the lips or the temple is no point
SIDEWAYS = 0.8  # an arm that reaches this far across the picture points, whatever its hand does
Aim = tuple[float, float, float]  # right, up, toward the camera
NO_AIM = (0.0, 0.0, 0.0)


Direction = Literal["left", "right", "up", "down", "camera"]


@dataclass(frozen=True, kw_only=True)
class Point(OneHanded):
    """An arm or a forefinger is held straight out."""

    type = "point"
    direction: Direction
    """As the picture shows it."""


def _by_finger(hand: Hand, person: Person) -> tuple[Score, Aim]:
    x, y, z = (hand.points[INDEX + 3] - hand.points[INDEX]).tolist()
    from_head = math.inf
    if body := person.body:
        from_head = math.dist(hand.points[INDEX + 3, :2], body.points[Joint.NOSE, :2]) / body.shoulder_px
    score = min(
        (extended(hand, INDEX), "the forefinger is not straight"),
        (curled(hand, MIDDLE, RING, LITTLE), "the other fingers are not curled"),
        (ramp(from_head, *FROM_NOSE), "the finger is at the head"),
    )
    return score, (x, -y, -z)


def _by_arm(arm: Arm) -> tuple[Score, Aim]:
    out, up, near = (end - start for start, end in zip(arm.shoulder, arm.wrist))
    axes = 2 if abs(out) > SIDEWAYS else 3  # depth is a guess, and is left out where the picture is enough
    shoulder, wrist = arm.shoulder[:axes], arm.wrist[:axes]
    reach = max(math.dist(shoulder, wrist), 1e-6)
    length = math.dist(shoulder, arm.elbow[:axes]) + math.dist(arm.elbow[:axes], wrist) if arm.elbow else math.inf
    score = min(
        (ramp(reach / max(length, 1e-6), *STRAIGHTNESS), "the arm is not straight"),
        (ramp(abs(up) / reach, *SLOPE), "the arm is not held out"),
    )
    return score, (out * arm.rightward, up, near if axes == 3 else 0)


def _direction(aim: Aim) -> Direction:
    right, up, near = aim
    ways: dict[Direction, float] = {"right": right, "left": -right, "up": up, "down": -up, "camera": near}
    return max(ways, key=lambda way: ways[way])


class PointCue(SpanCue):
    """By a forefinger, or by one arm held straight out."""

    event = Point
    wordings = "points, pointing, points a finger"
    needs = frozenset({"body", "hands"})
    tuning = Hold(on_after_s=0.45, off_after_s=0.3)

    def reset(self) -> None:
        self._directions: dict[Side, Direction] = {}
        self._stillness = {side: Stillness() for side in SIDES}

    def update(self, person: Person) -> None:
        arms = arms_of(person)
        by_arm = {side: _by_arm(arm) for side, arm in arms.items()}
        spread = len(arms) == 2 and min(score[0] for score, _ in by_arm.values()) > self.tuning.hysteresis.off
        for side in SIDES:
            hand, ways = hand_of(person, side), []
            if hand:
                score, aim = _by_finger(hand, person)
                if _direction(aim) == "up":
                    score = min(score, (1 - self.now.talking, "a talker's raised finger is no point"))
                ways.append((min(score, self._stillness[side].update(hand)), aim))
            if side in arms and (not hand or abs(by_arm[side][1][0]) > SIDEWAYS):
                ways.append(((0.0, "both arms are out"), NO_AIM) if spread else by_arm[side])
            score, aim = max(ways, default=(unseen(person), NO_AIM))
            if hand and hand.t < self.now.t and (score, aim) == ways[0]:
                continue  # one look at a hand is not a held shape
            direction = _direction(aim)
            steady = self._directions.get(side, direction) == direction
            self._directions[side] = direction
            self.level(score if steady else min(score, (0.0, "the direction changes")), side, direction=direction)
