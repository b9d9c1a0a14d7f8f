from bisect import bisect
from dataclasses import dataclass
from typing import Literal, get_args

from readroom.core.events import Event
from readroom.core.state import Person
from readroom.cues.cue import Cue

ProximityZone = Literal["intimate", "personal", "social", "public"]
ZONES: tuple[ProximityZone, ...] = get_args(ProximityZone)
BORDERS_M = (0.45, 1.2, 3.6)  # Hall's
MARGIN = 1.12  # they must be this far past a border, as a ratio
SETTLE_S = 0.4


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


class ProximityCue(Cue):
    event = Proximity
    needs = frozenset({"face"})

    def reset(self) -> None:
        self._zone: int | None = None
        self._left_t: float | None = None
        self._carried = False

    def update(self, person: Person) -> None:
        distance_m, before = person.distance_m, self._zone
        self._carried |= self.now.moving
        if distance_m is None or self.now.moving:
            self._left_t = None
            return
        zone = bisect(BORDERS_M, distance_m)
        if before in (bisect(BORDERS_M, distance_m * MARGIN), bisect(BORDERS_M, distance_m / MARGIN), zone):
            self._left_t, self._carried = None, False
            return
        self._left_t = self.now.t if self._left_t is None else self._left_t
        if self.now.still or self.now.t - self._left_t >= SETTLE_S:
            motion = None if before is None or self._carried else "approach" if zone < before else "retreat"
            previous = None if before is None else ZONES[before]
            confidence = 0.9 if person.face else 0.6  # a body's size says less than a face's
            payload = {"zone": ZONES[zone], "previous": previous, "distance_m": round(distance_m, 2), "motion": motion}
            self.instant(self._left_t, confidence, **payload)
            self._zone, self._left_t = zone, None
