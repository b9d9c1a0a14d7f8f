"""Clapping, from the distance between the hands."""

import math
import statistics
from collections import deque
from typing import NamedTuple

from readroom.core.events import Event
from readroom.core.numeric import ramp
from readroom.core.state import Person
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.measures.arms import arms_of, unseen
from readroom.measures.score import CAMERA_MOVES, Score
from readroom.measures.strokes import Stroke, StrokeDetector, dominance

# Lengths are in shoulder widths. Each pair is where the score is 0 and where it is 1.
MIN_STROKE = 0.15
TOUCHING, CROSSED = (0.75, 0.35), (-0.7, -0.3)  # between the hands
LOWEST_WRIST, HIGHEST_WRIST, RISE = -1.2, 0.5, (0.7, 0.3)
TOGETHER = (1.0, 0.5)  # sideways motion of both, over a stroke: it is a half when one hand stays still
FRONTAL = 0.55  # from the side, the hands of a walker seem to meet
DOMINANCE = (0.6, 1.8)  # of motion toward each other over that of both up and down
LONGEST_STROKE_S, LONGEST_REST_S = 0.6, 0.55
# People bring their hands together as they talk, so a single clap must be wide, quick and high, and part again.
SINGLE_SIZE, SINGLE_SPEED, SINGLE_HEIGHT, SINGLE_PARTING = (0.5, 1.1), (2.0, 5.0), (-0.9, -0.5), (0.1, 0.7)
WHILE_TALKING = 0.6  # added to that size
REPEATED_SIZE, REPEATED_SPEED, REPEATED_EVERY_S = (0.05, 0.43), (0.5, 3.0), (1.1, 0.7)
APPLAUSE_S = (1.0, 0.6)


class Clap(Event):
    """The hands strike together."""

    type = "clap"


class _ClapSample(NamedTuple):
    t: float
    gap: float
    across: float
    """Negative when the arms cross."""
    height: float
    sideways: float
    """Of the point between the hands."""


class ClapCue(SpanCue):
    event = Clap
    needs = frozenset({"body"})
    reads_motion = True
    tuning = Hold(on_after_s=0, off_after_s=0.5)
    wordings = "claps, clapping, applauds, applause, brings the hands together, palms together, hands together"

    def reset(self) -> None:
        self._strokes = StrokeDetector(MIN_STROKE)
        self._samples: deque[_ClapSample] = deque(maxlen=120)

    def update(self, person: Person) -> None:
        t, arms = self.now.t, list(arms_of(person).values())
        amiss: Score = (0.0, "the hands are not meeting")
        if self.now.moving or len(arms) < 2:
            amiss = CAMERA_MOVES if self.now.moving else unseen(person)
        elif all(LOWEST_WRIST < arm.wrist.up < HIGHEST_WRIST for arm in arms):
            left, right = (arm.tip for arm in arms)
            across, height = left.out + right.out, (arms[0].wrist.up + arms[1].wrist.up) / 2
            self._samples.append(
                _ClapSample(t, math.hypot(across, left.up - right.up), across, height, (left.out - right.out) / 2)
            )
            self._strokes.add(t, self._samples[-1].gap, height)
            if arms[0].frontal < FRONTAL:
                amiss = (0.0, "they are not facing the camera")
                self._strokes.clear()
        else:
            amiss = (0.0, "the hands are not before the chest")
        strokes = self._strokes.run(t, LONGEST_STROKE_S, LONGEST_REST_S)
        found: list[tuple[Score, list[Stroke]]] = []
        for index in range(max(0, len(strokes) - 3), len(strokes)):
            if strokes[index].size < 0 and index >= 2:
                found.append((self._repeated(some := strokes[index - 2 : index + 1]), some))
            if strokes[index].size < 0 and index >= 4:
                found.append((self._applause(some := strokes[index - 4 : index + 1]), some))
            if strokes[index].size < 0 and index + 1 < len(strokes):
                found.append((self._single(some := strokes[index : index + 2]), some))
        score, best = max(found, default=(amiss, []))
        self.level(score, span=(best[0].start, best[-1].end) if best else None)

    def _single(self, strokes: list[Stroke]) -> Score:
        closing, parting = strokes
        return min(
            self._meets(strokes),
            (ramp(-closing.size - WHILE_TALKING * self.now.talking, *SINGLE_SIZE), "one small clap is not enough"),
            (ramp(_speed(closing), *SINGLE_SPEED), "the hands meet too slowly"),
            (ramp(self._at(closing.end).height, *SINGLE_HEIGHT), "the hands are too low"),
            (ramp(parting.size, *SINGLE_PARTING), "the hands stay together"),
        )

    def _repeated(self, strokes: list[Stroke]) -> Score:
        first, _, last = strokes
        return min(
            self._meets(strokes),
            (
                ramp(min(abs(each.size) for each in strokes) / (1 + self.now.talking), *REPEATED_SIZE),
                "the claps are too small",
            ),
            (ramp(min(_speed(first), _speed(last)), *REPEATED_SPEED), "the hands meet too slowly"),
            (ramp(last.end - first.end, *REPEATED_EVERY_S), "the claps are too far apart"),
        )

    def _applause(self, strokes: list[Stroke]) -> Score:
        """Three claps, which may be small if they are quick."""
        return min(
            self._meets(strokes),
            (ramp(strokes[-1].end - strokes[0].end, *APPLAUSE_S), "the claps are too far apart"),
            (1 - self.now.talking, "they are talking"),
        )

    def _meets(self, strokes: list[Stroke]) -> Score:
        """Hands that cross, or rise and fall together as on a bat, are doing something else."""
        during = [each for each in self._samples if strokes[0].end <= each.t <= strokes[-1].end] or [self._samples[-1]]
        heights, sideways = [each.height for each in during], [each.sideways for each in during]
        gap = statistics.mean(self._at(each.end).gap for each in strokes if each.size < 0)
        return min(
            (ramp(gap, *TOUCHING), "the hands don't touch"),
            (ramp(min(each.across for each in during), *CROSSED), "the arms cross"),
            (ramp(max(heights) - min(heights), *RISE), "the hands move up and down"),
            (ramp(dominance(strokes), *DOMINANCE), "the hands move up and down"),
            (ramp((max(sideways) - min(sideways)) / abs(strokes[0].size), *TOGETHER), "both hands go the same way"),
        )

    def _at(self, t: float) -> _ClapSample:
        """The closest that the hands came, around then."""
        return min(self._samples, key=lambda each: (abs(each.t - t) > 0.1, each.gap))


def _speed(stroke: Stroke) -> float:
    return abs(stroke.size) / max(stroke.duration, 0.1)
