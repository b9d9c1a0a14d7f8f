"""Finds faces and follows them. The mesh of one frame says where to look in the next, so the detector seldom runs."""

import math
import operator
from collections.abc import Sequence
from functools import partial

import numpy as np

from readroom._core import Means, Patch
from readroom.core.numeric import Image
from readroom.runtime.networks import Networks
from readroom.vision import measure
from readroom.vision.admission import Admission
from readroom.vision.detect import FACES
from readroom.vision.eyes import EyeTrack
from readroom.vision.region import Region
from readroom.vision.schedule import Job, Schedule
from readroom.vision.search import Pace, Search

PACE = Pace(alone_s=0.095, in_company_s=0.29, unchanged_s=10.0)
TILE_PX = 480  # a 40-pixel face is then 16 pixels to the detector
ADMIT_SCORE, KEEP_SCORE = 0.8, 0.5
SAME_FACE = 0.3  # centres nearer than this share of a region
LOST_S = 2.0  # how long to keep looking where a face was lost
HINT_EVERY_S, LONGEST_HINT_WAIT_S = 0.19, 0.55  # the wait grows while a body shows no face
TORSO_EVERY_S, CLOSE_UP_EVERY_S = 1.1, 0.55
CLOSE_UP_PX = 256  # a picture this small may be a face cut out of a larger one
CLOSE_UP_TRIES = ((1.4, 0.0), (1.1, 0.0), (1.8, 0.0), (1.4, 0.5), (1.4, -0.5))  # scale and angle
HEAD_OF_REGION = 0.6
PATCH_PX, PATCH_OF_REGION = 40, 0.62
FIRST_RUNS, AT_REST = 5, 0.015
UNCHANGED, LONGEST_PROPAGATION_S = 0.2, 0.15
TURNING_DEG_S, TURNING_S = 25.0, 0.25  # a head that swings is measured on every frame, or the tips of a nod are missed
_NOSE_AND_CHEEKS = Means([1], [234, 454])


def _turn_deg(before: measure.Measured, after: measure.Measured) -> float:
    a, b = (list(map(operator.sub, *_NOSE_AND_CHEEKS(each.points))) for each in (before, after))
    return math.degrees(math.dist(a[:2], b[:2]) / max(math.hypot(*b), 1e-6))


class FaceTrack:
    def __init__(self, bgr: Image, found: measure.Measured, t: float) -> None:
        self.eyes = EyeTrack()
        self.is_new, self._turned_t = True, -math.inf
        self._measured, self.measured_t = found, t
        self._patch = Patch(PATCH_PX)
        self.take(bgr, found, t)

    @property
    def head(self) -> Region:
        return self.region.scaled(HEAD_OF_REGION)

    def take(self, bgr: Image, found: measure.Measured, t: float) -> None:
        self.is_lost = found.score < KEEP_SCORE
        if not self.is_lost:
            if not self.is_new and _turn_deg(self._measured, found) > max(1.5, TURNING_DEG_S * (t - self.measured_t)):
                self._turned_t = t
            self.region, self.points = found.region, found.points
            self._measured, self.measured_t = found, t
            self._patch.remember(bgr, found.region.scaled(PATCH_OF_REGION))

    def rescale(self, x: float, y: float) -> None:
        self.region, self.points = self.region.stretched(x, y), self.points * np.array([x, y, x], np.float32)
        self._measured = measure.Measured(self.points, self._measured.score, self.region)
        self.eyes, self.is_new = EyeTrack(), True  # so that both are measured at once

    def propagate(self, bgr: Image, t: float) -> bool:
        """Moves the last mesh along with the face's pixels, if they have only shifted."""
        if self.is_new or t - self.measured_t > LONGEST_PROPAGATION_S or t - self._turned_t < TURNING_S:
            return False
        x, y, change = self._patch.follow(bgr, self.region.scaled(PATCH_OF_REGION))
        if not change < UNCHANGED:
            return False
        self.region, start = self.region.moved(x, y), self._measured.region
        self.points = self._measured.points + np.array(
            [self.region.x - start.x, self.region.y - start.y, 0], np.float32
        )
        return True


