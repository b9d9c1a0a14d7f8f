from dataclasses import dataclass

from readroom.core.baseline import Baseline
from readroom.core.events import Event
from readroom.core.numeric import ramp
from readroom.core.state import Joint, Person
from readroom.core.tuning import Seconds, Tuning
from readroom.cues.cue import Cue
from readroom.measures.arms import arms_of
from readroom.vision.body_shape import SHOULDERS, VISIBLE

# Lengths are in shoulder widths.
RISE = (0.0, 0.16)  # where the score is 0 and where it is 1
BASELINE_S = 4.0
RESCALED = 1.1  # a jump in the shoulders' width, which is smoothed, means that the frames have changed their size
EARS = [Joint.LEFT_EAR, Joint.RIGHT_EAR]


class Shrug(Event):
    """Both shoulders rose and fell."""

    type = "shrug"
    is_instant = True


@dataclass(frozen=True, kw_only=True)
class ShrugTuning(Tuning):
    shortest_s: Seconds = 0.15
    longest_s: Seconds = 2.0


class ShrugCue(Cue[ShrugTuning]):
    """Both shoulders rise in the picture and toward the ears, and come back. From behind, hair hides too much."""

    event = Shrug
    wordings = "shrugs, shrugging, lifts the shoulders"
    needs = frozenset({"body", "face"})
    tuning = ShrugTuning()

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
            self.show((0.0, "needs the face, the ears and lowered arms, from a still camera"))
            self._raised_t = None
            return
        score = ramp(rise, *RISE)
        is_raised = self.show((score, "the shoulders are not raised"))
        if self._raised_t is None:
            if is_raised:
                self._raised_t, self._highest = t, score
        elif score > self.tuning.threshold / 2:
            self._highest = max(self._highest, score)
        else:
            if self.tuning.shortest_s <= t - self._raised_t <= self.tuning.longest_s:
                self.instant(self._raised_t, self._highest)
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
