"""From pixels to metres and degrees, for a pinhole camera and a head of average size."""

import math
from dataclasses import dataclass
from functools import cached_property

from readroom.core.options import Options
from readroom.vision.region import Region

HEAD_M = 0.15  # the size of a head's region: about its width


@dataclass(frozen=True)
class CameraModel:
    width: int
    height: int
    fov_deg: float
    """Horizontal, in the upright picture."""

    @classmethod
    def of(cls, options: Options, width: int, height: int) -> "CameraModel":
        """For an upright picture of this size. The option `fov_deg` runs along the camera's own width."""
        if options.rotate in (0, 180):
            return cls(width, height, options.fov_deg)
        half = math.atan(math.tan(math.radians(options.fov_deg) / 2) * width / height)
        return cls(width, height, math.degrees(2 * half))

    def resized(self, width: int, height: int) -> "CameraModel":
        """Returns the same camera for pictures of another size."""
        return CameraModel(width, height, self.fov_deg)

    @cached_property
    def focal_px(self) -> float:
        return self.width / 2 / math.tan(math.radians(self.fov_deg) / 2)

    def bearing_deg(self, head: Region) -> float:
        return math.degrees(math.atan2(head.x - self.width / 2, self.focal_px))

    def distance_m(self, head: Region) -> float:
        # Along the line of sight, so that it stays the same while the camera turns.
        ray_px = math.hypot(self.focal_px, head.x - self.width / 2, head.y - self.height / 2)
        return HEAD_M * ray_px / max(head.size, 1e-3)
