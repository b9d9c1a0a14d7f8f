"""Shows pictures and landmarks as cameras with other lenses would, using OpenCV's own models of those lenses."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from readroom import Calibration
from readroom.core.numeric import Floats, Image

WIDTH = 1280
HEIGHT = 720
SOURCE_FOV_DEG = 60.0  # that a webcam's picture is taken to have


def ideal(fov_deg: float, is_fisheye: bool = False) -> Calibration:
    """Returns the calibration of a perfect pinhole or equidistant lens."""
    half = math.radians(fov_deg) / 2
    focal_px = WIDTH / 2 / (half if is_fisheye else math.tan(half))
    matrix = [[focal_px, 0, (WIDTH - 1) / 2], [0, focal_px, (HEIGHT - 1) / 2], [0, 0, 1]]
    return Calibration(matrix, [0, 0, 0, 0], WIDTH, HEIGHT, "fisheye" if is_fisheye else "pinhole")


def project(lens: Calibration, points: Floats) -> Floats:
    """Returns the pixels, counted from the picture's corner, at which points before the camera appear."""
    model = cv2.fisheye if lens.lens == "fisheye" else cv2
    arguments = np.zeros(3), np.zeros(3), np.reshape(lens.matrix, (3, 3)), np.array(lens.coefficients)
    return model.projectPoints(np.array(points, np.float64)[None], *arguments)[0].reshape(-1, 2) + 0.5


def turn(bearing_deg: float, down_deg: float = 0.0) -> Floats:
    """Returns the rotation that moves what is straight ahead to this far right, and this far down."""
    return cv2.Rodrigues(np.radians([0.0, bearing_deg, 0]))[0] @ cv2.Rodrigues(np.radians([-down_deg, 0, 0.0]))[0]


@dataclass(frozen=True)
class TurnedCamera:
    """Stands where a webcam stood, with another lens, and is turned so that the webcam's view lies to one side."""

    lens: Calibration
    bearing_deg: float
    down_deg: float = 0.0

    @cached_property
    def _source_plane(self) -> Floats:
        """For each pixel, the point that it shows on the webcam's image plane, at a focal length of 1."""
        matrix, coefficients = np.reshape(self.lens.matrix, (3, 3)), np.array(self.lens.coefficients)
        pixels = np.mgrid[:HEIGHT, :WIDTH][::-1].reshape(2, -1).T[None].astype(np.float64)
        model = cv2.fisheye if self.lens.lens == "fisheye" else cv2
        plane = model.undistortPoints(pixels, matrix, coefficients).reshape(-1, 2)
        rays = np.column_stack([plane, np.ones(len(plane))]) @ turn(self.bearing_deg, self.down_deg)
        return (rays[:, :2] / np.maximum(rays[:, 2:], 1e-3)).reshape(HEIGHT, WIDTH, 2).clip(-9, 9).astype(np.float32)

    def show(self, bgr: Image) -> Image:
        """Returns what it sees of the webcam's picture, with grey all around."""
        size = np.array(bgr.shape[1::-1], np.float32)
        source = self._source_plane * (size[0] / 2 / math.tan(math.radians(SOURCE_FOV_DEG) / 2)) + (size - 1) / 2
        return cv2.remap(bgr, source[..., 0], source[..., 1], cv2.INTER_LINEAR, borderValue=(120, 120, 120))
