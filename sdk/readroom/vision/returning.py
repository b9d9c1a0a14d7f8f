"""Recognises someone who was here a few seconds ago, by place, size, hair and clothes. It uses nothing of the face."""

import math
from collections.abc import Iterable

from readroom.vision.association import HIDDEN_S
from readroom.vision.person_track import PersonTrack

RETURN_WITHIN_S = 10.75  # ten seconds, and the time that it takes to lose a face and to find it again
RETURN_HEADS = 2.0  # how far from where they were last seen they may turn up
RETURN_HEADS_PER_S = 0.25
RETURN_SIZE_RATIO = 1.8
SAME_PERSON = 0.48  # the most that their appearance may differ by
SAME_PLACE_HEADS = 1.0  # for someone of whom only the face is in the picture


def earlier_selves(newcomer: PersonTrack, gone: Iterable[PersonTrack], cut_t: float) -> dict[PersonTrack, float]:
    """Returns those whom a newcomer could be by place and time, each with a misfit that is under 1 for a match.

    `cut_t` is when the whole picture last changed at once.
    """
    found = {}
    for track in gone:
        if _could_return_as(track, newcomer):
            difference = track.appearance.difference(newcomer.appearance)
            if difference is not None:
                found[track] = difference / SAME_PERSON
            elif track.appearance and not track.seen_t < cut_t <= newcomer.first_t < track.seen_t + HIDDEN_S:
                place = track.last_seen_head
                found[track] = math.dist(place[:2], newcomer.head[:2]) / (SAME_PLACE_HEADS * place.size)
    return found


def _could_return_as(track: PersonTrack, newcomer: PersonTrack) -> bool:
    away_s, place = newcomer.first_t - track.seen_t, track.last_seen_head
    return -HIDDEN_S < away_s <= RETURN_WITHIN_S and any(
        head.near(place, RETURN_HEADS + RETURN_HEADS_PER_S * away_s)
        and 1 / RETURN_SIZE_RATIO < head.size / place.size < RETURN_SIZE_RATIO
        for head in (newcomer.first_head, newcomer.head)
    )
