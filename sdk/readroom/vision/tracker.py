"""Gives each person one id for as long as they stay, from position, motion, size and the colour of their clothes.

There is no face recognition: someone who leaves and comes back is a new person.
"""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from readroom.core.arrays import Floats, Image
from readroom.core.options import Options
from readroom.core.state import People
from readroom.vision.admission import Admission
from readroom.vision.camera import Camera
from readroom.vision.landmarks import Landmarks, pair_up
from readroom.vision.region import Region
from readroom.vision.track import Track

CONFIRM_FACE_S, CONFIRM_BODY_S = 0.19, 0.45  # seen for this long before they count
UNCONFIRMED_GONE_S, GONE_S = 0.25, 2.0  # unseen for this long before they are forgotten
REACH_HEADS, REACH_HEADS_PER_S = 1.5, 4.5  # how far off their course they may turn up: half a walking pace
MAX_COAST_S, VELOCITY_LAG_S = 1.2, 0.25
COLOUR_EVERY_S, OTHER_COLOUR = 0.3, 60.0  # mean difference in levels that counts as much as being out of reach
MOVED_HEADS, UNCHANGED_LEVELS = 0.3, 8.0


class _Identity:
    def __init__(self, head: Region, t: float, mirrored: bool) -> None:
        self.id: int | None = None
        self.head = self.first_head = head
        self.since = self.seen_t = t
        self.state = Track(mirrored)
        self.has_face = self.has_moved = False
        self.velocity = (0.0, 0.0)
        self.colour: Floats | None = None
        self.patch: tuple[Region, Image] | None = None
        self.colour_t = -math.inf

    def cost(self, head: Region, colour: Floats | None, t: float) -> float:
        """Below 1 for someone who could be this person."""
        unseen_s, size = t - self.seen_t, max(head.size, self.head.size)
        heading = [at + speed * min(unseen_s, MAX_COAST_S) for at, speed in zip(self.head[:2], self.velocity)]
        # They may have kept going, or stopped where they were hidden.
        apart = min(math.dist(head[:2], heading), math.dist(head[:2], self.head[:2]) + unseen_s * size / 2) / size
        cost = apart / (REACH_HEADS + REACH_HEADS_PER_S * unseen_s) + 0.4 * abs(math.log(head.size / self.head.size))
        if colour is not None and self.colour is not None:
            cost += min(float(np.abs(colour - self.colour).sum()) / 3 / OTHER_COLOUR, 1) * min(0.25 + unseen_s, 0.8)
        return cost + 0.1 * min(unseen_s, 1)

    def update(self, seen: Landmarks, bgr: Image | None, t: float) -> None:
        head, step_s = seen.head, t - self.seen_t
        if step_s > 0:
            share = 1 - math.exp(-step_s / VELOCITY_LAG_S)
            x, y = (v + share * ((a - b) / step_s - v) for v, a, b in zip(self.velocity, head[:2], self.head[:2]))
            self.velocity = x, y
        self.head, self.seen_t = head, t
        self.has_face |= seen.face is not None
        self.has_moved |= not head.near(self.first_head, MOVED_HEADS)
        self.state.update(seen, t)
        if bgr is not None and t - self.colour_t >= COLOUR_EVERY_S:
            colour, self.colour_t = _clothes(bgr, head), t
            self.colour = colour if self.colour is None else self.colour + 0.25 * (colour - self.colour)
            self.patch = None if self.has_moved else (head, head.cut(bgr, 12))

    def looks_unchanged(self, bgr: Image | None) -> bool:
        """A poster that is detected only now and then has not left: its pixels are still there."""
        if bgr is None or self.patch is None or self.has_moved:
            return False
        return bool(cv2.absdiff(self.patch[0].cut(bgr, 12), self.patch[1]).mean() < UNCHANGED_LEVELS)


class Tracker:
    def __init__(self, options: Options, admission: Admission, ids: Iterator[int]) -> None:
        self._options, self._admission, self._ids = options, admission, ids
        self._tracks: list[_Identity] = []
        self._frame_t = -math.inf

    def update(self, seen: Sequence[Landmarks], bgr: Image | None, t: float, camera: Camera, still: bool) -> People:
        seen = sorted((each for each in seen if self._admission.in_zone(each.head)), key=lambda each: each.head.x)
        self._tracks = [track for track in self._tracks if not self._is_gone(track, bgr, t)]
        known = list(self._tracks)
        in_doubt = len(known) > 1 or any(t - track.seen_t > UNCONFIRMED_GONE_S for track in known)
        colours = [_clothes(bgr, each.head) if in_doubt and bgr is not None else None for each in seen]
        costs = [[track.cost(each.head, colour, t) for track in known] for each, colour in zip(seen, colours)]
        pairs = pair_up(costs, limit=1.0)
        for index, match in pairs.items():
            known[match].update(seen[index], bgr, t)
        for index, each in enumerate(seen):
            if index not in pairs:
                self._add(each, bgr, t)
        for track in self._tracks:
            wait_s = 0 if still else CONFIRM_FACE_S if track.has_face else CONFIRM_BODY_S
            if track.id is None and track.seen_t - track.since >= wait_s:
                track.id = next(self._ids)
        self._frame_t = t
        people = (track.state.person(track.id, track.since, t, camera) for track in self._tracks if track.id)
        return People(people, self._admission.untracked(t, [track.head for track in self._tracks]))

    def last_seen(self) -> dict[int, float]:
        return {track.id: track.seen_t for track in self._tracks if track.id}

    def _is_gone(self, track: _Identity, bgr: Image | None, t: float) -> bool:
        missed = track.seen_t < self._frame_t  # at a low frame rate, the time since the last frame is no absence
        if track.id is None:
            return t - track.seen_t > UNCONFIRMED_GONE_S and missed
        return t - track.seen_t > GONE_S and missed and not track.looks_unchanged(bgr)

    def _add(self, seen: Landmarks, bgr: Image | None, t: float) -> None:
        if any(t - track.seen_t < UNCONFIRMED_GONE_S and track.head.near(seen.head, 0.6) for track in self._tracks):
            return  # the same person twice
        if len(self._tracks) >= self._options.max_people:
            stalest = min(self._tracks, key=lambda track: track.seen_t)
            if t - stalest.seen_t > 2 * UNCONFIRMED_GONE_S:
                self._tracks.remove(stalest)
        track = _Identity(seen.head, t, self._options.mirrored)
        track.update(seen, bgr, t)
        self._admission.admit(self._tracks, track, t)


def _clothes(bgr: Image, head: Region) -> Floats:
    return Region(head.x, head.y + 1.6 * head.size, head.size).tensor(bgr, 4).reshape(3, -1).sum(axis=1) * (255 / 16)
