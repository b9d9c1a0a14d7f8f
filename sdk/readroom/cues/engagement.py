"""The four levels of ROS4HRI, from attention and distance over time."""

import math
from collections import deque
from dataclasses import dataclass

from readroom.core.events import Event
from readroom.core.numeric import ramp
from readroom.core.state import EngagementLevel, Person
from readroom.core.tuning import RELEASE, Seconds, Tuning
from readroom.cues.cue import Cue
from readroom.cues.eye_contact import off_target_deg
from readroom.measures.score import NO_FACE, Score

# Each pair is where attention is 0 and where it is 1.
OFF_TARGET_DEG = (40.0, 20.0)
DISTANCE_M = (4.5, 3.0)
LAG_S = 0.7
FIRST_AFTER_S = 0.3
# Someone who walks up to the device from the side also moves across the picture, but keeps their bearing.
PASSING_M_PER_S, PASSING_DEG_PER_S, PASSING_OVER_S = 0.15, 3.0, 1.0


@dataclass(frozen=True, kw_only=True)
class Engagement(Event):
    """Their level of engagement has changed."""

    type = "engagement"
    is_instant = True
    level: EngagementLevel
    previous: EngagementLevel | None
    dwell_s: float


@dataclass(frozen=True, kw_only=True)
class EngagementTuning(Tuning):
    engaged_after_s: Seconds = 1.5
    disengaging_after_s: Seconds = 1.0
    """People glance away all the time while they talk."""
    disengaged_after_s: Seconds = 2.0


class EngagementCue(Cue[EngagementTuning]):
    event = Engagement
    needs = frozenset({"face"})
    tuning = EngagementTuning()
    wordings = "is engaged, paying attention, attentive, interested"

    def reset(self) -> None:
        self.current: EngagementLevel | None = None
        self._attention = 0.0
        self._t = self._changed_t = self._attended_t = -math.inf
        self._places: deque[tuple[float, float, float]] = deque()

    def update(self, person: Person) -> None:
        t, (attention, reason) = self.now.t, self._attention_now(person)
        self._attention = attention + (self._attention - attention) * math.exp((self._t - t) / LAG_S)
        self._t, is_passing = t, self._is_passing(person)
        is_high, is_low = self.show((self._attention, reason)), self._attention < RELEASE * self.tuning.threshold
        if not is_low:
            self._attended_t = t
        must_wait = is_passing or not person.head or not person.has_shown_life
        if is_high and must_wait and self.current in (None, "disengaged", "engaging"):
            reason = "they are walking past" if is_passing else "it may be a picture" if person.head else NO_FACE[1]
            self.show((RELEASE * self.tuning.threshold, reason))
        if person.dwell_s < FIRST_AFTER_S and not self.now.still:
            return
        level = self._next(is_high, is_low, must_wait)
        if level != self.current:
            confidence = self._attention if level in ("engaging", "engaged") else 1 - self._attention
            self.instant(t, confidence, level=level, previous=self.current, dwell_s=round(person.dwell_s, 2))
            self.current, self._changed_t = level, t

    def _attention_now(self, person: Person) -> Score:
        off_deg = off_target_deg(person, self.options.target_m)
        if off_deg is None or person.distance_m is None:
            return NO_FACE
        looks, near = ramp(off_deg, *OFF_TARGET_DEG), ramp(person.distance_m, *DISTANCE_M)
        return looks * near, "they look elsewhere" if looks < near else "they are too far away"

    def _is_passing(self, person: Person) -> bool:
        t, places = self.now.t, self._places
        if self.now.moving:
            places.clear()
        if self.now.moving or person.bearing_deg is None or person.distance_m is None:
            return False
        bearing, across_m = person.bearing_deg, person.distance_m * math.sin(math.radians(person.bearing_deg))
        places.append((t, bearing, across_m))
        while len(places) > 1 and t - places[1][0] >= PASSING_OVER_S:
            places.popleft()
        seconds, turned_deg, moved_m = (abs(now - then) for now, then in zip(places[-1], places[0]))
        return moved_m > PASSING_M_PER_S * seconds and turned_deg > PASSING_DEG_PER_S * seconds

    def _next(self, is_high: bool, is_low: bool, must_wait: bool) -> EngagementLevel:
        t, tuning = self.now.t, self.tuning
        held_s = t - self._changed_t
        match self.current:
            case "engaging":
                is_due = is_high and not must_wait and held_s >= tuning.engaged_after_s
                return "disengaged" if is_low else "engaged" if is_due else "engaging"
            case "engaged":
                return "disengaging" if is_low and t - self._attended_t >= tuning.disengaging_after_s else "engaged"
            case "disengaging":
                return "engaged" if is_high else "disengaged" if held_s >= tuning.disengaged_after_s else "disengaging"
        return "engaging" if is_high else "disengaged"
