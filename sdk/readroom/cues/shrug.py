from readroom.core.baseline import Baseline
from readroom.core.events import Event
from readroom.core.maths import ramp
from readroom.core.state import Joint, Person
from readroom.cues.arms import arms_of
from readroom.cues.cue import Cue
from readroom.vision.body_shape import SHOULDERS, VISIBLE

# Lengths are in shoulder widths.
RAISED, LOWERED = 0.08, 0.04
SHORTEST_S, LONGEST_S = 0.15, 2.0
BASELINE_S = 4.0
RESCALED = 1.1  # a jump in the shoulders' width, which is smoothed, means that the frames have changed their size
EARS = [Joint.LEFT_EAR, Joint.RIGHT_EAR]


class Shrug(Event):
    """Both shoulders rose and fell."""

    type = "shrug"
    is_instant = True


class ShrugCue(Cue):
    """Both shoulders rise in the picture and toward the ears, and come back. From behind, hair hides too much."""

    event = Shrug
    wordings = "shrugs, shrugging, lifts the shoulders"
    needs = frozenset({"body", "face"})

    def reset(self) -> None:
        self._baselines = [Baseline(BASELINE_S) for _ in range(3)]
        self._raised_t: float | None = None
        self._highest = self._shoulder_px = 0.0

    def update(self, person: Person) -> None:
        if body := person.body:
            if not self._shoulder_px / RESCALED < body.shoulder_px < self._shoulder_px * RESCALED:
                self.reset()
            self._shoulder_px = body.shoulder_px
        t, rise = self.now.t, self._rise(person)
        if rise is None:
            self._raised_t = None
        elif self._raised_t is None:
            if rise > RAISED:
                self._raised_t, self._highest = t, rise
        elif rise > LOWERED:
            self._highest = max(self._highest, rise)
        else:
            if SHORTEST_S <= t - self._raised_t <= LONGEST_S:
                self.instant(self._raised_t, ramp(self._highest, 0, 2 * RAISED))
            self._raised_t = None

    def _rise(self, person: Person) -> float | None:
        body = person.body
        if not body or not person.face or self.now.moving or body.visibility[SHOULDERS + EARS].min() < VISIBLE:
            return None
        if any((arm.elbow or arm.wrist).up > -0.3 for arm in arms_of(person).values()):
            return None  # lifting the arms lifts the shoulders too
        left, right = body.points[SHOULDERS, 1].tolist()
        heights = (left, right, (left + right) / 2 - float(body.points[EARS, 1].mean()))
        baselines = [baseline.update(self.now.t, height) for baseline, height in zip(self._baselines, heights)]
        rises = [baseline - height for baseline, height in zip(baselines, heights) if baseline is not None]
        return min(rises) / body.shoulder_px if rises else None
