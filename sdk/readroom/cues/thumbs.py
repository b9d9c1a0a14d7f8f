import math
from typing import ClassVar

from readroom.core.events import OneHanded
from readroom.core.hysteresis import Hysteresis
from readroom.core.maths import ramp
from readroom.core.state import SIDES, Hand, Person
from readroom.cues.cue import Cue
from readroom.cues.fingers import INDEX, LITTLE, MIDDLE, RING, THUMB, WRIST, curled, extended, hand_of

# Each pair is where the score is 0 and where it is 1.
UPRIGHT = (0.55, 0.95)  # the cosine of the thumb's angle from the vertical
CLEAR_OF_FIST = (0.15, 0.55)  # how far its tip stands out from the fingers, in palm lengths


class ThumbsUp(OneHanded):
    """A fist with the thumb up."""

    type = "thumbs_up"


class ThumbsDown(OneHanded):
    """A fist with the thumb down."""

    type = "thumbs_down"


class _Thumb(Cue):
    needs = frozenset({"body", "hands"})
    hysteresis = Hysteresis(on_after_s=0.5, off_after_s=0.3)
    up: ClassVar[int]

    def update(self, person: Person) -> None:
        for side in SIDES:
            hand = hand_of(person, side)
            self.level(self._score(hand) if hand else 0, side)

    def _score(self, hand: Hand) -> float:
        points, tip = hand.points, THUMB + 3
        heights = -self.up * points[:, 1]
        upright = (heights[tip] - heights[THUMB + 1]) / max(math.dist(points[tip], points[THUMB + 1]), 1e-6)
        clear = (heights[tip] - heights[INDEX:].max()) / max(math.dist(points[WRIST], points[MIDDLE]), 1e-6)
        fist = curled(hand, INDEX, MIDDLE, RING, LITTLE)
        return min(fist, extended(hand, THUMB), ramp(upright, *UPRIGHT), ramp(clear, *CLEAR_OF_FIST))


class ThumbsUpCue(_Thumb):
    event, up = ThumbsUp, 1
    wordings = "gives a thumbs up, thumb up"


class ThumbsDownCue(_Thumb):
    event, up = ThumbsDown, -1
    wordings = "gives a thumbs down, thumb down"
