"""Finds waves: strokes from side to side, of the forearm or of the hand alone."""

import math
import statistics
from collections import deque
from itertools import takewhile
from typing import NamedTuple

from readroom._core import Means
from readroom.core.events import OneHanded
from readroom.core.numeric import Ramp
from readroom.core.state import SIDES, Body, Hand, Person, Side
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.measures.arms import Arm, arm_not_seen, arms_of, between_shoulders
from readroom.measures.fingers import INDEX, MIDDLE, RING, TO_TIP, extended, facing, hand_of, uprightness
from readroom.measures.score import CAMERA_MOVES, Score
from readroom.measures.strokes import Stroke, StrokeDetector, dominance, evenness, latest_strokes


class WaveThresholds(NamedTuple):
    """Holds how large the strokes must be, and how high the wrist above the shoulders, in shoulder widths."""

    size: Ramp
    height: Ramp

    def score(self, size: float, height: float) -> Score:
        """Returns the weaker of the two scores."""
        return min(
            (self.size.score(size), "the strokes are too small"),
            (self.height.score(height), "the hand is too low"),
        )


# By the number of strokes: the fewer, the plainer they must be. An open palm that faces the camera lowers the bar.
WITH_PALM = {
    2: WaveThresholds(size=Ramp(zero=0.06, one=0.3), height=Ramp(zero=-0.6, one=-0.1)),
    3: WaveThresholds(size=Ramp(zero=0.04, one=0.26), height=Ramp(zero=-0.7, one=-0.2)),
}
WITHOUT_PALM = {
    2: WaveThresholds(size=Ramp(zero=0.15, one=0.65), height=Ramp(zero=-0.25, one=0.25)),
    3: WaveThresholds(size=Ramp(zero=0.15, one=0.65), height=Ramp(zero=-0.55, one=-0.05)),
    4: WaveThresholds(size=Ramp(zero=0.05, one=0.35), height=Ramp(zero=-0.6, one=-0.1)),
    6: WaveThresholds(size=Ramp(zero=0.1, one=0.5), height=Ramp(zero=-0.6, one=-0.1)),
}
TALKER_EXTRA_HEIGHT_WIDTHS = 0.4  # talkers swing their hands all the time
NO_PALM_EXTRA_HEIGHT_WIDTHS = 0.3  # for a hand whose fingers are seen, and show no open palm

# Which hands are followed at all.
LOWEST_HAND_WIDTHS = -0.7
MIN_ABOVE_ELBOW_WIDTHS = 0.05
KEPT_SAMPLES_S = 6.0

# The rhythm.
MIN_STROKE_WIDTHS = 0.1
SHORTEST_STROKE_S = 0.05
LONGEST_STROKE_S = 0.9
LONGEST_REST_S = 0.6
MANY_STROKES = 6  # so many are a wave even where blur makes the joints jump
STROKE_DURATION_S = Ramp(zero=0.9, one=0.5)
SPEED_WIDTHS_PER_S = Ramp(zero=16.0, one=8.0)
DOMINANCE = Ramp(zero=0.5, one=1.4)  # of motion sideways over motion up and down; loose, as a wide wave is an arc

# How the arm and the hand are held.
FOREARM_SLOPE_SINE = Ramp(zero=0.3, one=0.7)
WRIST_OUTWARD_WIDTHS = Ramp(zero=-0.6, one=0.0)
PALM_UPRIGHT_COSINE = Ramp(zero=0.3, one=0.8)
PALM_FACING_COSINE = Ramp(zero=0.0, one=0.6)

# What is asked as well where no palm is shown. A circle, a swipe and a throw also go there and back.
FROM_NOSE_WIDTHS = Ramp(zero=0.35, one=0.75)
CLOSED_HAND_SCORE = 0.6
NO_PALM_DOMINANCE = Ramp(zero=0.7, one=2.1)
FEW_STROKES = 3
FEW_STROKES_SLOPE_SINE = Ramp(zero=0.35, one=0.75)
TWO_STROKES_CLOSED_HAND_SCORE = 0.3
TWO_STROKES_DOMINANCE = Ramp(zero=1.3, one=3.3)
TWO_STROKES_DURATION_S = Ramp(zero=0.12, one=0.32)

# Clapping, throwing and jumping swing the hands too.
HANDS_APART_WIDTHS = Ramp(zero=0.3, one=0.7)
HIGHEST_CLAP_WIDTHS = 0.3
AFTER_CLAP_S = 0.5
FRONTAL_SHOULDERS = Ramp(zero=0.45, one=0.85)
SHOULDER_BOUNCE_WIDTHS = Ramp(zero=0.5, one=0.2)

_FINGERTIPS = Means([INDEX + TO_TIP, MIDDLE + TO_TIP, RING + TO_TIP])


class Wave(OneHanded):
    """A lifted hand swings from side to side."""

    type = "wave"


