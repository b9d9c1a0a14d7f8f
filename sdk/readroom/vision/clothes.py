"""The colours below someone's chin, by which they are known again for some seconds. Nothing of the face is in them."""

import math
from collections import deque

import cv2
import numpy as np

from readroom.core.numeric import Floats, Image
from readroom.vision.region import Region

SPAN_HEADS, BELOW_HEADS = 1.8, 1.6  # a square from the chin down
ROWS, COLUMNS, SIDE_PX = 6, 3, 18
QUANTILES = [2, 9, 15]  # of a cell's 18 pixels: a pattern keeps these when it shifts
WEIGHTS = np.array([0.25, 1, 1], np.float32)  # of L, a and b: light and exposure change the first most
SAMPLES = 8  # so that some are from before whatever hid them came in front


class Clothes:
    def __init__(self) -> None:
        self._samples: deque[tuple[Floats, Floats]] = deque(maxlen=SAMPLES)

    @classmethod
    def at(cls, bgr: Image, head: Region) -> "Clothes":
        clothes = cls()
        clothes.add(bgr, head)
        return clothes

    def add(self, bgr: Image, head: Region) -> None:
        region = Region(head.x, head.y + BELOW_HEADS * head.size, SPAN_HEADS * head.size)
        lab = cv2.cvtColor(region.cut(bgr, SIDE_PX), cv2.COLOR_BGR2LAB)
        cells = lab.reshape(ROWS, SIDE_PX // ROWS, COLUMNS, -1, 3).swapaxes(1, 2).reshape(ROWS * COLUMNS, -1, 3)
        rows, columns = (
            np.abs(centre + ((np.arange(count) + 0.5) / count - 0.5) * region.size - length / 2) < length / 2
            for centre, count, length in ((region.y, ROWS, bgr.shape[0]), (region.x, COLUMNS, bgr.shape[1]))
        )
        in_picture = np.outer(rows, columns).ravel().astype(np.float32)
        self._samples.append((np.sort(cells, axis=1)[:, QUANTILES] * WEIGHTS, in_picture))

    def difference(self, other: "Clothes") -> float:
        """In levels, between the two samples that are most alike. Infinite if they have no cell in common."""
        if not self._samples or not other._samples:
            return math.inf
        (ours, we_show), (theirs, they_show) = (map(np.array, zip(*each._samples)) for each in (self, other))
        shared = we_show[:, None] * they_show
        apart = (np.abs(ours[:, None] - theirs).sum(axis=4).mean(axis=3) * shared).sum(axis=2)
        cells = shared.sum(axis=2)
        return float((apart[cells > 0] / cells[cells > 0]).min(initial=math.inf))
