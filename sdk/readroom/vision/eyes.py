"""Decides when a face's eyes are measured: a few times a second, and on every frame while the lids move."""

import math
import statistics
from collections.abc import Sequence

import numpy as np

from readroom._core import Means, Patch
from readroom.core.numeric import Floats, Image
from readroom.core.rates import Rates
from readroom.runtime.networks import Networks
from readroom.vision import measure
from readroom.vision.camera import CameraModel
from readroom.vision.face_shape import LEFT_EYE_INNER, LEFT_EYE_OUTER, RIGHT_EYE_INNER, RIGHT_EYE_OUTER
from readroom.vision.lens_view import measure_eyes
from readroom.vision.region import Region

MIN_FACE_PX = 36  # between the outer eye corners; an iris is then 5 pixels across
PATCH_PX = 12
PATCH_SHARE = 0.5  # of the region that the iris network looks at
# These are changes of an eye's patch, as shares of its contrast.
MAX_UNCHANGED_SHARE = 0.2
MIN_LID_MOVE_SHARE = 0.4
MAX_SETTLED_ASPECT_CHANGE = 0.03  # between two measurements
LONGEST_UNMEASURED_S = 0.95
COVERED_EVERY_S = 0.3  # between looks at whether glasses have come off

# Even a shut or shaded eye has bright parts, on its lower lid or its white. Behind dark glasses there are none. They
# are compared with the person's own skin, and in red, which skin reflects most and a tinted lens passes least.
SKIN_POINTS = [4, 5, 195, 205, 425, 206, 426, 151, 9, 199, 187, 411]  # of the mesh: nose, cheeks, forehead and chin
EYE_AND_LOWER_LID = np.s_[5:, 1:-1]  # of a patch; above that is the brow's shadow
BRIGHT_SHARE = 0.3  # of those pixels
BLACK_LEVEL = 8  # added to every level, so that ratios in the dark are not mere noise
COVERED_BELOW_RATIO = 0.52  # of their bright parts to the skin
UNCOVERED_ABOVE_RATIO = 0.6
MIN_CONTRAST_RATIO = 1.06  # of their brightest to their darkest: a mirrored lens may be bright, but shows no eye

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
        if self.are_covered:
            return t - self._measured_t >= max(rates.eyes_s, COVERED_EVERY_S)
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

    def measure(self, networks: Networks, bgr: Image, mesh: Floats, t: float, camera: CameraModel) -> None:
        """Runs the iris network on both eyes, unless they are covered: it would draw irises on the lenses."""
        regions = [each.scaled(PATCH_SHARE) for each in measure.eye_regions(mesh)]
        limit = UNCOVERED_ABOVE_RATIO if self.are_covered else COVERED_BELOW_RATIO
        self.are_covered = _are_covered(bgr, mesh, regions, limit)
        self._measured_t = self._reported_t = t
        if self.are_covered:
            self.irises = self.aspect = self._from_corners = None
            return
        self.irises, aspect = measure_eyes(networks, bgr, mesh, camera)
        self._moving = self.aspect is not None and abs(aspect - self.aspect) > MAX_SETTLED_ASPECT_CHANGE
        self.aspect, self._from_corners = aspect, self.irises - _between_corners(mesh)
        for patch, region in zip(self._patches, regions):
            patch.remember(bgr, region)


def _are_covered(bgr: Image, mesh: Floats, regions: Sequence[Region], min_ratio: float) -> bool:
    """Returns whether both eyes are darker than this share of the skin, or have no detail at all."""
    x, y = mesh[SKIN_POINTS, :2].clip(0, np.array(bgr.shape[1::-1]) - 1).astype(int).T
    skin = statistics.median(bgr[y, x, 2].tolist()) + BLACK_LEVEL
    for region in regions:
        patch = region.cut(bgr, PATCH_PX)[EYE_AND_LOWER_LID]
        reds, greens = (sorted(patch[..., channel].ravel().tolist()) for channel in (2, 1))
        is_bright = reds[int(len(reds) * (1 - BRIGHT_SHARE))] + BLACK_LEVEL >= min_ratio * skin
        has_detail = greens[-1] + BLACK_LEVEL >= MIN_CONTRAST_RATIO * (greens[0] + BLACK_LEVEL)
        if is_bright and has_detail:
            return False
    return True


def _between_corners(mesh: Floats) -> Floats:
    """Returns the point between each eye's corners."""
    return np.array(_EYES(mesh), np.float32)[:, :2]