class _HandShape(NamedTuple):
    """Holds two scores of a hand's shape, each from 0 to 1."""

    opened: float
    palm: float
    """How far it is an open, upright palm that faces the camera."""


class _WaveSample(NamedTuple):
    t: float
    arm: Arm
    apart: float
    """How far the hand is from meeting the other one before the middle of the chest."""
    shoulders_y: float
    """The shoulders' height in the picture, in pixels."""
    shoulder_px: float
    shape: _HandShape | None
    """None if the hand's points are not known."""


class _HandMotion:
    """Holds the last seconds of one lifted hand, and finds strokes in its forearm and in its fingertips."""

    def __init__(self) -> None:
        self._forearm = StrokeDetector(MIN_STROKE_WIDTHS)
        self._fingers = StrokeDetector(MIN_STROKE_WIDTHS)
        self._samples: deque[_WaveSample] = deque()

    def add(self, t: float, body: Body, arm: Arm, other: Arm | None, hand: Hand | None) -> None:
        """Takes one frame's measurements of the arm, of the other arm and of the hand."""
        centre, apart = between_shoulders(body), math.inf
        if body.t == t:
            self._forearm.add(t, arm.tip.out, arm.tip.up)
        if hand and hand.t == t:
            x, y, _ = ((tip - middle) / body.shoulder_px for tip, middle in zip(*_FINGERTIPS(hand.points), centre))
            self._fingers.add(t, x, y)
        if other:
            apart = math.hypot(arm.tip.out + other.tip.out, arm.tip.up - other.tip.up, arm.tip.out - other.tip.out)
        shape = _hand_shape(hand, arm) if hand else None
        self._samples.append(_WaveSample(t, arm, apart, centre[1], body.shoulder_px, shape))
        while t - self._samples[0].t > KEPT_SAMPLES_S:
            self._samples.popleft()

    def best(self, t: float, sustaining: Score | None, talking: float) -> tuple[Score, tuple[float, float] | None]:
        """Returns the best wave score, and the start and end times of its strokes.

        `sustaining` is given while a wave is open. Any two strokes then score that much.
        """
        candidates: list[tuple[Score, tuple[float, float]]] = []
        stroke_counts = WITH_PALM.keys() if sustaining else WITHOUT_PALM.keys()
        for detector in (self._forearm, self._fingers):
            series = detector.series(t, LONGEST_STROKE_S, LONGEST_REST_S)
            for strokes in latest_strokes(series, t, stroke_counts):
                candidates.append((self._score(strokes, talking), (strokes[0].start, strokes[-1].end)))
            if sustaining and len(series) > 1:
                score = min(sustaining, _is_no_other_action(self._since(series[-2].start)))
                candidates.append((score, (series[0].start, series[-1].end)))
        return max(candidates, default=((0.0, "the hand is not swinging"), None))

    def _since(self, t: float) -> list[_WaveSample]:
        return list(takewhile(lambda each: each.t >= t, reversed(self._samples)))[::-1] or [self._samples[-1]]

    def _score(self, strokes: list[Stroke], talking: float) -> Score:
        rhythm = _rhythm(strokes)
        if rhythm[0] <= 0:
            return rhythm  # the rest costs more, and can't raise it
        during = self._since(strokes[0].start)
        return min(
            rhythm,
            _is_held_to_be_seen(strokes, during, talking),
            _is_no_other_action(during),
            _hands_apart(self._since(strokes[0].start - AFTER_CLAP_S)),
        )


def _hand_shape(hand: Hand, arm: Arm) -> _HandShape:
    opened = statistics.median(extended(hand, finger) for finger in (INDEX, MIDDLE, RING))
    upright = PALM_UPRIGHT_COSINE.score(uprightness(hand))
    return _HandShape(opened, min(opened, upright, PALM_FACING_COSINE.score(facing(hand, arm.rightward))))


def _rhythm(strokes: list[Stroke]) -> Score:
    """Scores whether the strokes go sideways, evenly and at the pace of a wave."""
    sideways = DOMINANCE.score(dominance(strokes)), "the hand moves up and down"
    if len(strokes) >= MANY_STROKES:
        return sideways
    return min(
        sideways,
        (evenness(strokes), "the strokes are uneven"),
        (STROKE_DURATION_S.score(max(each.duration for each in strokes)), "the strokes are too slow"),
        (SPEED_WIDTHS_PER_S.score(strokes[-1].speed(SHORTEST_STROKE_S)), "the strokes are too fast"),
    )


