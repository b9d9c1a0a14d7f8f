"""The shape of a hand, for the cues that read it."""

import math
from collections import deque
from functools import lru_cache

from readroom.core.numeric import ramp
from readroom.core.state import Hand, Person, Side
from readroom.measures.score import Score

WRIST, THUMB, INDEX, MIDDLE, RING, LITTLE = 0, 1, 5, 9, 13, 17  # each finger's first point; its tip is 3 further
REACH = (1.15, 1.55)  # of a curled finger, and of a straight one
STILL_OVER_S, DRIFT = 0.3, (1.3, 0.3)  # in palm lengths: where the score is 0 and where it is 1
THUMB_STRAIGHTNESS = (0.8, 0.95)


def hand_of(person: Person, side: Side) -> Hand | None:
    return next((hand for hand in person.hands if hand.side == side), None)


@lru_cache(maxsize=4)  # a person's cues run one after another, on the same hands
def points_of(hand: Hand) -> list[list[float]]:
    return hand.points.tolist()


def extended(hand: Hand, finger: int) -> float:
    """0 curled to 1 straight."""
    points = points_of(hand)
    if finger == THUMB:
        length = sum(math.dist(points[i], points[i + 1]) for i in range(THUMB, THUMB + 3))
        return ramp(math.dist(points[THUMB], points[THUMB + 3]) / max(length, 1e-6), *THUMB_STRAIGHTNESS)
    return ramp(reach(hand, finger), *REACH)


def reach(hand: Hand, finger: int) -> float:
    """From the wrist to the tip, over that to the knuckle."""
    points = points_of(hand)
    return math.dist(points[WRIST], points[finger + 3]) / max(math.dist(points[WRIST], points[finger]), 1e-6)


def curled(hand: Hand, *fingers: int) -> float:
    return 1 - max(extended(hand, finger) for finger in fingers)


def palm_length(hand: Hand) -> float:
    """In pixels, from the wrist to the middle knuckle."""
    points = points_of(hand)
    return max(math.dist(points[WRIST], points[MIDDLE]), 1e-6)


def uprightness(hand: Hand) -> float:
    """The cosine of the hand's angle from straight up."""
    return float(hand.points[WRIST, 1] - hand.points[MIDDLE, 1]) / palm_length(hand)


def facing(hand: Hand, rightward: float) -> float:
    """1 with the palm to the camera, -1 with its back. `rightward` is that of its arm."""
    (a, b, c), (d, e, f) = (hand.points[[INDEX, LITTLE]] - hand.points[WRIST]).tolist()
    return rightward * (a * e - b * d) / max(math.hypot(b * f - c * e, c * d - a * f, a * e - b * d), 1e-6)


class Stillness:
    """A shape counts only while the hand is held still: talking hands pass through every shape."""

    def __init__(self) -> None:
        self._path: deque[tuple[float, list[float]]] = deque()

    def update(self, hand: Hand) -> Score:
        path, place = self._path, points_of(hand)[MIDDLE][:2]
        if not path or hand.t > path[-1][0]:
            path.append((hand.t, place))
        while hand.t - path[0][0] > STILL_OVER_S:
            path.popleft()
        moved = max(math.dist(each, place) for _, each in path)
        return ramp(moved / palm_length(hand), *DRIFT), "the hand is moving"
