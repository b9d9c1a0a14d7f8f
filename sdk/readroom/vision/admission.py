"""Who is worth following: those inside the zone, and of them the nearest `max_people`."""

from typing import Protocol, TypeVar

from readroom.core.options import Options
from readroom.vision.camera import Camera
from readroom.vision.region import Region

CLEARLY_NEARER = 1.25  # a newcomer's head must be this much larger to take someone's place, so that they don't swap
REMEMBER_S = 5.0


class HasHead(Protocol):
    @property
    def head(self) -> Region: ...


Track = TypeVar("Track", bound=HasHead)


class Admission:
    def __init__(self, options: Options, camera: Camera) -> None:
        self._options, self._camera = options, camera
        self._passed_over: list[tuple[Region, float]] = []

    def in_zone(self, head: Region) -> bool:
        zone = self._options.zone
        if zone is None:
            return True
        x0, y0, x1, y1 = zone.region
        inside = x0 <= head.x / self._camera.width <= x1 and y0 <= head.y / self._camera.height <= y1
        return inside and zone.min_distance_m <= self._camera.distance_m(head) <= zone.max_distance_m

    def admit(self, tracks: list[Track], newcomer: Track, t: float) -> None:
        """Adds the newcomer to `tracks` if there is room, or in place of someone clearly farther away."""
        if not self.in_zone(newcomer.head):
            return
        tracks.append(newcomer)
        if len(tracks) > self._options.max_people:
            farthest = min(tracks, key=lambda each: each.head.size / (CLEARLY_NEARER if each is newcomer else 1))
            tracks[:] = [each for each in tracks if each is not farthest]
            self._forget(t, [farthest.head])
            self._passed_over.append((farthest.head, t))

    def untracked(self, t: float, followed: list[Region]) -> int:
        self._forget(t, followed)
        return len(self._passed_over)

    def _forget(self, t: float, heads: list[Region]) -> None:
        self._passed_over = [
            (head, when)
            for head, when in self._passed_over
            if t - when < REMEMBER_S and not any(head.near(other, 1.0) for other in heads)
        ]