def _is_held_to_be_seen(strokes: list[Stroke], during: list[_WaveSample], talking: float) -> Score:
    """Scores whether the hand is held as for others to see, and its strokes are large enough for that."""
    count, arms = len(strokes), [each.arm for each in during]
    sizes = [abs(each.size) for each in strokes]
    size = statistics.median(sizes) if count >= MANY_STROKES else min(sizes)
    height = statistics.median(arm.wrist.up for arm in arms) - TALKER_EXTRA_HEIGHT_WIDTHS * talking
    shapes = [each.shape for each in during if each.shape]
    if 2 * len(shapes) > len(during):
        shape, no_palm_height = _HandShape(*map(statistics.median, zip(*shapes))), height - NO_PALM_EXTRA_HEIGHT_WIDTHS
    else:
        shape, no_palm_height = _HandShape(opened=1.0, palm=0.0), height
    thresholds = WITH_PALM[min(count, max(WITH_PALM))]
    by_palm = min(thresholds.score(size, height), (shape.palm, "the palm does not face the camera"))
    by_arm = min(WITHOUT_PALM[count].score(size, no_palm_height), _waves_without_palm(strokes, arms, shape.opened))
    return min(
        max(by_arm, by_palm),
        (FOREARM_SLOPE_SINE.score(statistics.median(arm.forearm_slope for arm in arms)), "the forearm is not upright"),
        (WRIST_OUTWARD_WIDTHS.score(statistics.median(arm.wrist.out for arm in arms)), "the arm is across the body"),
    )


def _waves_without_palm(strokes: list[Stroke], arms: list[Arm], opened: float) -> Score:
    """Scores the further conditions on a hand that shows no palm. There are more of them for fewer strokes."""
    count = len(strokes)
    scores = [
        (opened + (TWO_STROKES_CLOSED_HAND_SCORE if count == 2 else CLOSED_HAND_SCORE), "the hand is closed"),
        (FROM_NOSE_WIDTHS.score(max(arm.tip_to_nose for arm in arms)), "the hand is at the head"),
    ]
    if count < MANY_STROKES:
        scores.append((NO_PALM_DOMINANCE.score(dominance(strokes)), "the hand moves up and down"))
    if count <= FEW_STROKES:
        slope = min(arm.forearm_slope for arm in arms)
        scores.append((FEW_STROKES_SLOPE_SINE.score(slope), "the forearm is not upright"))
    if count == 2:
        duration_s = sum(each.duration for each in strokes)
        scores.append((TWO_STROKES_DOMINANCE.score(dominance(strokes)), "the hand moves up and down"))
        scores.append((TWO_STROKES_DURATION_S.score(duration_s), "the strokes are too fast"))
    return min(scores)


def _hands_apart(during: list[_WaveSample]) -> Score:
    apart = min((each.apart for each in during if each.arm.wrist.up < HIGHEST_CLAP_WIDTHS), default=math.inf)
    return HANDS_APART_WIDTHS.score(apart), "the hands meet"


def _is_no_other_action(during: list[_WaveSample]) -> Score:
    """Scores whether the person is not clapping, throwing or jumping."""
    heights = [each.shoulders_y for each in during]
    bounce = (max(heights) - min(heights)) / during[-1].shoulder_px
    return min(
        _hands_apart(during),
        (FRONTAL_SHOULDERS.score(min(each.arm.frontal for each in during)), "they are not facing the camera"),
        (SHOULDER_BOUNCE_WIDTHS.score(bounce), "the whole body moves up and down"),
    )


class WaveCue(SpanCue):
    """Fires on two or more sideways strokes of a lifted hand."""

    event = Wave
    needs = frozenset({"body", "hands"})
    reads_motion = True
    while_walking = "if facing"
    tuning = Hold(on_after_s=0, off_after_s=0.5)
    wordings = (
        "waves, waving, waves a hand, greets, waves hello, waves goodbye, greeting gesture, hand back and forth, "
        "hand from side to side, says hi with a hand, hello with the hand, goodbye with the hand, hand greeting, "
        "swings a hand, flaps a hand, hand wave, gestures hello, farewell"
    )

    def reset(self) -> None:
        self._motions = {side: _HandMotion() for side in SIDES}

    def update(self, person: Person) -> None:
        t, arms = self.now.t, arms_of(person)
        if self.now.moving:
            self.reset()
        for side, other in (SIDES, SIDES[::-1]):
            blocked = self._blocking_reason(person, side)
            if person.body and not blocked:
                self._motions[side].add(t, person.body, arms[side], arms.get(other), hand_of(person, side))
            score, span = self._motions[side].best(t, self.sustaining_score(side), self.now.talking)
            self.report(blocked if blocked and not span else score, side, span)

    def _blocking_reason(self, person: Person, side: Side) -> Score | None:
        """Returns a score of 0 with its reason if the hand can't be waving in this frame, else None."""
        if self.now.moving:
            return CAMERA_MOVES
        if not (arm := arms_of(person).get(side)):
            return arm_not_seen(person)
        is_above_elbow = arm.elbow is None or arm.tip.up > arm.elbow.up + MIN_ABOVE_ELBOW_WIDTHS
        return None if arm.tip.up > LOWEST_HAND_WIDTHS and is_above_elbow else (0.0, "the hand is not lifted")
