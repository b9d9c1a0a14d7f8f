"""Who is worth following: those inside the zone who are no poster, and of them the nearest `max_people`."""

import math
from typing import Protocol, TypeVar

from readroom.core.options import Options
from readroom.vision.camera import CameraModel
from readroom.vision.region import Region

CLEARLY_NEARER = 1.25  # a newcomer's head must be this much larger to take someone's place, so that they don't swap
REMEMBER_S = 5.0
POSTER_REACH, POSTER_MISFIT = 0.5, 1.8  # a head this near a poster's, in its widths, and within this ratio of its size


class HasHead(Protocol):
    @property
    def head(self) -> Region: ...


Track = TypeVar("Track", bound=HasHead)


def could_be(head: Region, poster: Region) -> bool:
    is_near = math.dist(head[:2], poster[:2]) < POSTER_REACH * poster.size
    return is_near and 1 / POSTER_MISFIT < head.size / poster.size < POSTER_MISFIT


class Admission:
    def __init__(self, options: Options, camera: CameraModel) -> None:
        self._options, self._camera = options, camera
        self._passed_over: list[tuple[Region, float]] = []
        self.posters: dict[int, Region] = {}
        """The heads of the posters that are in view, each under a number of its own."""

    def configure(self, options: Options) -> None:
        self._options = options

    def rescale(self, camera: CameraModel) -> None:
        x, y = camera.width / self._camera.width, camera.height / self._camera.height
        self._passed_over = [(head.stretched(x, y), when) for head, when in self._passed_over]
        self._camera = camera

    def is_poster(self, head: Region) -> bool:
        return any(could_be(head, poster) for poster in self.posters.values())

    def in_zone(self, head: Region) -> bool:
        """The point that is tested is the head's centre."""
        zone = self._options.zone
        if self.is_poster(head):
            return False
        if zone is None:
            return True
        x, y = head.x / self._camera.width, head.y / self._camera.height
        is_within = [x0 <= x <= x1 and y0 <= y <= y1 for x0, y0, x1, y1 in (zone.region, *zone.exclude)]
        inside = is_within[0] and not any(is_within[1:])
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
        self._forget(t, [*followed, *self.posters.values()])
        return len(self._passed_over)

    def _forget(self, t: float, heads: list[Region]) -> None:
        self._passed_over = [
            (head, when)
            for head, when in self._passed_over
            if t - when < REMEMBER_S and not any(head.near(other, 1.0) for other in heads)
        ]
