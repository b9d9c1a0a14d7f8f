import math

from readroom.core.baseline import Baseline
from readroom.core.events import Event
from readroom.core.numeric import ramp
from readroom.core.state import Person
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.measures.arms import shows_shoulders
from readroom.measures.score import CAMERA_MOVES, NO_BODY
from readroom.vision.body_shape import HIPS, SHOULDERS, VISIBLE

BASELINE_S = 30.0
# Each pair is the change from their baseline at which the score is 0 and at which it is 1.
TILT_DEG = (5.0, 35.0)
NEARER = (0.04, 0.24)  # as a share of the distance
HEAD_AHEAD = (0.0, 0.12)  # growth of the head against the shoulders, which walking nearer does not give


class LeanIn(Event):
    """The upper body has tilted toward the camera."""

    type = "lean_in"


class LeanInCue(SpanCue):
    """By the torso's tilt when the hips are in view; else by the head coming nearer than the shoulders do."""

    event = LeanIn
    wordings = "leans in, leans forward, leaning closer"
    needs = frozenset({"body", "face"})
    tuning = Hold(on_after_s=0.4, off_after_s=0.4)

    def reset(self) -> None:
        self._tilt, self._distance, self._proportion = (Baseline(BASELINE_S) for _ in range(3))

    def update(self, person: Person) -> None:
        if self.now.moving:
            self.reset()
        self.level(
            CAMERA_MOVES
            if self.now.moving
            else (self._score(person), "no nearer than their baseline")
            if person.body
            else NO_BODY
        )

    def _score(self, person: Person) -> float:
        t, body = self.now.t, person.body
        if not body or not shows_shoulders(body):
            return 0
        shoulders = body.points[SHOULDERS]
        if body.visibility[HIPS].min() >= VISIBLE:
            _, down, away = (shoulders - body.points[HIPS]).sum(axis=0).tolist()
            tilt = math.degrees(math.atan2(-away, -down))
            baseline = self._tilt.update(t, tilt)
            return 0 if baseline is None else ramp(tilt - baseline, *TILT_DEG)
        if not person.face or not person.distance_m:
            return 0
        proportion = person.face.width_px / max(math.dist(*shoulders.tolist()), 1e-6)
        baseline_m, baseline = self._distance.update(t, person.distance_m), self._proportion.update(t, proportion)
        if baseline_m is None or baseline is None:
            return 0
        return min(ramp(1 - person.distance_m / baseline_m, *NEARER), ramp(proportion / baseline - 1, *HEAD_AHEAD))
