"""Shows a part of a wide picture as a camera that was aimed straight at it would.

Toward its edges a wide lens stretches a face, and makes one half larger than the other. The networks take that for a
nearer head that is turned, with narrowed eyes. So they are given a straightened picture, and angles are read in one.
"""

import math

import cv2
import numpy as np

from readroom._core import bounds
from readroom.core.numeric import Floats, Image
from readroom.runtime.networks import Networks
from readroom.vision import measure
from readroom.vision.camera import CameraModel
from readroom.vision.region import Region

MAX_SIDE_PX = 512  # of a straightened picture: enough for the face and iris networks
MAX_FITTED_FOCAL_LENGTHS = 0.25  # from the centre; a fisheye's bending can be fitted only over a small part
MIN_FITTED_PX = 4.0
CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], np.float32)


class StraightView:
    """Maps between the picture and a level view whose axis passes through the centre of a region.

    The view is a square that holds the region at any angle. Areas at its centre are as large as in the picture, unless
    its side would then be over `max_side_px`.
    """

    def __init__(self, camera: CameraModel, around: Region, max_side_px: float = math.inf) -> None:
        reach_px = max(MIN_FITTED_PX, min(around.size / 3, MAX_FITTED_FOCAL_LENGTHS * camera.focal_px))
        corners = CORNERS * reach_px + np.array(around[:2], np.float32)
        seen = _on_image_plane(camera, around, corners)
        px_per_radian = 2 * reach_px / math.sqrt(max(cv2.contourArea(seen), 1e-12))
        side_px = math.sqrt(2) * max(around.size, 1.0)
        self.zoom = min(1.0, max_side_px / side_px)
        """The view's scale, where the picture's is 1."""
        self.px_per_radian = self.zoom * px_per_radian
        """The view's focal length."""
        self._side = math.ceil(self.zoom * side_px)
        self._to_view = cv2.getPerspectiveTransform(corners, seen * np.float32(self.px_per_radian) + self._side / 2)
        self._to_picture = cv2.invert(self._to_view)[1]

    def picture(self, bgr: Image) -> Image:
        """Returns what the view shows of the picture."""
        to_centres = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])  # OpenCV counts from the centres of pixels
        warp = np.linalg.inv(to_centres) @ self._to_picture @ to_centres
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(bgr, warp, (self._side, self._side), flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def to_view(self, points: Floats) -> Floats:
        """Returns points of the picture as the view shows them. A third column, depth, is only scaled."""
        return _mapped(points, self._to_view, self.zoom)

    def to_picture(self, points: Floats) -> Floats:
        """Returns points of the view as the picture shows them."""
        return _mapped(points, self._to_picture, 1 / self.zoom)

    def region_to_view(self, region: Region) -> Region:
        """Returns a region of the picture as the view shows it."""
        return _mapped_region(region, self._to_view, self.zoom)

    def region_to_picture(self, region: Region) -> Region:
        """Returns a region of the view as the picture shows it."""
        return _mapped_region(region, self._to_picture, 1 / self.zoom)


def measure_face(networks: Networks, bgr: Image, region: Region, camera: CameraModel) -> measure.Measured:
    """Runs the face mesh on a region as `measure.face` does, but on a straightened picture if the lens is wide."""
    if not camera.is_wide:
        return measure.face(networks, bgr, region)
    view = StraightView(camera, region, MAX_SIDE_PX)
    found = measure.face(networks, view.picture(bgr), view.region_to_view(region))
    return found._replace(points=view.to_picture(found.points), region=view.region_to_picture(found.region))


def measure_eyes(networks: Networks, bgr: Image, mesh: Floats, camera: CameraModel) -> tuple[Floats, float]:
    """Returns the irises and the eyes' aspect as `measure.eyes` does, from a straightened picture if need be."""
    if not camera.is_wide:
        return measure.eyes(networks, bgr, measure.eye_regions(mesh))
    x, y, width, height = bounds(mesh, 0)
    view = StraightView(camera, Region(x, y, max(width, height)), MAX_SIDE_PX)
    irises, aspect = measure.eyes(networks, view.picture(bgr), measure.eye_regions(view.to_view(mesh)))
    return view.to_picture(irises), aspect


def _on_image_plane(camera: CameraModel, centre: Region, points: Floats) -> Floats:
    """Returns where points fall for a level pinhole camera of focal length 1 that is aimed at `centre`."""
    x, y, z = camera.ray(centre.x, centre.y)
    pan, level = math.atan2(x, z), math.hypot(x, z)
    axes = [(math.cos(pan), 0, -math.sin(pan)), (-y * math.sin(pan), level, -y * math.cos(pan)), (x, y, z)]
    rays = np.array([camera.ray(*point) for point in points.tolist()]) @ np.array(axes).T
    return (rays[:, :2] / rays[:, 2:]).astype(np.float32)


def _mapped(points: Floats, homography: Floats, zoom: float) -> Floats:
    mapped = points.astype(np.float32) * np.float32(zoom)
    mapped[:, :2] = cv2.perspectiveTransform(points[None, :, :2].astype(np.float32), homography)[0]
    return mapped


def _mapped_region(region: Region, homography: Floats, zoom: float) -> Region:
    rightward = (region.x + math.cos(region.angle), region.y + math.sin(region.angle))
    (x, y), (right_x, right_y) = cv2.perspectiveTransform(np.array([[region[:2], rightward]]), homography)[0].tolist()
    return Region(x, y, zoom * region.size, math.atan2(right_y - y, right_x - x))
