"""The shape of a hand, for the cues that read it."""

import math

from readroom.core.maths import ramp
from readroom.core.state import Hand, Person, Side

WRIST, THUMB, INDEX, MIDDLE, RING, LITTLE = 0, 1, 5, 9, 13, 17  # each finger's first point; its tip is 3 further
REACH = (1.15, 1.55)  # from the wrist to the tip, over that to the knuckle: curled, and straight
THUMB_STRAIGHTNESS = (0.8, 0.95)


def hand_of(person: Person, side: Side) -> Hand | None:
    return next((hand for hand in person.hands if hand.side == side), None)


def extended(hand: Hand, finger: int) -> float:
    """0 curled to 1 straight."""
    points = hand.points
    if finger == THUMB:
        length = sum(math.dist(points[i], points[i + 1]) for i in range(THUMB, THUMB + 3))
        return ramp(math.dist(points[THUMB], points[THUMB + 3]) / max(length, 1e-6), *THUMB_STRAIGHTNESS)
    knuckle, tip = (math.dist(points[WRIST], points[i]) for i in (finger, finger + 3))
    return ramp(tip / max(knuckle, 1e-6), *REACH)


def curled(hand: Hand, *fingers: int) -> float:
    return 1 - max(extended(hand, finger) for finger in fingers)
