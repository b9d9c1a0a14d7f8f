"""Follows one hand of a body, for as long as its wrist is lifted."""

import math

import numpy as np

from readroom._core import Patch
from readroom.core.arrays import Floats, Image
from readroom.core.rates import Rates
from readroom.core.state import Joint
from readroom.runtime.networks import Networks
from readroom.vision import measure
from readroom.vision.body_shape import is_lifted
from readroom.vision.detect import PALMS
from readroom.vision.region import Region

SEARCH_EVERY_S = 0.45
MIN_HEAD_PX = 20  # fingers can't be told apart on a smaller person
KEEP_SCORE = 0.6
PATCH_PX, PATCH_OF_REGION, UNCHANGED, LONGEST_PROPAGATION_S = 24, 0.7, 0.35, 0.95


class HandTrack:
    def __init__(self, side: int) -> None:
        self.points: Floats | None = None
        """Set only on a frame in which they were measured, or seen not to have moved."""
        self._side = side
        self._from_wrist: Region | None = None  # relative, so that the region moves with the arm
        self._last: measure.Measured | None = None
        self._patch = Patch(PATCH_PX)
        self._t = self._measured_t = -math.inf

    def is_due(self, bgr: Image, joints: Floats, head_px: float, t: float, rates: Rates) -> bool:
        self.points = None
        if head_px < MIN_HEAD_PX or not is_lifted(joints, self._side):
            self._from_wrist = None
            return False
        if t - self._t < (rates.hand_s if self._from_wrist else SEARCH_EVERY_S * rates.search):
            return False
        self._t = t
        if self._from_wrist and self._last and rates.propagates and t - self._measured_t < LONGEST_PROPAGATION_S:
            x, y, change = self._patch.follow(bgr, self._last.region.scaled(PATCH_OF_REGION))
            if change < UNCHANGED:
                self.points = self._last.points + np.array([x, y, 0], np.float32)
        return self.points is None

    def measure(self, networks: Networks, bgr: Image, joints: Floats, head_px: float, t: float) -> None:
        wrist, other = (joints[Joint.LEFT_WRIST + side].tolist() for side in (self._side, 1 - self._side))
        x, y = wrist[:2]
        if last := self._from_wrist:
            region = last.moved(x, y)
        else:
            palms = PALMS.find(networks, bgr, Region(x, y, 4.5 * head_px))
            if not palms:
                return
            region = min(palms, key=lambda palm: math.dist(palm.box[:2], (x, y))).region
        found = measure.hand(networks, bgr, region)
        if not last:  # the palm detector's region is rough
            found = measure.hand(networks, bgr, found.region)
        reach = math.dist(found.points[0, :2], (x, y))
        others = other[3] > wrist[3] / 2 and math.dist(found.points[0, :2], other[:2]) < reach / 2
        self._from_wrist = None
        if found.score >= KEEP_SCORE and reach < head_px and not others:
            self.points, self._last, self._measured_t = found.points, found, t
            self._from_wrist = found.region.moved(-x, -y)
            self._patch.remember(bgr, found.region.scaled(PATCH_OF_REGION))
