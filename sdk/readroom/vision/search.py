"""Decides when and where a detector runs: seldom, and where the picture has changed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from readroom.core.numeric import Image
from readroom.vision.region import Region

THUMBNAIL_PX = 64
CHANGED_GREY_LEVELS = 14
CHANGED_THUMBNAIL_PX = 3
MAX_TILES_ACROSS = 4
EMPTY_PATIENCE = 3  # nobody enters an empty room without changing the picture
FOLLOW_UPS = 1  # after a change, so that a subject who has come to rest is not missed by one unlucky look


@dataclass(frozen=True)
class Pace:
    alone_s: float
    """Between looks while nobody is followed."""
    in_company_s: float
    unchanged_s: float
    """After this long, a part is searched again even though nothing has changed in it."""


@dataclass
class _Part:
    region: Region
    cells: tuple[slice, slice]
    seen: NDArray[np.uint8]
    t: float
    weight: float
    owed: int = 0


class Search:
    """Covers the picture with one whole view and, if `tile_px` is given, closer views for small subjects."""

    def __init__(self, pace: Pace, tile_px: float | None = None) -> None:
        self._pace, self._tile_px = pace, tile_px
        self._parts: list[_Part] = []
        self._last_t = -math.inf
        self._size = 0, 0

    def look_again(self) -> None:
        """At every part, in turn, whether or not it has changed."""
        for part in self._parts:
            part.owed = max(part.owed, 1)

    def is_time(self, t: float, in_company: bool, patience: float) -> bool:
        """Whether to ask what is `due`. `patience` multiplies the time between looks."""
        return t - self._last_t >= patience * (self._pace.in_company_s if in_company else self._pace.alone_s)

    def due(self, bgr: Image, t: float, followed: Sequence[Region], patience: float) -> list[Region]:
        """Everything on the first frame of a size; then one part at most. Change inside `followed` does not count."""
        self._last_t = t
        height, width = bgr.shape[:2]
        scale = THUMBNAIL_PX / max(height, width)
        thumbnail = _thumbnail(bgr, scale)
        if self._size != (width, height):
            self._size, self._parts = (width, height), []
            for index, region in enumerate(self._cover(width, height)):
                self._parts.append(_Part(region, _cells(region, scale), thumbnail, t, 1 if index else 4))
            return [part.region for part in self._parts]
        free = np.ones(thumbnail.shape, bool)
        for region in followed:
            free[_cells(region, scale)] = False
        for part in self._parts:
            if cv2.norm(thumbnail, part.seen, cv2.NORM_INF) <= CHANGED_GREY_LEVELS:
                continue
            changed = (cv2.absdiff(thumbnail, part.seen) > CHANGED_GREY_LEVELS) & free
            if changed[part.cells].sum() >= CHANGED_THUMBNAIL_PX:
                part.owed = 1 + FOLLOW_UPS
        longest_s = patience * self._pace.unchanged_s * (1 if followed else EMPTY_PATIENCE)
        waiting = [part for part in self._parts if part.owed or (t - part.t) * part.weight > longest_s]
        if not waiting:
            return []
        part = max(waiting, key=lambda part: (t - part.t) * part.weight)
        part.seen, part.t, part.owed = thumbnail, t, max(part.owed - 1, 0)
        return [part.region]

    def _cover(self, width: int, height: int) -> list[Region]:
        longest = max(width, height)
        regions = [Region(width / 2, height / 2, longest)]
        if self._tile_px and longest > 1.4 * self._tile_px:
            size = max(self._tile_px, longest / MAX_TILES_ACROSS * 1.1)
            regions += [Region(x, y, size) for y in _centres(height, size) for x in _centres(width, size)]
        return regions


def _centres(length: int, size: float) -> list[float]:
    """Of tiles that overlap by a tenth at least."""
    if length <= size:
        return [length / 2]
    return np.linspace(size / 2, length - size / 2, 1 + math.ceil((length - size) / (0.9 * size))).tolist()


def _thumbnail(bgr: Image, scale: float) -> NDArray[np.uint8]:
    width, height = (max(1, round(side * scale)) for side in bgr.shape[1::-1])
    sampled = cv2.cvtColor(cv2.resize(bgr, (width * 2, height * 2)), cv2.COLOR_BGR2GRAY)
    return cv2.resize(sampled, (width, height), interpolation=cv2.INTER_AREA)


def _cells(region: Region, scale: float) -> tuple[slice, slice]:
    rows, columns = (
        slice(max(0, int((centre - region.size / 2) * scale)), max(0, math.ceil((centre + region.size / 2) * scale)))
        for centre in (region.y, region.x)
    )
    return rows, columns
