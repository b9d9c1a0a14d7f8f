"""Decides when a face's eyes are measured: a few times a second, and on every frame while the lids move."""

import math

import numpy as np

from readroom._core import Means, Patch
from readroom.core.numeric import Floats, Image
from readroom.core.rates import Rates
from readroom.runtime.networks import Networks
from readroom.vision import measure
from readroom.vision.camera import CameraModel
from readroom.vision.face_shape import LEFT_EYE_INNER, LEFT_EYE_OUTER, RIGHT_EYE_INNER, RIGHT_EYE_OUTER
from readroom.vision.lens_view import measure_eyes

MIN_FACE_PX = 36  # between the outer eye corners; an iris is then 5 pixels across
PATCH_PX = 12
PATCH_SHARE = 0.5  # of the region that the iris network looks at
# These are changes of an eye's patch, as shares of its contrast.
MAX_UNCHANGED_SHARE = 0.2
MIN_LID_MOVE_SHARE = 0.4
MAX_SETTLED_ASPECT_CHANGE = 0.03  # between two measurements
LONGEST_UNMEASURED_S = 0.95
_OUTER_CORNERS = Means([LEFT_EYE_OUTER], [RIGHT_EYE_OUTER])
_EYES = Means([LEFT_EYE_OUTER, LEFT_EYE_INNER], [RIGHT_EYE_INNER, RIGHT_EYE_OUTER])


class EyeTrack:
    """Follows one face's irises and lids, and spares the iris network while the eyes' pixels stay the same."""

    def __init__(self) -> None:
        self.irises: Floats | None = None
        """The irises' centres, only on a frame in which they were measured, or seen not to have moved."""
        self.aspect: float | None = None
        """The eyes' height over their width, when they were last measured."""
        self.are_covered = False
        """Whether dark glasses hide the eyes. There are then no irises and no aspect."""
        self._patches = Patch(PATCH_PX), Patch(PATCH_PX)
        self._from_corners: Floats | None = None
        self._measured_t = self._reported_t = -math.inf
        self._moving = False

    def is_due(self, bgr: Image, mesh: Floats, t: float, rates: Rates, is_carried: bool) -> bool:
        """Returns whether `measure` must run on this frame. `is_carried` says that the face has only shifted."""
        self.irises = None
        if math.dist(*_OUTER_CORNERS(mesh)) < MIN_FACE_PX:
            self.aspect = self._from_corners = None
            return False
        is_time = t - self._reported_t >= rates.eyes_s
        if self._from_corners is None or (
            is_time and (not rates.propagates or t - self._measured_t > LONGEST_UNMEASURED_S)
        ):
            return True
        if not is_time and (not rates.follows_lids or (is_carried and not self._moving)):
            return False
        regions = (each.scaled(PATCH_SHARE) for each in measure.eye_regions(mesh))
        change = min(patch.follow(bgr, region)[2] for patch, region in zip(self._patches, regions))
        if change > (MAX_UNCHANGED_SHARE if is_time or self._moving else MIN_LID_MOVE_SHARE):
            return True
        if is_time:
            self.irises, self._reported_t = self._from_corners + _between_corners(mesh), t
        return False

    def measure(
        self, networks: Networks, bgr: Image, mesh: Floats, t: float, camera: CameraModel | None = None
    ) -> None:
        """Runs the iris network on both eyes."""
        self.irises, aspect = measure_eyes(networks, bgr, mesh, camera)
        self._moving = self.aspect is not None and abs(aspect - self.aspect) > MAX_SETTLED_ASPECT_CHANGE
        self.aspect, self._from_corners = aspect, self.irises - _between_corners(mesh)
        self._measured_t = self._reported_t = t
        for patch, region in zip(self._patches, measure.eye_regions(mesh)):
            patch.remember(bgr, region.scaled(PATCH_SHARE))


def _between_corners(mesh: Floats) -> Floats:
    """Returns the point between each eye's corners."""
    return np.array(_EYES(mesh), np.float32)[:, :2]
