"""A wave: strokes from side to side, of the forearm or of the hand alone."""

import math
import statistics
from collections import deque
from itertools import takewhile
from typing import NamedTuple

from readroom._core import Means
from readroom.core.events import OneHanded
from readroom.core.numeric import ramp
from readroom.core.state import SIDES, Body, Hand, Person, Side
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.measures.arms import Arm, arms_of, between_shoulders, unseen
from readroom.measures.fingers import INDEX, MIDDLE, RING, extended, facing, hand_of, uprightness
from readroom.measures.score import CAMERA_MOVES, Score
from readroom.measures.strokes import Stroke, StrokeDetector, dominance, endings, evenness


# Lengths are in shoulder widths. Each pair is where the score is 0 and where it is 1.
class Thresholds(NamedTuple):
    size: tuple[float, float]
    height: tuple[float, float]
    """Of the wrist, above the shoulders."""


# By the number of strokes: the fewer, the plainer they must be. An open palm that faces the camera lowers the bar.
WITH_PALM = {2: Thresholds((0.06, 0.3), (-0.6, -0.1)), 3: Thresholds((0.04, 0.26), (-0.7, -0.2))}
WITHOUT_PALM = {
    2: Thresholds((0.15, 0.65), (-0.25, 0.25)),
    3: Thresholds((0.15, 0.65), (-0.55, -0.05)),
    4: Thresholds((0.05, 0.35), (-0.6, -0.1)),
    6: Thresholds((0.1, 0.5), (-0.6, -0.1)),
}
UNEVEN_FROM = 6  # strokes: so many are a wave even where blur makes the joints jump
WHILE_TALKING, SEEN_NOT_PALM = 0.4, 0.3  # the hand must then be so much higher: talkers swing theirs all the time
MIN_STROKE, LOWEST_HAND, ABOVE_ELBOW = 0.1, -0.7, 0.05
LONGEST_STROKE_S, LONGEST_REST_S, KEPT_S = 0.9, 0.6, 6.0
STROKE_S, SPEED = (0.9, 0.5), (16.0, 8.0)
DOMINANCE, LOOSE_DOMINANCE = (0.7, 2.1), (0.5, 1.4)  # of sideways motion over motion up and down
UPRIGHT, FACING = (0.3, 0.8), (0.0, 0.6)  # of the hand
FOREARM_SLOPE, OWN_SIDE, FROM_HEAD = (0.3, 0.7), (-0.6, 0.0), (0.35, 0.75)
FEW_SLOPE, ONCE_DOMINANCE, ONCE_S = (0.35, 0.75), (1.3, 3.3), (0.12, 0.32)  # for few strokes with no palm seen
HANDS_APART, ABOVE_CLAPPING, AFTER_CLAP_S = (0.3, 0.7), 0.3, 0.5
FRONTAL, BOUNCE = (0.45, 0.85), (0.5, 0.2)  # of the shoulders
_TIPS = Means([INDEX + 3, MIDDLE + 3, RING + 3])


class Wave(OneHanded):
    """A lifted hand swings from side to side."""

    type = "wave"


class _WaveSample(NamedTuple):
    t: float
    arm: Arm
    apart: float
    """From meeting the other hand before the middle of the chest."""
    shoulders_y: float
    """In the picture, in pixels."""
    shoulder_px: float
    shape: tuple[float, float] | None
    """How open the hand is, and how far it is an open, upright palm to the camera. None if its points are not known."""


class _Motion:
    """The last seconds of one lifted hand."""

    def __init__(self) -> None:
        self._forearm, self._fingers = StrokeDetector(MIN_STROKE), StrokeDetector(MIN_STROKE)
        self._samples: deque[_WaveSample] = deque()

    def add(self, t: float, body: Body, arm: Arm, other: Arm | None, hand: Hand | None) -> None:
        centre, shape, apart = between_shoulders(body), None, math.inf
        if body.t == t:
            self._forearm.add(t, arm.tip.out, arm.tip.up)
        if hand and hand.t == t:
            x, y, _ = ((tip - middle) / body.shoulder_px for tip, middle in zip(*_TIPS(hand.points), centre))
            self._fingers.add(t, x, y)
        if hand:
            opened = statistics.median(extended(hand, finger) for finger in (INDEX, MIDDLE, RING))
            shape = opened, min(opened, ramp(uprightness(hand), *UPRIGHT), ramp(facing(hand, arm.rightward), *FACING))
        if other:
            apart = math.hypot(arm.tip.out + other.tip.out, arm.tip.up - other.tip.up, arm.tip.out - other.tip.out)
        self._samples.append(_WaveSample(t, arm, apart, centre[1], body.shoulder_px, shape))
        while t - self._samples[0].t > KEPT_S:
            self._samples.popleft()

    def best(self, t: float, goes_on: Score | None, talking: float) -> tuple[Score, tuple[float, float] | None]:
        """And from when to when the strokes with that score ran."""
        found: list[tuple[Score, tuple[float, float]]] = []
        for detector in (self._forearm, self._fingers):
            run = detector.run(t, LONGEST_STROKE_S, LONGEST_REST_S)
            for strokes in endings(run, t, WITH_PALM if goes_on else WITHOUT_PALM):
                score = _rhythm(strokes)
                if score[0] > 0:
                    score = min(score, self._score(strokes, talking))
                found.append((score, (strokes[0].start, strokes[-1].end)))
            if goes_on and len(run) > 1:
                found.append((min(goes_on, _nothing_else(self._since(run[-2].start))), (run[0].start, run[-1].end)))
        return max(found, default=((0.0, "the hand is not swinging"), None))

    def _since(self, t: float) -> list[_WaveSample]:
        return list(takewhile(lambda each: each.t >= t, reversed(self._samples)))[::-1] or [self._samples[-1]]

    def _score(self, strokes: list[Stroke], talking: float) -> Score:
        during = self._since(strokes[0].start)
        return min(
            _shown(strokes, during, WHILE_TALKING * talking),
            _nothing_else(during),
            _hands_apart(self._since(strokes[0].start - AFTER_CLAP_S)),
        )


