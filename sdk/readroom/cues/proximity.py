import math
from bisect import bisect
from dataclasses import dataclass
from typing import Literal, get_args

from readroom.core.events import Event
from readroom.core.numeric import ramp
from readroom.core.state import Person
from readroom.core.tuning import Seconds, Tuning
from readroom.cues.cue import Cue
from readroom.measures.score import CAMERA_MOVES

ProximityZone = Literal["intimate", "personal", "social", "public"]
ZONES: tuple[ProximityZone, ...] = get_args(ProximityZone)
BORDERS_M = (0.45, 1.2, 3.6)  # Hall's
PAST_BORDER = (1.0, 1.24)  # as a ratio of distances: where the score is 0 and where it is 1


@dataclass(frozen=True, kw_only=True)
class Proximity(Event):
    """They have entered a zone of distance."""

    type = "proximity"
    is_instant = True
    zone: ProximityZone
    previous: ProximityZone | None
    distance_m: float
    motion: Literal["approach", "retreat"] | None
    """None for the zone in which they were first seen."""


@dataclass(frozen=True, kw_only=True)
class ProximityTuning(Tuning):
    on_after_s: Seconds = 0.4


class ProximityCue(Cue[ProximityTuning]):
    event = Proximity
    needs = frozenset({"face"})
    tuning = ProximityTuning()

    def reset(self) -> None:
        self._zone: int | None = None
        self._left_t: float | None = None
        self._camera_moved = False

    def update(self, person: Person) -> None:
        distance_m, before = person.distance_m, self._zone
        self._camera_moved |= self.now.moving
        if distance_m is None or self.now.moving:
            self.show(CAMERA_MOVES if self.now.moving else (0.0, "not seen"))
            self._left_t = None
            return
        zone = bisect(BORDERS_M, distance_m)
        past = math.inf
        if before is not None:
            near_m, far_m = (0.0, *BORDERS_M, math.inf)[before : before + 2]
            past = max(near_m / distance_m, distance_m / far_m)
        if not self.show((ramp(past, *PAST_BORDER), "they are still in the same zone")):
            self._left_t, self._camera_moved = None, False
            return
        self._left_t = self.now.t if self._left_t is None else self._left_t
        if self.now.still or self.now.t - self._left_t >= self.tuning.on_after_s:
            motion = None if before is None or self._camera_moved else "approach" if zone < before else "retreat"
            previous = None if before is None else ZONES[before]
            confidence = 0.9 if person.face else 0.6  # a body's size says less than a face's
            payload = {"zone": ZONES[zone], "previous": previous, "distance_m": round(distance_m, 2), "motion": motion}
            self.instant(self._left_t, confidence, **payload)
            self._zone, self._left_t = zone, None
