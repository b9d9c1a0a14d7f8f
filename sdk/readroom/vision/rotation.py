"""Turns the frames of a camera that is mounted on its side, or upside down."""

from dataclasses import replace

import cv2
import numpy as np

from readroom.core.items import Frame
from readroom.vision.rescaling import mapped

TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
AXES = {90: [[0, 1], [-1, 0]], 180: [[-1, 0], [0, -1]], 270: [[0, -1], [1, 0]]}  # rows: where x and y then point


def upright(frame: Frame, degrees: int) -> Frame:
    """Returns the picture, or a host's landmarks, turned clockwise by 90, 180 or 270 degrees."""
    axes = np.array(AXES[degrees], np.float32)
    corner = (frame.width, frame.height) @ axes
    width, height = (int(abs(side)) for side in corner)
    return replace(
        frame,
        width=width,
        height=height,
        bgr=None if frame.bgr is None else cv2.rotate(frame.bgr, TURNS[degrees]),
        landmarks=tuple(mapped(each, axes, np.maximum(-corner, 0)) for each in frame.landmarks),
    )
