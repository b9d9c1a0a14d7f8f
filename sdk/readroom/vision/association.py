"""Decides which track each detected box, and each newly found head, belongs to."""

import math
from collections.abc import Sequence
from functools import cache

from readroom._core import assign, overlap
from readroom.core.numeric import Image
from readroom.vision.appearance import Appearance
from readroom.vision.person_detector import BoxDetection, is_same_person
from readroom.vision.person_track import CROWN_TO_CENTRE, MAX_DISTANCE, STRONG_SCORE, PersonTrack, head_in
from readroom.vision.rect import Rect
from readroom.vision.region import Region

HIDDEN_S = 0.5  # after being unseen for this long, someone else may be in their place
RECENT_S = 0.15  # a head that was measured this lately says where the person is better than their box does

# These are differences of appearance.
ALIKE = 0.2
OTHER_PERSON = 0.52
OTHER_BOX = 0.58  # a box places the hair and clothes more roughly than a face does
CLEARLY_OTHER_BOX = 0.72

MIN_WEAK_OVERLAP = 0.45
MIN_GROWN_SHARE = 0.55
MAX_TOP_SHIFT = 0.3  # of the box's size
OVERLAP_COST = 0.7
APPEARANCE_COST = 1.2
HIDDEN_COST = 0.15  # someone who was seen just now comes first

REACH_HEADS = 1.5  # how far off their course a head may turn up
REACH_HEADS_PER_S = 4.5  # half a walking pace
HEAD_SIZE_COST = 0.4  # for each factor of e
FIRST_APPEARANCE_SHARE = 0.4  # of its cost: place says more at first, and appearance after a second unseen
MAX_HEAD_MISFIT = 2.6  # the ratio of a head's size to the one that its box suggests
MIN_HEAD_DEPTH = -0.3
MAX_HEAD_DEPTH = 2.6  # head widths from the top of a box down to the head's centre, as under a raised arm


def match_boxes(
    detections: Sequence[BoxDetection], tracks: Sequence[PersonTrack], bgr: Image, t: float
) -> dict[BoxDetection, PersonTrack]:
    """Pairs detections with tracks in ByteTrack's order: strong ones with known people first, and weak ones last."""
    whole = Rect(0, 0, *bgr.shape[1::-1])

    @cache
    def looks(rect: Rect) -> Appearance:
        return Appearance.at(bgr, head_in(rect, whole), rect.y1)

    def cost(detection: BoxDetection, track: PersonTrack) -> float:
        shared, is_hidden = overlap(detection.rect, track.rect), t - track.seen_t > HIDDEN_S
        if t - track.face_t <= RECENT_S or (not track.has_box and not is_hidden):
            fit = head_misfit(track.head, detection.rect, whole)
            return fit if not track.has_box else (fit + 1 - shared) / 2
        if detection.score < STRONG_SCORE and (is_hidden or shared < MIN_WEAK_OVERLAP):
            return math.inf
        if track.is_entering(t) and not is_hidden and _has_grown_in(track.rect, detection.rect):
            return OVERLAP_COST * (1 - shared)
        if track.filter.distance(detection.rect) > MAX_DISTANCE and (
            is_hidden or not is_same_person(detection.rect, track.rect)
        ):
            return math.inf
        difference = track.appearance.difference(looks(detection.rect)) or 0.0
        if difference > (OTHER_BOX if is_hidden else CLEARLY_OTHER_BOX):
            return math.inf
        unlike = APPEARANCE_COST * max(difference - ALIKE, 0)
        return OVERLAP_COST * (1 - shared) + unlike + (HIDDEN_COST if is_hidden else 0)

    strong = [each for each in detections if each.score >= STRONG_SCORE]
    known = [each for each in tracks if each.is_confirmed]
    pairs: dict[BoxDetection, PersonTrack] = {}
    for boxes, candidates in ((strong, known), (detections, known), (detections, tracks)):
        free_boxes = [each for each in boxes if each not in pairs]
        free_tracks = [each for each in candidates if each not in pairs.values()]
        costs = [[cost(box, track) for track in free_tracks] for box in free_boxes]
        pairs |= {free_boxes[row]: free_tracks[column] for row, column in assign(costs, 1.0).items()}
    return pairs


def _has_grown_in(before: Rect, after: Rect) -> bool:
    """Says whether a box that the picture's edge cut short could have become this one, with the head at its top."""
    is_inside = max(before.share_in(after), after.share_in(before)) > MIN_GROWN_SHARE
    return is_inside and abs(before.y0 - after.y0) < MAX_TOP_SHIFT * before.size


def match_heads(
    heads: Sequence[Region], tracks: Sequence[PersonTrack], bgr: Image | None, whole: Rect, t: float
) -> dict[int, PersonTrack]:
    """Pairs heads, by their index, with the tracks that they could belong to."""

    @cache
    def looks(head: Region) -> Appearance:
        return Appearance() if bgr is None else Appearance.at(bgr, head, math.inf)

    def cost(head: Region, track: PersonTrack) -> float:
        unseen_s = t - track.seen_t
        is_hidden = unseen_s > HIDDEN_S
        if track.has_box and t - track.landmarks_t > RECENT_S and not is_hidden:
            return head_misfit(head, track.rect, whole)
        size = max(head.size, track.head.size)
        # They may have kept going, or stopped where they were hidden.
        stopped = math.dist(head[:2], track.last_seen_head[:2]) + unseen_s * size / 2
        apart = min(math.dist(head[:2], track.head[:2]), stopped) / size
        total = apart / (REACH_HEADS + REACH_HEADS_PER_S * unseen_s) + HIDDEN_COST * min(unseen_s, 1)
        total += HEAD_SIZE_COST * abs(math.log(head.size / track.head.size))
        if total < 1 and (is_hidden or len(tracks) > 1):
            difference = track.appearance.difference(looks(head)) or 0.0
            if is_hidden and difference > OTHER_PERSON:
                return math.inf
            total += APPEARANCE_COST * max(difference - ALIKE, 0) * min(FIRST_APPEARANCE_SHARE + unseen_s, 1)
        return total

    pairs = assign([[cost(head, track) for track in tracks] for head in heads], 1.0)
    return {row: tracks[column] for row, column in pairs.items()}


def head_misfit(head: Region, rect: Rect, whole: Rect) -> float:
    """Returns how badly a head fits at the top of a person's box: under 1 if it can be theirs, else infinite."""
    aside = abs(head.x - rect.centre[0]) / (rect.width / 2)
    depth = (head.y - rect.y0) / head.size
    ratio = math.log(head.size / head_in(rect, whole).size) / math.log(MAX_HEAD_MISFIT)
    # A box that the picture's edge cuts short may be hardly wider than the head.
    if aside > 1 or not MIN_HEAD_DEPTH < depth < MAX_HEAD_DEPTH or ratio < -1 or (ratio > 1 and head.size > rect.width):
        return math.inf
    return (aside + abs(depth - CROWN_TO_CENTRE) / MAX_HEAD_DEPTH + min(abs(ratio), 1)) / 3