def _rhythm(strokes: list[Stroke]) -> Score:
    sideways = ramp(dominance(strokes), *LOOSE_DOMINANCE), "the hand moves up and down"  # a wide wave is an arc
    if len(strokes) >= UNEVEN_FROM:
        return sideways
    return min(
        sideways,
        (evenness(strokes), "the strokes are uneven"),
        (ramp(max(each.duration for each in strokes), *STROKE_S), "the strokes are too slow"),
        (ramp(abs(strokes[-1].size) / max(strokes[-1].duration, 0.05), *SPEED), "the strokes are too fast"),
    )


def _shown(strokes: list[Stroke], during: list[_WaveSample], higher: float) -> Score:
    """Whether the hand is held as for others to see, and its strokes are large enough for that."""
    count, arms = len(strokes), [each.arm for each in during]
    size = (statistics.median if count >= UNEVEN_FROM else min)([abs(each.size) for each in strokes])
    height = statistics.median(arm.wrist.up for arm in arms) - higher
    shapes = [each.shape for each in during if each.shape]
    is_known = 2 * len(shapes) > len(during)
    opened, palm = map(statistics.median, zip(*shapes)) if is_known else (1.0, 0.0)

    def meets(demand: Thresholds, height: float) -> Score:
        return min(
            (ramp(size, *demand.size), "the strokes are too small"),
            (ramp(height, *demand.height), "the hand is too low"),
        )

    by_palm = min(meets(WITH_PALM[min(count, 3)], height), (palm, "the palm does not face the camera"))
    by_arm = min(
        meets(WITHOUT_PALM[count], height - SEEN_NOT_PALM if is_known else height),
        (opened + (0.3 if count == 2 else 0.6), "the hand is closed"),
        (ramp(max(math.dist(arm.tip[:2], arm.head[:2]) for arm in arms), *FROM_HEAD), "the hand is at the head"),
    )
    if count < UNEVEN_FROM:
        by_arm = min(by_arm, (ramp(dominance(strokes), *DOMINANCE), "the hand moves up and down"))
    if count <= 3:  # a circle, a swipe and a throw also go there and back
        slope = min(arm.forearm_slope for arm in arms)
        by_arm = min(by_arm, (ramp(slope, *FEW_SLOPE), "the forearm is not upright"))
    if count == 2:
        by_arm = min(
            by_arm,
            (ramp(dominance(strokes), *ONCE_DOMINANCE), "the hand moves up and down"),
            (ramp(sum(each.duration for each in strokes), *ONCE_S), "the strokes are too fast"),
        )
    return min(
        max(by_arm, by_palm),
        (ramp(statistics.median(arm.forearm_slope for arm in arms), *FOREARM_SLOPE), "the forearm is not upright"),
        (ramp(statistics.median(arm.wrist.out for arm in arms), *OWN_SIDE), "the arm is across the body"),
    )


def _hands_apart(during: list[_WaveSample]) -> Score:
    apart = min((each.apart for each in during if each.arm.wrist.up < ABOVE_CLAPPING), default=math.inf)
    return ramp(apart, *HANDS_APART), "the hands meet"


def _nothing_else(during: list[_WaveSample]) -> Score:
    """Clapping, throwing and jumping swing the hands too."""
    heights = [each.shoulders_y for each in during]
    return min(
        _hands_apart(during),
        (ramp(min(each.arm.frontal for each in during), *FRONTAL), "they are not facing the camera"),
        (ramp((max(heights) - min(heights)) / during[-1].shoulder_px, *BOUNCE), "the whole body moves up and down"),
    )


class WaveCue(SpanCue):
    event = Wave
    needs = frozenset({"body", "hands"})
    reads_motion = True
    tuning = Hold(on_after_s=0, off_after_s=0.5)
    wordings = (
        "waves, waving, waves a hand, greets, waves hello, waves goodbye, greeting gesture, hand back and forth, "
        "hand from side to side, says hi with a hand, hello with the hand, goodbye with the hand, hand greeting, "
        "swings a hand, flaps a hand, hand wave, gestures hello, farewell"
    )

    def reset(self) -> None:
        self._motions = {side: _Motion() for side in SIDES}

    def update(self, person: Person) -> None:
        t, arms = self.now.t, arms_of(person)
        if self.now.moving:
            self.reset()
        for side, other in (SIDES, SIDES[::-1]):
            amiss = self._amiss(person, side)
            if person.body and not amiss:
                self._motions[side].add(t, person.body, arms[side], arms.get(other), hand_of(person, side))
            score, span = self._motions[side].best(t, self.goes_on(side), self.now.talking)
            self.level(score if span or not amiss else amiss, side, span)

    def _amiss(self, person: Person, side: Side) -> Score | None:
        arm = arms_of(person).get(side)
        if self.now.moving or not arm:
            return CAMERA_MOVES if self.now.moving else unseen(person)
        is_lifted = arm.tip.up > LOWEST_HAND and (arm.elbow is None or arm.tip.up > arm.elbow.up + ABOVE_ELBOW)
        return None if is_lifted else (0.0, "the hand is not lifted")
