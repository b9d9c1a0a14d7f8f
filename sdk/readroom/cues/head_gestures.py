"""Nods and shakes. They come from the head's angles and not its place, so a camera that pans makes none."""

from typing import ClassVar

from readroom.core.events import Event
from readroom.core.hysteresis import Hysteresis
from readroom.core.maths import ramp
from readroom.core.state import Person
from readroom.cues.cue import Cue
from readroom.cues.strokes import Stroke, StrokeDetector, is_mostly_along, is_rhythm

MIN_STROKE_DEG, CLEAR_STROKE_DEG = 2.8, 8.0
STEADY_FACE_PX = 36  # the angles of a smaller face are noisier, so its strokes must be larger
LONGEST_STROKE_S = 0.9  # down to 0.5 Hz
DOMINANCE = 1.6  # over the other axis
SINGLE_NOD_S, SINGLE_NOD_DOMINANCE = 0.9, 2.0


class Nod(Event):
    """The head goes up and down."""

    type = "nod"


class HeadShake(Event):
    """The head goes from side to side."""

    type = "head_shake"


def _is_clear(strokes: list[Stroke]) -> bool:
    return all(abs(stroke.size) >= CLEAR_STROKE_DEG for stroke in strokes)


class _HeadGesture(Cue):
    needs = frozenset({"face"})
    hysteresis = Hysteresis(on_after_s=0, off_after_s=0.45)
    axes: ClassVar[tuple[str, str]]

    def reset(self) -> None:
        self._strokes = StrokeDetector(MIN_STROKE_DEG)
        self._carried: list[float] = []

    def update(self, person: Person) -> None:
        if self.now.moving:
            self._strokes.clear()
        elif person.face and person.face.is_carried:  # its steps would look like sharp strokes
            self._carried.append(self.now.t)
        elif person.head and person.face:
            trust = min(1.0, person.face.width_px / STEADY_FACE_PX)
            along, across = (trust * getattr(person.head, axis) for axis in self.axes)
            self._strokes.add(self.now.t, along, across, skipped=self._carried)
            self._carried = []
        if found := self._strokes.rhythm(self.now.t, LONGEST_STROKE_S, self.find):
            size = min(abs(stroke.size) for stroke in found)
            self.level(0.5 + ramp(size, 0, 2 * CLEAR_STROKE_DEG) / 2, span=(found[0].start, found[-1].end))
        else:
            self.level(0)

    def find(self, strokes: list[Stroke]) -> list[Stroke]:
        """Three clear strokes, or four small ones. A look to the side and back is two."""
        count = 3 if _is_clear(strokes[-3:]) else 4
        return strokes[-count:] if len(strokes) >= count and is_rhythm(strokes[-count:], DOMINANCE) else []


class NodCue(_HeadGesture):
    event = Nod
    wordings = (
        "nods, nodding, nods the head, head up and down, bobs the head, signals yes, agrees, dips the head, gestures "
        "agreement, head vertically, vertical head movement, indicates yes, yes with the head, yes gesture, "
        "affirmative, agreement, approval, chin up and down, head dips, head bob, assent, says yes with the head, "
        "head tilts forward and back"
    )
    axes = ("pitch", "yaw")

    def find(self, strokes: list[Stroke]) -> list[Stroke]:
        last = strokes[-2:]
        single = len(last) == 2 and last[0].size < 0 and last[1].end - last[0].start <= SINGLE_NOD_S
        single = single and all(is_mostly_along([stroke], SINGLE_NOD_DOMINANCE) for stroke in last)
        return super().find(strokes) or (last if single and _is_clear(last) and is_rhythm(last, DOMINANCE) else [])


class HeadShakeCue(_HeadGesture):
    event = HeadShake
    wordings = (
        "shakes the head, head shake, shaking their head, head from side to side, head left and right, signals no, "
        "disagrees, gestures disagreement, head back and forth, shook his head, refusal, head horizontally, "
        "horizontal head movement, indicates no, no with the head, no gesture, negative head gesture, disagreement, "
        "denial, headshake, head swivel, says no with the head, head turning repeatedly, head left to right, wags the"
        " head"
    )
    axes = ("yaw", "pitch")
