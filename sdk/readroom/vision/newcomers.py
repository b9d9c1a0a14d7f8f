"""Weighs the evidence that someone new is there. The detector also fires on furniture, and finds one person twice."""

import math
import statistics
from collections.abc import Sequence

from readroom._core import overlap
from readroom.vision.person_detector import BoxDetection
from readroom.vision.person_track import STRONG_SCORE, PersonTrack
from readroom.vision.rect import Rect

MIN_HEIGHT_SHARE = 0.12  # of the picture: a smaller box is nearly always a mistake
PART_SHARE = 0.75  # a box that has this much of itself inside another is taken for a part of that one
MAX_NEW_OVERLAP = 0.4  # with someone who is known
GROUP_HEIGHT_SHARE = 0.6  # a box around someone known, who is this much of its height, is around them and a neighbour
SAME_ANIMAL_OVERLAP = 0.5

# The mean score that a box needs over its last looks depends on what else speaks for it.
ALONE_SCORE = 0.48
STIRRING_SCORE = 0.3  # its pixels change, or it holds a body
MOVING_SCORE = 0.26
CONFIRMING_LOOKS = 3  # for a box that moves, which may have come out from behind something
MOVED_SIZES = 0.2  # of the box, against the background
SMALL_HEIGHT_SHARE = 0.25  # of the picture
SMALL_PENALTY = 0.05


def pets_among(detections: Sequence[BoxDetection]) -> list[Rect]:
    """Returns the boxes that are more likely a cat or a dog than a person."""
    people = [each for each in detections if not each.is_pet]
    return [
        pet.rect
        for pet in detections
        if pet.is_pet
        and not any(each.score > pet.score and overlap(each.rect, pet.rect) > SAME_ANIMAL_OVERLAP for each in people)
    ]


def could_be_someone_new(detection: BoxDetection, known: Sequence[Rect], pets: Sequence[Rect], whole: Rect) -> bool:
    """Says whether a box that no track has claimed should start one, beside the boxes of those who are in view."""
    rect = detection.rect
    if detection.score < STRONG_SCORE or rect.height < MIN_HEIGHT_SHARE * whole.height:
        return False
    if any(overlap(rect, pet) > SAME_ANIMAL_OVERLAP for pet in pets):
        return False
    for other in known:
        is_around = other.share_in(rect) > PART_SHARE and other.height > GROUP_HEIGHT_SHARE * rect.height
        if is_around or rect.share_in(other) > PART_SHARE or overlap(rect, other) > MAX_NEW_OVERLAP:
            return False
    return True


def is_a_person(track: PersonTrack, pets: Sequence[Rect], whole: Rect, is_still: bool) -> bool:
    """Says whether a track has shown enough: a face that is no pet's, or boxes that a body or motion bears out."""
    if not track.has_box:
        return not any(track.head.rect().share_in(pet) > PART_SHARE for pet in pets)
    if track.face_t > -math.inf:
        return True
    has_body = track.landmarks_t > -math.inf
    if len(track.scores) < 2 and not has_body and not is_still:
        return False
    scores = list(track.scores)
    if math.hypot(*track.travel) > MOVED_SIZES:
        needed, scores = MOVING_SCORE, scores[-CONFIRMING_LOOKS:]
    elif track.has_stirred or has_body:
        needed = STIRRING_SCORE
    else:
        needed = ALONE_SCORE
    if track.rect.height < SMALL_HEIGHT_SHARE * whole.height and not has_body:
        needed = min(needed + SMALL_PENALTY, ALONE_SCORE)
    return statistics.fmean(scores) >= needed
