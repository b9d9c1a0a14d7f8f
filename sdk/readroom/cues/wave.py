from readroom.core.events import OneHanded
from readroom.core.hysteresis import Hysteresis
from readroom.core.maths import ramp
from readroom.core.state import SIDES, Person
from readroom.cues.arms import Arm, arms_of
from readroom.cues.cue import Cue
from readroom.cues.strokes import Stroke, StrokeDetector, is_rhythm

# Lengths are in shoulder widths.
MIN_STROKE, WIDE_STROKE = 0.15, 0.4
LOWEST_WRIST, ABOVE_ELBOW, CLEAR_OF_CHEST = -0.25, 0.2, 0.2
LONGEST_STROKE_S = 0.42
WIDE_STROKES, SMALL_STROKES = 4, 5  # how many make a wave
DOMINANCE = 1.5  # of sideways motion over motion up and down


class Wave(OneHanded):
    """A lifted hand swings from side to side."""

    type = "wave"


def _is_lifted(arm: Arm) -> bool:
    upright = arm.elbow is None or arm.wrist.up > arm.elbow.up + ABOVE_ELBOW
    return upright and arm.wrist.up > LOWEST_WRIST and (arm.wrist.out > CLEAR_OF_CHEST or arm.wrist.up > 0.2)


class WaveCue(Cue):
    event = Wave
    wordings = (
        "waves, waving, waves a hand, greets, waves hello, waves goodbye, greeting gesture, hand back and forth, hand"
        " from side to side, says hi with a hand, hello with the hand, goodbye with the hand, hand greeting, swings a"
        " hand, flaps a hand, hand wave, gestures hello, farewell"
    )
    needs = frozenset({"body"})
    hysteresis = Hysteresis(on_after_s=0, off_after_s=0.4)

    def reset(self) -> None:
        self._strokes = {side: StrokeDetector(MIN_STROKE) for side in SIDES}

    def update(self, person: Person) -> None:
        arms = arms_of(person)
        for side, detector in self._strokes.items():
            if self.now.moving or (side in arms and not _is_lifted(arms[side]) and not self.is_on(side)):
                detector.clear()
            elif side in arms and _is_lifted(arms[side]):
                detector.add(self.now.t, arms[side].tip.out, arms[side].tip.up)
            if found := detector.rhythm(self.now.t, LONGEST_STROKE_S, _find):
                smallest = min(abs(stroke.size) for stroke in found)
                self.level(0.5 + ramp(smallest, 0, 2 * WIDE_STROKE) / 2, side, (found[0].start, found[-1].end))
            else:
                self.level(0, side)


def _find(strokes: list[Stroke]) -> list[Stroke]:
    wide = all(abs(stroke.size) >= WIDE_STROKE for stroke in strokes[-WIDE_STROKES:])
    count = WIDE_STROKES if wide else SMALL_STROKES
    return strokes[-count:] if len(strokes) >= count and is_rhythm(strokes[-count:], DOMINANCE) else []
