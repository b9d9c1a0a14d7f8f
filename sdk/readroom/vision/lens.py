"""Inverts a calibrated lens: finds the direction from which the light in a pixel came."""

import math
from functools import lru_cache

import numpy as np

from readroom.core.calibration import Calibration
from readroom.core.numeric import Floats

Ray = tuple[float, float, float]
"""A unit vector from the camera: to the right, down, and ahead."""

MAX_ANGLE_DEG = {"pinhole": 88.0, "fisheye": 130.0}  # from the optical axis
TABLE_SIZE = 2000
MIN_SLOPE = 0.1  # focal lengths for each radian: a fitted polynomial flattens and folds back beyond its data
TANGENTIAL_ROUNDS = 5


def ray_at(x: float, y: float, angle: float) -> Ray:
    """Returns the ray that leaves the optical axis by `angle` radians, toward the picture's direction (x, y)."""
    scale = math.sin(angle) / max(math.hypot(x, y), 1e-12)
    return x * scale, y * scale, math.cos(angle)


def calibrated_ray(calibration: Calibration, x: float, y: float) -> Ray:
    """Returns the ray through a point of the calibrated picture, in OpenCV's pixel coordinates.

    OpenCV's own `undistortPoints` stops short near the edge of a wide lens, and can't go past 90 degrees.
    """
    focal_x, skew, centre_x, _, focal_y, centre_y, *_ = calibration.matrix
    seen_y = (y - centre_y) / focal_y
    seen_x = (x - centre_x - skew * seen_y) / focal_x
    radii, angles = _radial_table(calibration)
    radial_x, radial_y = seen_x, seen_y
    for _ in range(TANGENTIAL_ROUNDS):
        ray = ray_at(radial_x, radial_y, float(np.interp(math.hypot(radial_x, radial_y), radii, angles)))
        if calibration.lens == "fisheye" or math.hypot(radial_x, radial_y) > radii[-2]:
            break
        shift_x, shift_y = _tangential_shift(calibration, ray[0] / ray[2], ray[1] / ray[2])
        radial_x, radial_y = seen_x - shift_x, seen_y - shift_y
    return ray


def _padded(calibration: Calibration) -> tuple[float, ...]:
    """Returns OpenCV's first twelve coefficients, with 0 for those that were not fitted."""
    return (*calibration.coefficients, *[0.0] * 12)[:12]


@lru_cache(maxsize=8)
def _radial_table(calibration: Calibration) -> tuple[Floats, Floats]:
    """Returns rising distances from the picture's centre, in focal lengths, and the angle that each one shows."""
    angles = np.linspace(0, math.radians(MAX_ANGLE_DEG[calibration.lens]), TABLE_SIZE)
    with np.errstate(all="ignore"):
        if calibration.lens == "fisheye":
            k1, k2, k3, k4, *_ = _padded(calibration)
            radii = angles * np.polyval([k4, k3, k2, k1, 1], angles**2)
        else:
            k1, k2, _, _, k3, k4, k5, k6, *_ = _padded(calibration)
            ideal = np.tan(angles)
            radii = ideal * np.polyval([k3, k2, k1, 1], ideal**2) / np.polyval([k6, k5, k4, 1], ideal**2)
        is_rising = np.diff(radii) > MIN_SLOPE * angles[1]
    count = 1 + int(np.argmin(np.append(is_rising, False)))
    # Beyond the part that can be trusted, the angle goes on as in an ideal fisheye.
    return np.append(radii[:count], radii[count - 1] + math.pi), np.append(angles[:count], angles[count - 1] + math.pi)


def _tangential_shift(calibration: Calibration, x: float, y: float) -> tuple[float, float]:
    """Returns what OpenCV's tangential and thin-prism terms add to a point of the undistorted picture."""
    _, _, p1, p2, _, _, _, _, s1, s2, s3, s4 = _padded(calibration)
    r2 = x * x + y * y
    return (
        2 * p1 * x * y + p2 * (r2 + 2 * x * x) + (s1 + s2 * r2) * r2,
        2 * p2 * x * y + p1 * (r2 + 2 * y * y) + (s3 + s4 * r2) * r2,
    )
