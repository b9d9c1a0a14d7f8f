"""Cuts out the face as the small upright grey picture that the emotion model reads."""

import cv2
import numpy as np
from numpy.typing import NDArray

from readroom.core.numeric import Floats, Image
from readroom.core.state import Face
from readroom.vision.region import Region, angle_of

SIDE = 48  # in pixels
CROP_EYE_SPANS = 1.85  # from brows to chin, in distances between the outer eye corners
EYES_AND_MOUTH = [33, 133, 362, 263, 61, 291]


def crop(bgr: Image, face: Face) -> NDArray[np.uint8]:
    """Returns the face as 48 x 48 grey pixels, with the eyes level."""
    x, y = face.points[EYES_AND_MOUTH, :2].mean(axis=0).tolist()
    region = Region(x, y, CROP_EYE_SPANS * face.width_px, angle_of(face.points[33], face.points[263]))
    if region.size < 1.5 * SIDE:
        picture = region.cut(bgr, SIDE)
    else:
        picture = cv2.resize(region.cut(bgr, 2 * SIDE), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)


def standardize(crops: NDArray[np.generic]) -> Floats:
    """Returns N x 48 x 48 crops as N x 1 x 48 x 48 floats, free of brightness and contrast."""
    x = crops.astype(np.float32)[:, None]
    return (x - x.mean(axis=(2, 3), keepdims=True)) / (x.std(axis=(2, 3), keepdims=True) + 4)
