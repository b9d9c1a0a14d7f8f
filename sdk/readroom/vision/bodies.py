"""Finds bodies and follows them: slowly at rest, faster from the moment that a forearm comes up."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from readroom._core import Patch
from readroom.core.numeric import Image
from readroom.runtime.networks import Networks
from readroom.vision import measure
from readroom.vision.admission import Admission
from readroom.vision.body_shape import SHOULDERS, VISIBLE, head_of, is_forearm_up, is_lifted
from readroom.vision.detect import BODIES
from readroom.vision.hands import HandTrack
from readroom.vision.region import Region
from readroom.vision.schedule import Job, Schedule
from readroom.vision.search import Pace, Search

PACE = Pace(alone_s=0.19, in_company_s=0.95, unchanged_s=20.0)
TURN_WAIT = 1.5  # a body at rest waits for its turn no longer than this, as a share of its usual time
GESTURE_SPEED = 0.8  # of a lifted wrist, in head sizes a second
GESTURE_LINGERS_S = 0.5
ADMIT_SCORE, KEEP_SCORE = 0.9, 0.5
SAME_HEAD = 0.8  # centres nearer than this share of a head
HINT_EVERY_S, LONGEST_HINT_WAIT_S = 0.3, 4.0
LOST_S = 1.5
MISFIT = 1.8
AROUND_FACE = 4.0  # heads across
PATCH_PX, UNCHANGED, LONGEST_PROPAGATION_S = 96, 0.3, 0.95
UNCHANGED_GESTURING = 0.18  # a distant hand changes few pixels
HEAD_MOVES_WITHIN = 2.0  # heads across: talking and nodding leave the body as it is


class BodyTrack:
    def __init__(self, bgr: Image, found: measure.Measured, t: float) -> None:
        self.region, self.joints, self.head = found.region, found.points, head_of(found.points)
        self.t = self._measured_t = t
        """When the joints were last measured, or seen not to have moved."""
        self.hands = HandTrack(0), HandTrack(1)
        self.gesturing_until = t + GESTURE_LINGERS_S  # they may arrive in mid-gesture
        self.is_lost = False
        self._patch = Patch(PATCH_PX)
        self._patch.remember(bgr, self.region)

    def take(self, bgr: Image, found: measure.Measured, t: float) -> None:
        head = head_of(found.points)
        for side in (0, 1):
            hand = np.s_[15 + side : 20 + side : 4, :2]
            moved = np.abs(found.points[hand] - self.joints[hand]).max() / head.size
            is_moving = is_lifted(found.points, side) and moved > GESTURE_SPEED * (t - self.t)
            if is_moving or is_forearm_up(found.points, side):
                self.gesturing_until = t + GESTURE_LINGERS_S
        # A region that followed every waver would feed it back, and a body at rest would seem to move.
        settled = found.region.near(self.region, 0.05) and abs(math.log(found.region.size / self.region.size)) < 0.12
        if not settled or abs(found.region.angle - self.region.angle) > 0.15:
            self.region = found.region
        self.joints, self.head = found.points, head
        self.t = self._measured_t = t
        self._patch.remember(bgr, self.region)

    def propagate(self, bgr: Image, t: float, face: Region | None) -> bool:
        """Keeps the last joints if the body's pixels have not changed."""
        unchanged = UNCHANGED_GESTURING if t < self.gesturing_until else UNCHANGED
        ignored = face.scaled(HEAD_MOVES_WITHIN) if face else Region(0, 0, 0)
        if (
            t - self._measured_t > LONGEST_PROPAGATION_S
            or self._patch.difference(bgr, self.region, ignored) >= unchanged
        ):
            return False
        self.t = t
        return True


