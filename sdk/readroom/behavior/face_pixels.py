"""The face as a small upright grey picture."""

import cv2
import numpy as np
from numpy.typing import NDArray

from readroom.core.numeric import Floats, Image
from readroom.core.state import Face
from readroom.vision.region import Region, angle_of

SIDE = 48
SPAN = 1.85  # in distances between the outer eye corners: brows to chin
EYES_AND_MOUTH = [33, 133, 362, 263, 61, 291]


def crop(bgr: Image, face: Face) -> NDArray[np.uint8]:
    x, y = face.points[EYES_AND_MOUTH, :2].mean(axis=0).tolist()
    region = Region(x, y, SPAN * face.width_px, angle_of(face.points[33], face.points[263]))
    if region.size < 1.5 * SIDE:
        picture = region.cut(bgr, SIDE)
    else:
        picture = cv2.resize(region.cut(bgr, 2 * SIDE), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)


def standardize(crops: NDArray[np.generic]) -> Floats:
    """N x 48 x 48 to N x 1 x 48 x 48, free of brightness and contrast."""
    x = crops.astype(np.float32)[:, None]
    return (x - x.mean(axis=(2, 3), keepdims=True)) / (x.std(axis=(2, 3), keepdims=True) + 4)
