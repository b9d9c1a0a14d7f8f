"""Finds clapping, from strokes in the distance between the hands."""

import math
import statistics
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from readroom.core.events import Event
from readroom.core.numeric import Ramp
from readroom.core.state import Person
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.measures.arms import arm_not_seen, arms_of
from readroom.measures.score import CAMERA_MOVES, Score
from readroom.measures.strokes import Stroke, StrokeDetector, dominance, smallest

KEPT_SAMPLES = 120
MIN_STROKE_WIDTHS = 0.15
SHORTEST_STROKE_S = 0.1
LONGEST_STROKE_S = 0.6
LONGEST_REST_S = 0.55
IMPACT_SLACK_S = 0.1  # the hands are nearest within this time of a stroke's end
LOWEST_WRIST_WIDTHS = -1.2  # above the shoulders
HIGHEST_WRIST_WIDTHS = 0.5
MIN_FRONTAL = 0.55  # see `Arm.frontal`: from the side, the hands of a walker seem to meet

# What every clap must meet.
IMPACT_GAP_WIDTHS = Ramp(zero=0.75, one=0.35)
UNCROSSED_GAP_WIDTHS = Ramp(zero=-0.7, one=-0.3)
RISE_WIDTHS = Ramp(zero=0.7, one=0.3)
SIDEWAYS_DRIFT_SHARE = Ramp(zero=1.0, one=0.5)  # of a stroke: it is a half when one hand stays still
DOMINANCE = Ramp(zero=0.6, one=1.8)  # of motion toward each other over that of both up and down

# People bring their hands together as they talk, so a single clap must be wide, quick and high, and part again.
SINGLE_STROKE_WIDTHS = Ramp(zero=0.5, one=1.1)
TALKER_EXTRA_STROKE_WIDTHS = 0.6
SINGLE_SPEED_WIDTHS_PER_S = Ramp(zero=2.0, one=5.0)
SINGLE_HEIGHT_WIDTHS = Ramp(zero=-0.9, one=-0.5)
SINGLE_PARTING_WIDTHS = Ramp(zero=0.1, one=0.7)

DOUBLE_STROKE_WIDTHS = Ramp(zero=0.05, one=0.43)
DOUBLE_SPEED_WIDTHS_PER_S = Ramp(zero=0.5, one=3.0)
DOUBLE_INTERVAL_S = Ramp(zero=1.1, one=0.7)
TRIPLE_DURATION_S = Ramp(zero=1.0, one=0.6)


class Clap(Event):
    """The hands strike together."""

    type = "clap"


class _ClapSample(NamedTuple):
    t: float
    gap: float
    across: float
    """The horizontal part of the gap, which is negative when the arms cross."""
    height: float
    sideways: float
    """The horizontal position of the point between the hands."""


