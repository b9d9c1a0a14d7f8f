"""The four levels of ROS4HRI, from attention and distance over time."""

import math
from dataclasses import dataclass

from readroom.core.events import Event
from readroom.core.maths import ramp
from readroom.core.state import EngagementLevel, Person
from readroom.cues.cue import Cue
from readroom.cues.eye_contact import off_target_deg

# Each pair is where attention is 0 and where it is 1.
OFF_TARGET_DEG = (40.0, 20.0)
DISTANCE_M = (4.5, 3.0)
LAG_S = 0.7
RISING, FALLING = 0.55, 0.35
FIRST_AFTER_S, ENGAGED_AFTER_S, DISENGAGED_AFTER_S = 0.3, 1.5, 2.0


@dataclass(frozen=True, kw_only=True)
class Engagement(Event):
    """Their level of engagement has changed."""

    type = "engagement"
    is_instant = True
    level: EngagementLevel
    previous: EngagementLevel | None
    dwell_s: float


class EngagementCue(Cue):
    event = Engagement
    wordings = "is engaged, paying attention, attentive, interested"
    needs = frozenset({"face"})

    def reset(self) -> None:
        self.current: EngagementLevel | None = None
        self._attention = 0.0
        self._t = self._changed_t = -math.inf

    def update(self, person: Person) -> None:
        t, off_deg = self.now.t, off_target_deg(person, self.options.target_m)
        attention = 0.0
        if off_deg is not None and person.distance_m is not None:
            attention = ramp(off_deg, *OFF_TARGET_DEG) * ramp(person.distance_m, *DISTANCE_M)
        self._attention = attention + (self._attention - attention) * math.exp((self._t - t) / LAG_S)
        self._t = t
        if person.dwell_s < FIRST_AFTER_S and not self.now.still:
            return
        level = self._next(t - self._changed_t)
        if level != self.current:
            confidence = self._attention if level in ("engaging", "engaged") else 1 - self._attention
            self.instant(t, confidence, level=level, previous=self.current, dwell_s=round(person.dwell_s, 2))
            self.current, self._changed_t = level, t

    def _next(self, held_s: float) -> EngagementLevel:
        rising, falling = self._attention > RISING, self._attention < FALLING
        match self.current:
            case "engaging":
                return "disengaged" if falling else "engaged" if rising and held_s >= ENGAGED_AFTER_S else "engaging"
            case "engaged":
                return "disengaging" if falling else "engaged"
            case "disengaging":
                return "engaged" if rising else "disengaged" if held_s >= DISENGAGED_AFTER_S else "disengaging"
        return "engaging" if rising else "disengaged"
