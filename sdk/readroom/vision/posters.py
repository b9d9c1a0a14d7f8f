"""The faces that were found to be pictures. Their pixels are watched in place of running networks on them."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from readroom.core.numeric import Image
from readroom.vision.region import Region
from readroom.vision.template import FaceChange, Template

LOOK_EVERY_S = 0.06  # so as not to miss the blink of someone who was taken for one
LOOK_FOR_HIDDEN_EVERY_S = 0.19
MOST_POSTERS = 16
FORGET_AFTER_S = 600.0  # out of view for this long, as behind a visitor
REACH_HEADS = 0.5  # a head this near to a poster's could be it
MAX_SIZE_RATIO = 1.8

T = TypeVar("T")


def _could_be(head: Region, poster: Region) -> bool:
    is_near = math.dist(head[:2], poster[:2]) < REACH_HEADS * poster.size
    return is_near and 1 / MAX_SIZE_RATIO < head.size / poster.size < MAX_SIZE_RATIO


@dataclass(eq=False)
class _Poster(Generic[T]):
    number: int
    template: Template
    head: Region
    taken_for: T
    seen_t: float
    looked_t: float
    is_in_view: bool = True


class Posters(Generic[T]):
    """Holds the known posters, each with the person whom it was taken for."""

    def __init__(self) -> None:
        self._posters: list[_Poster[T]] = []
        self._numbers = itertools.count()

    def add(self, template: Template, head: Region, taken_for: T, t: float) -> None:
        self._posters.append(_Poster(next(self._numbers), template, head, taken_for, t, t))
        if len(self._posters) > MOST_POSTERS:
            self._posters.remove(min(self._posters, key=lambda each: each.seen_t))

    def watch(self, bgr: Image | None, t: float, heads: Sequence[Region]) -> list[tuple[T, bool]]:
        """Returns whom each poster that has just changed was taken for, and whether the change was a sign of life.

        One that is out of view is looked for only while one of `heads` is in its place.
        """
        self._posters = [each for each in self._posters if bgr is not None and t - each.seen_t < FORGET_AFTER_S]
        changed = []
        for poster in list(self._posters):
            is_wanted = poster.is_in_view or any(_could_be(head, poster.head) for head in heads)
            every_s = LOOK_EVERY_S if poster.is_in_view else LOOK_FOR_HIDDEN_EVERY_S
            if bgr is None or not is_wanted or t - poster.looked_t < every_s:
                continue
            verdict, head, _ = poster.template.compare(bgr, poster.head)
            was_in_view, poster.looked_t = poster.is_in_view, t
            poster.is_in_view = verdict in (FaceChange.SAME, FaceChange.UNCLEAR)
            if poster.is_in_view:
                poster.head, poster.seen_t = head if verdict is FaceChange.SAME else poster.head, t
            elif was_in_view:
                changed.append((poster.taken_for, verdict is FaceChange.MOVED_WITHIN))
                if verdict is FaceChange.MOVED_WITHIN:
                    self._posters.remove(poster)
        return changed

    def recognise(self, bgr: Image, face: Region, t: float) -> bool:
        """Says whether a new face is one of the posters, come back into view."""
        for poster in self._posters:
            if not poster.is_in_view:
                verdict, head, _ = poster.template.compare(bgr, face)
                if verdict in (FaceChange.SAME, FaceChange.UNCLEAR):
                    poster.head, poster.seen_t, poster.is_in_view = head, t, True
                    return True
        return False

    def forget(self, taken_for: T) -> None:
        self._posters = [each for each in self._posters if each.taken_for is not taken_for]

    def in_view(self) -> dict[int, Region]:
        """Returns the heads of the posters that are in view, each under a number of its own."""
        return {each.number: each.head for each in self._posters if each.is_in_view}

    def is_at(self, head: Region) -> bool:
        """Says whether this head could be that of a poster which is in view."""
        return any(each.is_in_view and _could_be(head, each.head) for each in self._posters)

    def was_at(self, head: Region) -> bool:
        """Says whether this head could be that of any poster, in view or not."""
        return any(_could_be(head, each.head) for each in self._posters)

    def taken_for(self) -> list[T]:
        return [each.taken_for for each in self._posters]

    def rescale(self, x: float, y: float) -> None:
        for each in self._posters:
            each.head = each.head.stretched(x, y)