class ClapCue(SpanCue):
    """Fires on one large clap, on two smaller ones, or on three quick ones of any size."""

    event = Clap
    needs = frozenset({"body"})
    reads_motion = True
    while_walking = "never"
    tuning = Hold(on_after_s=0, off_after_s=0.5)
    wordings = "claps, clapping, applauds, applause, brings the hands together, palms together, hands together"

    def reset(self) -> None:
        self._detector = StrokeDetector(MIN_STROKE_WIDTHS)
        self._samples: deque[_ClapSample] = deque(maxlen=KEPT_SAMPLES)

    def update(self, person: Person) -> None:
        without_strokes = self._measure(person)
        series = self._detector.series(self.now.t, LONGEST_STROKE_S, LONGEST_REST_S)
        score, strokes = max(self._candidates(series), default=(without_strokes, []))
        self.report(score, span=(strokes[0].start, strokes[-1].end) if strokes else None)

    def _measure(self, person: Person) -> Score:
        """Takes a sample of the hands if it can, and returns the score to report if they make no strokes."""
        if self.now.moving:
            return CAMERA_MOVES
        arms = list(arms_of(person).values())
        if len(arms) < 2:
            return arm_not_seen(person)
        if not all(LOWEST_WRIST_WIDTHS < arm.wrist.up < HIGHEST_WRIST_WIDTHS for arm in arms):
            return 0.0, "the hands are not before the chest"
        left, right = (arm.tip for arm in arms)
        across, height = left.out + right.out, (arms[0].wrist.up + arms[1].wrist.up) / 2
        gap = math.hypot(across, left.up - right.up)
        self._samples.append(_ClapSample(self.now.t, gap, across, height, (left.out - right.out) / 2))
        self._detector.add(self.now.t, gap, height)
        if arms[0].frontal < MIN_FRONTAL:
            self._detector.clear()
            return 0.0, "they are not facing the camera"
        return 0.0, "the hands are not meeting"

    def _candidates(self, series: list[Stroke]) -> Iterator[tuple[Score, list[Stroke]]]:
        """Yields the score and strokes of each way in which one of the last closing strokes could be a clap."""
        for index in range(max(0, len(series) - 3), len(series)):
            if series[index].size >= 0:
                continue
            if index >= 2:
                strokes = series[index - 2 : index + 1]
                yield self._double(strokes), strokes
            if index >= 4:
                strokes = series[index - 4 : index + 1]
                yield self._triple(strokes), strokes
            if index + 1 < len(series):
                strokes = series[index : index + 2]
                yield self._single(strokes), strokes

    def _single(self, strokes: list[Stroke]) -> Score:
        closing, parting = strokes
        size = -closing.size - TALKER_EXTRA_STROKE_WIDTHS * self.now.talking
        return min(
            self._hands_meet(strokes),
            (SINGLE_STROKE_WIDTHS.score(size), "one small clap is not enough"),
            (SINGLE_SPEED_WIDTHS_PER_S.score(closing.speed(SHORTEST_STROKE_S)), "the hands meet too slowly"),
            (SINGLE_HEIGHT_WIDTHS.score(self._impact(closing).height), "the hands are too low"),
            (SINGLE_PARTING_WIDTHS.score(parting.size), "the hands stay together"),
        )

    def _double(self, strokes: list[Stroke]) -> Score:
        first, _, last = strokes
        speed = min(first.speed(SHORTEST_STROKE_S), last.speed(SHORTEST_STROKE_S))
        return min(
            self._hands_meet(strokes),
            (DOUBLE_STROKE_WIDTHS.score(smallest(strokes) / (1 + self.now.talking)), "the claps are too small"),
            (DOUBLE_SPEED_WIDTHS_PER_S.score(speed), "the hands meet too slowly"),
            (DOUBLE_INTERVAL_S.score(last.end - first.end), "the claps are too far apart"),
        )

    def _triple(self, strokes: list[Stroke]) -> Score:
        return min(
            self._hands_meet(strokes),
            (TRIPLE_DURATION_S.score(strokes[-1].end - strokes[0].end), "the claps are too far apart"),
            (1 - self.now.talking, "they are talking"),
        )

    def _hands_meet(self, strokes: list[Stroke]) -> Score:
        """Scores whether the hands strike each other, and don't cross or move together as they do on a bat."""
        during = [each for each in self._samples if strokes[0].end <= each.t <= strokes[-1].end] or [self._samples[-1]]
        heights, sideways = [each.height for each in during], [each.sideways for each in during]
        gap = statistics.mean(self._impact(each).gap for each in strokes if each.size < 0)
        drift = (max(sideways) - min(sideways)) / abs(strokes[0].size)
        return min(
            (IMPACT_GAP_WIDTHS.score(gap), "the hands don't touch"),
            (UNCROSSED_GAP_WIDTHS.score(min(each.across for each in during)), "the arms cross"),
            (RISE_WIDTHS.score(max(heights) - min(heights)), "the hands move up and down"),
            (DOMINANCE.score(dominance(strokes)), "the hands move up and down"),
            (SIDEWAYS_DRIFT_SHARE.score(drift), "both hands go the same way"),
        )

    def _impact(self, closing: Stroke) -> _ClapSample:
        """Returns the sample around the end of a closing stroke in which the hands were nearest."""
        return min(self._samples, key=lambda each: (abs(each.t - closing.end) > IMPACT_SLACK_S, each.gap))