class FaceTracker:
    def __init__(self, networks: Networks, admission: Admission, schedule: Schedule) -> None:
        self._networks, self._admission, self._schedule = networks, admission, schedule
        self._search = Search(PACE, TILE_PX)
        self._lost: list[tuple[Region, float]] = []
        self._hint_t = self._torsos_t = self._close_up_t = -math.inf
        self._hint_wait_s, self._hints_used, self._owes_close_up = HINT_EVERY_S, 0, False
        self._posters: dict[int, Region] = {}
        self.tracks: list[FaceTrack] = []

    def rescale(self, x: float, y: float) -> None:
        self._lost = [(place.stretched(x, y), when) for place, when in self._lost]
        for track in self.tracks:
            track.rescale(x, y)

    def jobs(self, bgr: Image, t: float) -> list[Job]:
        """The measurements that this frame needs before `update`."""

        def follow(track: FaceTrack) -> None:
            # From a rough detection the mesh takes several runs to settle. Until then it is not propagated.
            for _ in range(FIRST_RUNS if track.is_new else 1):
                before = track.region
                track.take(bgr, self._settle(bgr, before), t)
                if track.region.near(before, AT_REST):
                    break
            track.is_new = False

        propagates = self._schedule.rates.propagates
        return [partial(follow, track) for track in self.tracks if not (propagates and track.propagate(bgr, t))]

    def update(self, bgr: Image, t: float, bare_heads: Sequence[Region]) -> None:
        """`bare_heads` are those of bodies with no face yet: good places to look."""
        before, self.tracks = self.tracks, []
        for track in before:
            if track.is_lost or self._is_followed(track.region):
                self._lost.append((track.region, t))
            elif self._admission.in_zone(track.head):
                self.tracks.append(track)
        self._note_posters(t)
        patience = self._schedule.rates.search
        is_time = self._search.is_time(t, bool(self.tracks or bare_heads), patience)
        views = self._search.due(bgr, t, self._followed(t, bare_heads), patience) if is_time else []
        for view in views + self._hint(t, bare_heads):
            self._look(bgr, t, view)
        height, width = bgr.shape[:2]
        whole = Region(width / 2, height / 2, max(height, width))
        self._owes_close_up = (self._owes_close_up or whole in views) and not self.tracks and not self._posters
        if self._owes_close_up and t - self._close_up_t >= CLOSE_UP_EVERY_S * patience:
            self._owes_close_up, self._close_up_t = False, t
            self._look_at_close_up(bgr, t, whole)

    def _note_posters(self, t: float) -> None:
        before, self._posters = self._posters, self._admission.posters
        if self._posters.keys() - before.keys():  # it may have kept someone's place
            self._search.look_again()
        for number in sorted(before.keys() - self._posters.keys()):  # it has moved, or someone is in front of it
            self._lost.append((before[number].scaled(1 / HEAD_OF_REGION), t))

    def _followed(self, t: float, bare_heads: Sequence[Region]) -> list[Region]:
        """What moves under a face is nearly always its own body, so it is searched less often."""
        heads = [track.region.scaled(1.2) for track in self.tracks] + [head.scaled(2) for head in bare_heads]
        if t - self._torsos_t >= TORSO_EVERY_S * self._schedule.rates.search:
            self._torsos_t = t
            return heads
        return heads + [Region(head.x, head.y + 1.4 * head.size, 2.4 * head.size) for head in heads]

    def _settle(self, bgr: Image, region: Region) -> measure.Measured:
        """Measures again if the face was off centre, which would bend the mesh and turn the head."""
        found = measure.face(self._networks, bgr, region)
        centred = found.region.near(region, 0.06) and 0.9 < found.region.size / region.size < 1.1
        return found if centred or found.score < 0.01 else measure.face(self._networks, bgr, found.region)

    def _hint(self, t: float, bare_heads: Sequence[Region]) -> list[Region]:
        self._lost = [(place, when) for place, when in self._lost if t - when < LOST_S]
        hints = [place.scaled(3 + 2 * (t - when)) for place, when in self._lost]  # they may have walked on
        hints += [head.scaled(5) for head in bare_heads]
        just_lost = bool(self._lost) and self._lost[-1][1] == t
        if self._lost or not bare_heads:
            self._hint_wait_s = HINT_EVERY_S
        if not hints or (t - self._hint_t < self._hint_wait_s * self._schedule.rates.search and not just_lost):
            return []
        self._hint_t, self._hints_used = t, self._hints_used + 1
        self._hint_wait_s = min(1.2 * self._hint_wait_s, max(HINT_EVERY_S, LONGEST_HINT_WAIT_S / len(hints)))
        return [hints[len(self._lost) - 1 if just_lost else self._hints_used % len(hints)]._replace(angle=0)]

    def _look(self, bgr: Image, t: float, view: Region) -> None:
        for detection in sorted(FACES.find(self._networks, bgr, view), key=lambda each: -each.box.size):
            self._admit(bgr, t, detection.region)

    def _look_at_close_up(self, bgr: Image, t: float, whole: Region) -> None:
        """The detector misses a face that fills the picture, unless it steps back."""
        self._look(bgr, t, whole.scaled(2.2))
        if whole.size <= CLOSE_UP_PX and min(bgr.shape[:2]) > 0.7 * whole.size:
            for scale, angle in CLOSE_UP_TRIES:
                if not self.tracks:
                    self._admit(bgr, t, whole.scaled(scale)._replace(angle=angle))

    def _admit(self, bgr: Image, t: float, region: Region) -> None:
        if self._is_followed(region) or self._admission.is_poster(region.scaled(HEAD_OF_REGION)):
            return
        found = self._settle(bgr, region)
        if found.score >= ADMIT_SCORE and not self._is_followed(found.region):
            self._admission.admit(self.tracks, FaceTrack(bgr, found, t), t)
            self._lost = [(place, when) for place, when in self._lost if not place.near(found.region, 1 + t - when)]

    def _is_followed(self, region: Region) -> bool:
        return any(region.near(track.region, SAME_FACE) for track in self.tracks)
