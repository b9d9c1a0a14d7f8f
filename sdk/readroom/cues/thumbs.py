import math
from typing import ClassVar

from readroom.core.events import OneHanded
from readroom.core.numeric import ramp
from readroom.core.state import SIDES, Hand, Person
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.measures.arms import between_shoulders, shows_shoulders
from readroom.measures.fingers import (
    INDEX,
    LITTLE,
    MIDDLE,
    RING,
    THUMB,
    Stillness,
    extended,
    hand_of,
    palm_length,
    points_of,
    reach,
)
from readroom.measures.score import Score

# Each pair is where the score is 0 and where it is 1.
UPRIGHT = (0.3, 0.9)  # the cosine of the thumb's angle from the vertical
HEIGHT, WHILE_TALKING = (-1.3, -0.7), 0.5  # above the shoulders, in their widths; a talker's must be so much higher
FIST = (1.45, 0.9)  # the reach of the least curled finger: a cupped, open hand has about 1.3
CLEAR_OF_FIST = (0.15, 0.65)  # how far its tip stands out from the fingers, in palm lengths


class ThumbsUp(OneHanded):
    """A fist with the thumb up."""

    type = "thumbs_up"


class ThumbsDown(OneHanded):
    """A fist with the thumb down."""

    type = "thumbs_down"


class _Thumb(SpanCue):
    needs = frozenset({"body", "hands"})
    tuning = Hold(on_after_s=0.5, off_after_s=0.3)
    up: ClassVar[int]

    def reset(self) -> None:
        self._stillness = {side: Stillness() for side in SIDES}

    def update(self, person: Person) -> None:
        for side in SIDES:
            if not (hand := hand_of(person, side)):
                self.level((0.0, "no lifted hand is seen"), side)
            elif hand.t == self.now.t:
                self.level(min(self._score(hand), self._stillness[side].update(hand), self._shown(hand, person)), side)

    def _shown(self, hand: Hand, person: Person) -> Score:
        """A hand that rests on a table often has its thumb up."""
        body, height = person.body, 0.0
        if body and shows_shoulders(body):
            height = (between_shoulders(body)[1] - points_of(hand)[MIDDLE][1]) / body.shoulder_px
        return ramp(height - WHILE_TALKING * self.now.talking, *HEIGHT), "the hand is too low"

    def _score(self, hand: Hand) -> Score:
        points, tip = points_of(hand), THUMB + 3
        heights = [-self.up * y for _, y, _ in points]
        upright = (heights[tip] - heights[THUMB + 1]) / max(math.dist(points[tip], points[THUMB + 1]), 1e-6)
        clear = (heights[tip] - max(heights[INDEX:])) / palm_length(hand)
        fist = ramp(max(reach(hand, finger) for finger in (INDEX, MIDDLE, RING, LITTLE)), *FIST)
        return min(
            (fist, "the hand is not a fist"),
            (extended(hand, THUMB), "the thumb is bent"),
            (ramp(upright, *UPRIGHT), "the thumb points another way"),
            (ramp(clear, *CLEAR_OF_FIST), "the thumb is not clear of the fist"),
        )


class ThumbsUpCue(_Thumb):
    event, up = ThumbsUp, 1
    wordings = "gives a thumbs up, thumb up"


class ThumbsDownCue(_Thumb):
    event, up = ThumbsDown, -1
    wordings = "gives a thumbs down, thumb down"
