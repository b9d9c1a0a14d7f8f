"""Brows sit at a different height on every face, so these compare with the person's own."""

from typing import ClassVar

from readroom.core.baseline import Baseline
from readroom.core.events import Event
from readroom.core.hysteresis import Hysteresis
from readroom.core.maths import ramp
from readroom.core.state import Person
from readroom.cues.cue import Cue
from readroom.vision.face_shape import BROWS, INNER_BROWS

BASELINE_S = 30.0
MAX_YAW_DEG = 35
MAX_PITCH_CHANGE_DEG = 15  # from their baseline pitch; further, perspective moves the brows


class BrowRaise(Event):
    """The brows are higher than this person's baseline."""

    type = "brow_raise"


class Frown(Event):
    """The brows are lower than this person's baseline."""

    type = "frown"


class _Brows(Cue):
    needs = frozenset({"face"})
    points: ClassVar[list[int]]
    full_change: ClassVar[float]
    """In height, as a share of the distance between the outer eye corners. Half of it starts the event."""
    movement: ClassVar[str]
    """What a still is judged on, as it has no baseline."""

    def reset(self) -> None:
        self._height, self._pitch = Baseline(BASELINE_S), Baseline(BASELINE_S)

    def update(self, person: Person) -> None:
        face, head = person.face, person.head
        if not face or not head or abs(head.yaw) > MAX_YAW_DEG:
            return self.level(0)
        if self.now.still:
            return self.level(ramp(face.movements[self.movement], 0.3, 0.9))
        height = -float(face.shape[self.points, 1].sum()) / len(self.points)
        baseline, pitch = self._height.update(self.now.t, height), self._pitch.update(self.now.t, head.pitch)
        known = baseline is not None and pitch is not None and abs(head.pitch - pitch) < MAX_PITCH_CHANGE_DEG
        self.level(ramp(height - baseline, 0, self.full_change) if known and baseline is not None else 0)


class BrowRaiseCue(_Brows):
    event = BrowRaise
    wordings = "raises the eyebrows, lifts the brows, eyebrows go up"
    points, full_change, movement = BROWS, 0.06, "brow_raise"


class FrownCue(_Brows):
    event = Frown
    wordings = "frowns, frowning, furrows the brow, scowls, lowers the eyebrows"
    hysteresis = Hysteresis(on_after_s=0.45, off_after_s=0.3)  # a blink pulls the brows down too
    points, full_change, movement = INNER_BROWS, -0.055, "brow_lower"
