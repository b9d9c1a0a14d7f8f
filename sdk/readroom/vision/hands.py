"""Follows one hand of a body, for as long as its wrist is lifted."""

import math
from collections.abc import Iterator

import numpy as np

from readroom._core import Patch
from readroom.core.numeric import Floats, Image
from readroom.core.rates import Rates
from readroom.core.state import Joint
from readroom.runtime.networks import Networks
from readroom.vision import measure
from readroom.vision.body_shape import is_forearm_up, is_lifted
from readroom.vision.detect import PALMS
from readroom.vision.region import Region, angle_of

SEARCH_EVERY_S, SEARCH_RAISED_S, MOST_BACKOFF = 0.3, 0.12, 3  # times the number of searches that failed in a row
UPRIGHT = 0.6  # the cosine of the hand's angle from the vertical
MIN_HEAD_PX = 16  # fingers can't be told apart on a smaller person
KEEP_SCORE, WORTH_REFINING = 0.6, 0.2
HAND_JOINTS = (Joint.LEFT_WRIST, Joint.LEFT_PINKY, Joint.LEFT_INDEX)
WRIST_TO_CENTRE, HAND_REGION = 0.55, 2.2  # in head sizes
PATCH_PX, PATCH_OF_REGION, UNCHANGED, LONGEST_PROPAGATION_S = 24, 0.7, 0.35, 0.95


class HandTrack:
    def __init__(self, side: int) -> None:
        self.points: Floats | None = None
        """Set only on a frame in which they were measured, or seen not to have moved."""
        self._side = side
        self._from_wrist: Region | None = None  # relative, so that the region moves with the arm
        self._last: measure.Measured | None = None
        self._patch = Patch(PATCH_PX)
        self._misses = 0
        self._t = self._measured_t = -math.inf

    def is_due(self, bgr: Image, joints: Floats, head_px: float, t: float, rates: Rates) -> bool:
        self.points = None
        if head_px < MIN_HEAD_PX or not is_lifted(joints, self._side):
            self._from_wrist, self._misses = None, 0
            return False
        if self._from_wrist:
            every_s = rates.hand_upright_s if math.cos(self._from_wrist.angle) > UPRIGHT else rates.hand_s
        else:
            every_s = rates.search * (SEARCH_RAISED_S if is_forearm_up(joints, self._side) else SEARCH_EVERY_S)
            every_s *= min(self._misses, MOST_BACKOFF)
        if t - self._t < every_s:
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
        last, self._from_wrist = self._from_wrist, None
        self._misses += 1
        for region in self._guesses(networks, bgr, joints, head_px, last):
            found = measure.hand(networks, bgr, region)
            if not last and found.score >= WORTH_REFINING:  # a first guess is rough
                found = measure.hand(networks, bgr, found.region)
            reach = math.dist(found.points[0, :2], (x, y))
            others = other[3] > wrist[3] / 2 and math.dist(found.points[0, :2], other[:2]) < reach / 2
            if found.score >= KEEP_SCORE and reach < head_px and not others:
                self.points, self._last, self._measured_t = found.points, found, t
                self._from_wrist, self._misses = found.region.moved(-x, -y), 0
                self._patch.remember(bgr, found.region.scaled(PATCH_OF_REGION))
                return

    def _guesses(
        self, networks: Networks, bgr: Image, joints: Floats, head_px: float, last: Region | None
    ) -> Iterator[Region]:
        """Cheapest first: where it was, where the body's joints put it, and where the palm detector finds it."""
        wrist, little, index = (joints[each + self._side, :2] for each in HAND_JOINTS)
        x, y = wrist.tolist()
        if last:
            yield last.moved(x, y)
        angle = angle_of(wrist, (2 * index + little) / 3)
        reach = WRIST_TO_CENTRE * head_px
        yield Region(
            x + reach * math.cos(angle), y + reach * math.sin(angle), HAND_REGION * head_px, angle + math.pi / 2
        )
        if not last and (palms := PALMS.find(networks, bgr, Region(x, y, 4.5 * head_px))):
            yield min(palms, key=lambda palm: math.dist(palm.box[:2], (x, y))).region
