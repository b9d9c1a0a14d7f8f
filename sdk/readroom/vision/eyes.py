"""Decides when a face's eyes are measured: a few times a second, and on every frame while the lids move."""

import math

import numpy as np

from readroom._core import Means, Patch
from readroom.core.numeric import Floats, Image
from readroom.core.rates import Rates
from readroom.runtime.networks import Networks
from readroom.vision import measure

MIN_FACE_PX = 36  # between the outer eye corners; an iris is then 5 pixels across
PATCH_PX, PATCH_OF_REGION = 12, 0.5
UNCHANGED, LIDS_MOVE = 0.2, 0.4  # changes of an eye's patch
SETTLED = 0.03  # a change in aspect, between two looks, that is no longer movement
LONGEST_PROPAGATION_S = 0.95
_OUTER_CORNERS, _EYES = Means([33], [263]), Means([33, 133], [362, 263])


class EyeTrack:
    def __init__(self) -> None:
        self.irises: Floats | None = None
        """Set only on a frame in which they were measured, or seen not to have moved."""
        self.aspect: float | None = None
        self._patches = Patch(PATCH_PX), Patch(PATCH_PX)
        self._from_corners: Floats | None = None
        self._measured_t = self._reported_t = -math.inf
        self._moving = False

    def is_due(self, bgr: Image, mesh: Floats, t: float, rates: Rates, is_carried: bool) -> bool:
        """`is_carried` says that the face as a whole has not changed."""
        self.irises = None
        if math.dist(*_OUTER_CORNERS(mesh)) < MIN_FACE_PX:
            self.aspect = self._from_corners = None
            return False
        is_time = t - self._reported_t >= rates.eyes_s
        if self._from_corners is None or (
            is_time and (not rates.propagates or t - self._measured_t > LONGEST_PROPAGATION_S)
        ):
            return True
        if not is_time and (not rates.follows_lids or (is_carried and not self._moving)):
            return False
        regions = (each.scaled(PATCH_OF_REGION) for each in measure.eye_regions(mesh))
        change = min(patch.follow(bgr, region)[2] for patch, region in zip(self._patches, regions))
        if change > (UNCHANGED if is_time or self._moving else LIDS_MOVE):
            return True
        if is_time:
            self.irises, self._reported_t = self._from_corners + _between_corners(mesh), t
        return False

    def measure(self, networks: Networks, bgr: Image, mesh: Floats, t: float) -> None:
        regions = measure.eye_regions(mesh)
        self.irises, aspect = measure.eyes(networks, bgr, regions)
        self._moving = self.aspect is not None and abs(aspect - self.aspect) > SETTLED
        self.aspect, self._from_corners = aspect, self.irises - _between_corners(mesh)
        self._measured_t = self._reported_t = t
        for patch, region in zip(self._patches, regions):
            patch.remember(bgr, region.scaled(PATCH_OF_REGION))


def _between_corners(mesh: Floats) -> Floats:
    return np.array(_EYES(mesh), np.float32)[:, :2]