class BodyTracker:
    def __init__(self, networks: Networks, admission: Admission, schedule: Schedule) -> None:
        self._networks, self._admission, self._schedule = networks, admission, schedule
        self._search = Search(PACE)
        self._lost: list[tuple[Region, float]] = []
        self._hint_t, self._hint_wait_s, self._hints_used = -math.inf, HINT_EVERY_S, 0
        self._faces: Sequence[Region] = ()
        self.tracks: list[BodyTrack] = []

    def jobs(self, bgr: Image, t: float, faces: Sequence[Region], above: Mapping[int, Region]) -> list[Job]:
        """The measurements that this frame needs before `update`. `above` has each body's face, by the body's `id`."""
        heads, rates = [*faces, *(track.head for track in self.tracks)], self._schedule.rates

        def follow(track: BodyTrack, face: Region | None) -> None:
            found = self._measure(bgr, track.region, face or track.head, heads)
            track.is_lost = not _is_body(found, KEEP_SCORE, face)
            if not track.is_lost:
                track.take(bgr, found, t)

        jobs: list[Job] = []
        resting = 0
        for track in sorted(self.tracks, key=lambda each: each.t):
            face, is_gesturing = above.get(id(track)), t < track.gesturing_until
            every_s = (
                rates.body_gesturing_s if is_gesturing else rates.body_at_rest_s if face else rates.body_faceless_s
            )
            if t - track.t < every_s or (rates.propagates and track.propagate(bgr, t, face)):
                continue
            resting += not is_gesturing
            if is_gesturing or resting == 1 or t - track.t >= TURN_WAIT * every_s:  # in turns, for an even latency
                jobs.append(partial(follow, track, face))
        return jobs

    def update(self, bgr: Image, t: float, faces: Sequence[Region]) -> None:
        """`faces` are the heads that the face tracker follows."""
        self._faces = faces
        for track in list(self.tracks):
            others = [other for other in self.tracks if other is not track]
            taken = track.t == t and any(track.head.near(other.head, SAME_HEAD / 2) for other in others)
            if track.is_lost or taken or not self._admission.in_zone(track.head):
                self.tracks = others
                self._lost.append((track.head, t))
        patience = self._schedule.rates.search
        if self._search.is_time(t, bool(self.tracks or faces), patience):
            followed = [
                Region(x, y, 2.5 * track.head.size)
                for track in self.tracks
                for x, y, _, visibility in track.joints.tolist()
                if visibility >= VISIBLE
            ]
            followed += [face.scaled(AROUND_FACE) for face in faces]  # these get a look of their own
            for view in self._search.due(bgr, t, followed, patience):
                self._look(bgr, t, view)
        self._look_under_heads(bgr, t, faces, every=not self._hints_used)

    def _look_under_heads(self, bgr: Image, t: float, faces: Sequence[Region], every: bool) -> None:
        """A face with no body, or a body just lost, is looked at closely: less and less often while that fails."""
        self._lost = [(head, when) for head, when in self._lost if t - when < LOST_S]
        heads = [head for head in (*faces, *(head for head, _ in self._lost)) if not self._is_followed(head)]
        if not heads:
            self._hint_wait_s = HINT_EVERY_S
        elif t - self._hint_t >= self._hint_wait_s * self._schedule.rates.search:
            self._hint_t, self._hints_used = t, self._hints_used + 1
            self._hint_wait_s = min(1.5 * self._hint_wait_s, LONGEST_HINT_WAIT_S)
            for head in heads if every else [heads[self._hints_used % len(heads)]]:
                self._look(bgr, t, Region(head.x, head.y + 2 * head.size, 9 * head.size))

    def _look(self, bgr: Image, t: float, view: Region) -> None:
        for detection in BODIES.find(self._networks, bgr, view):
            if self._is_followed(detection.box) or self._admission.is_poster(detection.box):
                continue
            face = next((face for face in self._faces if face.near(detection.box, SAME_HEAD)), None)
            heads = [*self._faces, *(track.head for track in self.tracks)]
            found = self._measure(bgr, detection.region, face or detection.box, heads)
            if found.score >= KEEP_SCORE:  # the detector's region is rough
                found = self._measure(bgr, found.region, face or detection.box, heads)
            if _is_body(found, ADMIT_SCORE, face) and not self._is_followed(head_of(found.points)):
                self._admission.admit(self.tracks, BodyTrack(bgr, found, t), t)

    def _measure(self, bgr: Image, region: Region, head: Region, heads: Sequence[Region]) -> measure.Measured:
        return measure.body(self._networks, bgr, region, head, [each for each in heads if not each.near(head, 1.0)])

    def _is_followed(self, head: Region) -> bool:
        return any(head.near(track.head, SAME_HEAD) for track in self.tracks)


def _is_body(found: measure.Measured, min_score: float, face: Region | None) -> bool:
    """Under a known face, it must also be in that face's place and of its size."""
    head = head_of(found.points)
    if face and not (head.near(face, 0.6) and 1 / MISFIT < head.size / face.size < MISFIT):
        return False
    return found.score >= min_score and bool(found.points[SHOULDERS, 3].max() >= VISIBLE)
