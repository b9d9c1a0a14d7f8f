import math
from collections import deque

from readroom.core.events import Event
from readroom.core.hysteresis import Hysteresis
from readroom.core.maths import ramp
from readroom.core.state import Person
from readroom.cues.arms import arms_of
from readroom.cues.cue import Cue
from readroom.cues.strokes import StrokeDetector, is_mostly_along

# Lengths are in shoulder widths.
MIN_STROKE = 0.17
TOUCHING = (-0.5, 0.6)  # between the wrists; less is arms that cross
LOWEST_WRIST, MAX_HEIGHT_APART, MAX_RISE = -1.1, 0.35, 0.4
DOMINANCE = 2.2  # of motion toward each other over motion up and down
LONGEST_STROKE_S, LONGEST_REST_S = 0.5, 0.35


class Clap(Event):
    """The hands meet again and again."""

    type = "clap"


class ClapCue(Cue):
    event = Clap
    wordings = "claps, clapping, applauds, applause, brings the hands together, palms together, hands together"
    needs = frozenset({"body"})
    hysteresis = Hysteresis(on_after_s=0, off_after_s=0.4)

    def reset(self) -> None:
        self._strokes = StrokeDetector(MIN_STROKE)
        self._gaps: deque[tuple[float, float, float]] = deque(maxlen=90)

    def update(self, person: Person) -> None:
        t, wrists = self.now.t, [arm.wrist for arm in arms_of(person).values()]
        if len(wrists) == 2 and not self.now.moving and min(wrist.up for wrist in wrists) > LOWEST_WRIST:
            left, right = wrists
            self._strokes.add(t, left.out + right.out, left.up - right.up)
            level = abs(left.up - right.up) < MAX_HEIGHT_APART
            self._gaps.append((t, left.out + right.out if level else math.inf, (left.up + right.up) / 2))
        strokes = self._strokes.run(t, LONGEST_STROKE_S, LONGEST_REST_S)[-4:]
        meetings = [
            stroke for stroke in strokes if stroke.size < 0 and TOUCHING[0] < self._gap_at(stroke.end) < TOUCHING[1]
        ]
        clapping = [stroke for stroke in strokes if len(meetings) == 2 and meetings[0].start <= stroke.start]
        if clapping and is_mostly_along(clapping, DOMINANCE) and self._stays_in_place(meetings[0].end):
            self.level(
                ramp(-meetings[-1].size, -2 * MIN_STROKE, 3 * MIN_STROKE), span=(meetings[0].start, meetings[-1].end)
            )
        else:
            self.level(0)

    def _stays_in_place(self, since_t: float) -> bool:
        """Hands that cross, or rise and fall together as on a bat, are doing something else."""
        gaps, heights = zip(*((gap, height) for when, gap, height in self._gaps if when >= since_t))
        return min(gaps) > TOUCHING[0] and max(heights) - min(heights) < MAX_RISE

    def _gap_at(self, t: float) -> float:
        return next((gap for when, gap, _ in self._gaps if when >= t), math.inf)
