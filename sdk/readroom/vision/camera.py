"""Turns places in the upright picture into directions and distances, for any lens and a head of average size."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from readroom.core.calibration import Calibration, Lens
from readroom.core.options import Options
from readroom.vision.lens import Ray, calibrated_ray, ray_at
from readroom.vision.region import Region

HEAD_M = 0.15  # the size of a head's region: about its width
MAX_NARROW_FOV_DEG = 75.0
COSINE_AND_SINE = {0: (1, 0), 90: (0, 1), 180: (-1, 0), 270: (0, -1)}


@dataclass(frozen=True)
class CameraModel:
    """Describes the camera as it shows the upright picture."""

    width: int
    height: int
    fov_deg: float
    """The field of view across the upright picture. A calibration takes its place."""
    lens: Lens = "pinhole"
    calibration: Calibration | None = None
    rotate: int = 0
    """The degrees by which the calibrated picture was turned clockwise, to make it upright."""

    @classmethod
    def of(cls, options: Options, width: int, height: int) -> "CameraModel":
        """Returns the model for an upright picture of this size. The option `fov_deg` is of the unturned one."""
        fov_deg = options.fov_deg
        if options.rotate in (90, 270):
            if options.lens == "fisheye":
                fov_deg *= width / height
            else:
                fov_deg = math.degrees(2 * math.atan(math.tan(math.radians(fov_deg) / 2) * width / height))
        return cls(width, height, fov_deg, options.lens, options.calibration, options.rotate)

    def resized(self, width: int, height: int) -> "CameraModel":
        """Returns the same camera for pictures of another size."""
        return replace(self, width=width, height=height)

    @cached_property
    def focal_px(self) -> float:
        """The pixels that a radian spans in the middle of the picture."""
        if self.calibration:
            return self.calibration.matrix[0] * self._calibration_scale(self.calibration)
        half = math.radians(self.fov_deg) / 2
        return self.width / 2 / (half if self.lens == "fisheye" else math.tan(half))

    @cached_property
    def is_wide(self) -> bool:
        """Whether faces must be straightened before they are read.

        An ordinary lens stretches them by little. Its field of view is also often only the default, and wrong for a
        clip that was cropped or zoomed, where a correction would do harm.
        """
        if self.calibration or self.lens == "fisheye":
            return True
        own_width = self.height if self.rotate in (90, 270) else self.width
        return own_width / 2 / self.focal_px > math.tan(math.radians(MAX_NARROW_FOV_DEG) / 2) + 1e-9

    def ray(self, x: float, y: float) -> Ray:
        """Returns the direction in which a point of the upright picture lies."""
        right, down = x - self.width / 2, y - self.height / 2
        if self.calibration:
            return self._calibrated_ray(self.calibration, right, down)
        radius = math.hypot(right, down) / self.focal_px
        return ray_at(right, down, radius if self.lens == "fisheye" else math.atan(radius))

    def bearing_deg(self, head: Region) -> float:
        """Returns the angle from straight ahead to a head, positive to the picture's right."""
        right, _, ahead = self.ray(head.x, head.y)
        return math.degrees(math.atan2(right, ahead))

    def distance_m(self, head: Region) -> float:
        """Returns the distance to a head along the line of sight, which stays the same while the camera turns."""
        return HEAD_M * self.px_per_radian(head.x, head.y) / max(head.size, 1e-3)

    def px_per_radian(self, x: float, y: float) -> float:
        """Returns the scale of widths at a point of the picture, which a wide lens changes toward its edges."""
        if not self.is_wide:
            return math.hypot(self.focal_px, x - self.width / 2, y - self.height / 2)
        return 1 / max(math.dist(self.ray(x - 0.5, y), self.ray(x + 0.5, y)), 1e-9)

    def _calibration_scale(self, calibration: Calibration) -> float:
        """Returns the frames' pixels for each calibrated one. Frames of another shape are cropped from its middle."""
        width, height = (self.height, self.width) if self.rotate in (90, 270) else (self.width, self.height)
        return max(width / calibration.width, height / calibration.height)

    def _calibrated_ray(self, calibration: Calibration, right: float, down: float) -> Ray:
        cos, sin = COSINE_AND_SINE[self.rotate]
        scale = self._calibration_scale(calibration)
        # OpenCV puts whole numbers at the pixels' centres, where we put them at their corners.
        x = (right * cos + down * sin) / scale + (calibration.width - 1) / 2
        y = (down * cos - right * sin) / scale + (calibration.height - 1) / 2
        x, y, z = calibrated_ray(calibration, x, y)
        return x * cos - y * sin, y * cos + x * sin, z
