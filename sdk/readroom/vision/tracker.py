"""Gives each person one id for as long as they stay, from position, motion, size and the colour of their clothes.

Someone who is back within ten seconds, near the same place and in the same clothes, keeps it. There is no face
recognition.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from readroom.core.numeric import Floats, Image
from readroom.core.options import Options
from readroom.core.state import People, Person
from readroom.core.tuning import Seconds, Tuning
from readroom.vision.admission import Admission
from readroom.vision.camera import CameraModel
from readroom.vision.clothes import Clothes
from readroom.vision.landmarks import Landmarks, pair_up
from readroom.vision.liveness import Liveness, face_of
from readroom.vision.posters import Posters
from readroom.vision.region import Region
from readroom.vision.rescaling import RescaledTrack

FACELESS_LATER_S = 0.26  # a body alone must be seen for so much longer before it counts
UNCONFIRMED_GONE_S = 0.25
MOST_EARLIER = 45  # frames of a newcomer that are kept for the cues
HIDDEN_S = 0.5  # unseen for this long, someone else may be in their place
RETURN_WITHIN_S = 10.75  # ten seconds, and the time that it takes to lose a face and to find it again
REMEMBERED_LONGER_S = 2.0  # for someone who is back in time to be confirmed
RETURN_HEADS, RETURN_HEADS_PER_S, RETURN_SIZE_RATIO = 2.0, 0.25, 1.8  # how far from where they were last seen
OTHER_CLOTHES, CLEARLY_OTHER_CLOTHES = 11.0, 13.0  # in levels: for someone who has left, and for someone still present
EMERGING_S = 0.5  # the longest wait for a newcomer's clothes to come into view
OVERLAP_HEADS = 2.0
REACH_HEADS, REACH_HEADS_PER_S = 1.5, 4.5  # how far off their course they may turn up: half a walking pace
MAX_COAST_S, VELOCITY_LAG_S = 1.2, 0.25
COLOUR_EVERY_S, OTHER_COLOUR = 0.3, 60.0  # mean difference in levels that counts as much as being out of reach
MOVED_HEADS, UNCHANGED_LEVELS = 0.3, 8.0


@dataclass(frozen=True, kw_only=True)
class PresenceTuning(Tuning):
    on_after_s: Seconds = 0.19
    lost_after_s: Seconds = 2.0

    def wait_s(self, has_face: bool) -> float:
        """How long a newcomer must be seen before they count."""
        return 2 * self.threshold * (self.on_after_s + (0 if has_face else FACELESS_LATER_S))


class _Identity:
    def __init__(self, head: Region, t: float, mirrored: bool) -> None:
        self.id: int | None = None
        self.head = self.first_head = head
        self.since = self.seen_t = t
        self.state = RescaledTrack(mirrored)
        self.face: Region | None = None
        self.face_t = -math.inf
        self.has_moved = self.was_poster = False
        self.clothes, self.liveness = Clothes(), Liveness()
        self.velocity = (0.0, 0.0)
        self.colour: Floats | None = None
        self.patch: tuple[Region, Image] | None = None
        self.colour_t = -math.inf
        self.earlier: deque[tuple[float, Person]] = deque(maxlen=MOST_EARLIER)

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
        if seen.face is not None:
            self.face, self.face_t = face_of(seen), t
        self.has_moved |= not head.near(self.first_head, MOVED_HEADS)
        self.state.update(seen, t)
        if bgr is not None and t - self.colour_t >= COLOUR_EVERY_S:
            colour, self.colour_t = _colour(bgr, head), t
            self.clothes.add(bgr, head)
            self.colour = colour if self.colour is None else self.colour + 0.25 * (colour - self.colour)
            self.patch = None if self.has_moved else (head, head.cut(bgr, 12))

    def person(self, identity: int, t: float, camera: CameraModel, is_judged: bool) -> Person:
        person = self.state.person(identity, self.since, t, camera)
        is_flat = is_judged and self.face is not None and not self.liveness.has_shown_life
        return replace(person, has_shown_life=False) if is_flat else person

    def rescale(self, x: float, y: float) -> None:
        self.head, self.first_head = self.head.stretched(x, y), self.first_head.stretched(x, y)
        self.velocity = self.velocity[0] * x, self.velocity[1] * y
        self.patch = self.patch and (self.patch[0].stretched(x, y), self.patch[1])
        self.state.rescale(x)
        self.liveness.rescale(x, y)

    def could_return_as(self, newcomer: "_Identity") -> bool:
        away_s = newcomer.since - self.seen_t
        return -HIDDEN_S < away_s <= RETURN_WITHIN_S and any(
            head.near(self.head, RETURN_HEADS + RETURN_HEADS_PER_S * away_s)
            and 1 / RETURN_SIZE_RATIO < head.size / self.head.size < RETURN_SIZE_RATIO
            for head in (newcomer.first_head, newcomer.head)
        )

    def looks_unchanged(self, bgr: Image | None) -> bool:
        """A face that is detected only now and then has not left: its pixels are still there."""
        if bgr is None or self.patch is None or self.has_moved:
            return False
        return bool(cv2.absdiff(self.patch[0].cut(bgr, 12), self.patch[1]).mean() < UNCHANGED_LEVELS)


class Tracker:
    def __init__(self, options: Options, admission: Admission, ids: Iterator[int]) -> None:
        self._options, self._admission, self._ids = options, admission, ids
        self._tuning = PresenceTuning().tuned("presence", options.tuning)
        self._tracks: list[_Identity] = []
        self._absent: list[_Identity] = []
        self._posters: Posters[_Identity] = Posters()
        self._frame_t = -math.inf

    def configure(self, options: Options) -> None:
        self._options, self._tuning = options, PresenceTuning().tuned("presence", options.tuning)

    def watch_posters(self, bgr: Image | None, t: float) -> None:
        """Before the networks run, so that they are spared the posters."""
        heads = [track.head for track in self._tracks if track.seen_t == self._frame_t]
        for track, is_alive in self._posters.watch(bgr, t, heads):  # they may have been taken for one wrongly
            track.seen_t = t
            track.liveness.is_alive |= is_alive
            if track.id and track not in self._absent and all(each.id != track.id for each in self._tracks):
                self._absent = [*(each for each in self._absent if each.id != track.id), track]
        self._admission.posters = self._posters.in_view()

    def update(
        self, seen: Sequence[Landmarks], bgr: Image | None, t: float, camera: CameraModel, still: bool
    ) -> People:
        seen = sorted((each for each in seen if self._admission.in_zone(each.head)), key=lambda each: each.head.x)
        for track in [track for track in self._tracks if self._is_gone(track, bgr, t)]:
            self._dismiss(track)
        known = list(self._tracks)
        in_doubt = len(known) > 1 or any(t - track.seen_t > UNCONFIRMED_GONE_S for track in known)
        colours = [_colour(bgr, each.head) if in_doubt and bgr is not None else None for each in seen]
        costs = [
            [
                math.inf if self._is_stranger(track, each.head, bgr, t) else track.cost(each.head, colour, t)
                for track in known
            ]
            for each, colour in zip(seen, colours)
        ]
        pairs = pair_up(costs, limit=1.0)
        for index, match in pairs.items():
            known[match].update(seen[index], bgr, t)
        for index, each in enumerate(seen):
            if index not in pairs:
                self._add(each, bgr, t)
        is_judged = bgr is not None and not still
        if bgr is not None and is_judged:
            self._drop_posters(bgr, t)
        self._absent = [track for track in self._absent if t - track.seen_t < RETURN_WITHIN_S + REMEMBERED_LONGER_S]
        for track in [track for track in self._tracks if track.id is None]:
            self._confirm(track, t, still)
            if track.id is None and track.seen_t == t:
                track.earlier.append((t, track.person(0, t, camera, is_judged)))
        self._frame_t = t
        people = (track.person(track.id, t, camera, is_judged) for track in self._tracks if track.id)
        return People(people, self._admission.untracked(t, [track.head for track in self._tracks]))

    def earlier(self, person: int) -> list[tuple[float, Person]]:
        kept = next(each for each in self._tracks if each.id == person).earlier
        return [kept.popleft() for _ in range(len(kept))]

    def last_seen(self) -> dict[int, float]:
        return {track.id: track.seen_t for track in self._tracks if track.id}

    def rescale(self, x: float, y: float) -> None:
        """The same view now comes `x` times as wide and `y` times as high."""
        for track in {*self._tracks, *self._absent, *self._posters.taken_for()}:
            track.rescale(x, y)
        self._posters.rescale(x, y)

    def _is_gone(self, track: _Identity, bgr: Image | None, t: float) -> bool:
        missed = track.seen_t < self._frame_t  # at a low frame rate, the time since the last frame is no absence
        if track.id is None:
            return t - track.seen_t > UNCONFIRMED_GONE_S and missed
        if t - track.seen_t <= self._tuning.lost_after_s or not missed:
            return False
        is_taken = any(each.seen_t == self._frame_t and each.head.near(track.head, 0.6) for each in self._tracks)
        return is_taken or self._admission.is_poster(track.head) or not track.looks_unchanged(bgr)

    def _is_stranger(self, track: _Identity, head: Region, bgr: Image | None, t: float) -> bool:
        """Whether this head, which turns up while they are hidden, is over quite other clothes."""
        if bgr is None or t - track.seen_t < HIDDEN_S or track.seen_t == self._frame_t:
            return False
        company = (each for each in self._tracks if each is not track and each.since <= track.seen_t)
        if any(each.head.near(at, OVERLAP_HEADS) for each in company for at in (head, track.head)):
            return False  # what is below the chin may be the neighbour's
        return CLEARLY_OTHER_CLOTHES < track.clothes.difference(Clothes.at(bgr, head)) < math.inf

    def _dismiss(self, track: _Identity) -> None:
        self._tracks.remove(track)
        if track.id:
            self._absent.append(track)

    def _add(self, seen: Landmarks, bgr: Image | None, t: float) -> None:
        if any(t - track.seen_t < UNCONFIRMED_GONE_S and track.head.near(seen.head, 0.6) for track in self._tracks):
            return  # the same person twice
        if bgr is not None and seen.face is not None and self._posters.recognise(bgr, face_of(seen), t):
            return
        if len(self._tracks) >= self._options.max_people:
            stalest = min(self._tracks, key=lambda track: track.seen_t)
            if t - stalest.seen_t > HIDDEN_S:
                self._dismiss(stalest)
        track, before = _Identity(seen.head, t, self._options.mirrored), list(self._tracks)
        track.update(seen, bgr, t)
        self._admission.admit(self._tracks, track, t)
        self._absent += [each for each in before if each.id and each not in self._tracks]

    def _drop_posters(self, bgr: Image, t: float) -> None:
        for track in list(self._tracks):
            if not self._admission.is_poster(track.head):
                track.liveness.look(bgr, track.face if track.face_t == t else None, t)
            if picture := track.liveness.flat_picture:
                self._tracks.remove(track)
                self._posters.add(*picture, track, t)
                track.liveness, track.was_poster = Liveness(), True

    def _confirm(self, track: _Identity, t: float, still: bool) -> None:
        """Gives a newcomer an id once they have been seen for long enough: their own, if they were here just now."""
        wait_s = 0 if still else self._tuning.wait_s(track.face is not None)
        seen_s = track.seen_t - track.since
        if seen_s < wait_s:
            return
        hidden = [each for each in self._tracks if each.id and each.seen_t < track.since]
        others = {
            each: each.clothes.difference(track.clothes) / (CLEARLY_OTHER_CLOTHES if each in hidden else OTHER_CLOTHES)
            for each in (*hidden, *self._absent)
            if each.could_return_as(track)
        }
        before = min((each for each in others if others[each] < 1), key=others.__getitem__, default=None)
        track.liveness.is_alive |= bool(before and before.liveness.is_alive and before.was_poster)
        if self._posters.was_at(track.head) and not track.liveness.is_alive:
            return  # it may be that poster, in another light
        if before is None:
            # They may be coming out from behind something, with their clothes still hidden.
            if seen_s >= wait_s + EMERGING_S or min(others.values(), default=math.inf) == math.inf:
                track.id = next(self._ids)
        elif before in hidden:
            track.id, track.since = before.id, before.since
            track.liveness.is_alive |= before.liveness.is_alive
            self._tracks.remove(track)
            self._tracks[self._tracks.index(before)] = track
        else:
            track.id = before.id
            self._absent.remove(before)
        if before and track.liveness.is_alive:
            self._posters.forget(before)


def _colour(bgr: Image, head: Region) -> Floats:
    """Of their chest: less telling than `Clothes`, but cheap enough for every frame."""
    return Region(head.x, head.y + 1.6 * head.size, head.size).tensor(bgr, 4).reshape(3, -1).sum(axis=1) * (255 / 16)
