"""Decides who is followed: those inside the zone, and of them the nearest `max_people`."""

from collections.abc import Sequence
from typing import Literal

from readroom.core.options import Zone
from readroom.vision.camera import CameraModel
from readroom.vision.person_track import PersonTrack
from readroom.vision.region import Region

CLEARLY_NEARER = 1.25  # a newcomer's head must be this much larger to take someone's place, so that they don't swap
HIDDEN_FARTHER = 1.7  # so a visitor who is hidden for a moment gives way to a neighbour, but not to far passers-by


def reason_outside(
    zone: Zone | None, head: Region, camera: CameraModel
) -> Literal["region", "excluded", "too_far", "too_near"] | None:
    """Returns why the zone keeps out the centre of this head, or None if it does not."""
    if zone is None:
        return None
    x, y = (min(max(share, 0), 1) for share in (head.x / camera.width, head.y / camera.height))
    is_inside, *is_excluded = (x0 <= x <= x1 and y0 <= y <= y1 for x0, y0, x1, y1 in (zone.region, *zone.exclude))
    if not is_inside:
        return "region"
    if any(is_excluded):
        return "excluded"
    distance_m = camera.distance_m(head)
    if distance_m > zone.max_distance_m:
        return "too_far"
    return "too_near" if distance_m < zone.min_distance_m else None


def nearest(candidates: Sequence[PersonTrack], present: Sequence[PersonTrack], places: int) -> list[PersonTrack]:
    """Returns who gets the places. Someone who is not `present`, but only remembered, counts as farther away."""

    def claim(track: PersonTrack) -> float:
        if track not in present:
            return track.head.size / HIDDEN_FARTHER
        return track.head.size * (CLEARLY_NEARER if track.is_followed else 1)

    return sorted(candidates, key=claim, reverse=True)[:places]
