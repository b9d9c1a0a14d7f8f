"""Names the events that someone who only walks by must not give, and makes walkers of people in close-up."""

import math
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from readroom.core.items import Frame, Sound

GESTURES = [
    *("nod", "head_shake", "yes_no", "wave", "clap", "shrug", "lean_in"),
    *("hand_raised", "hand_on_face", "arms_crossed", "point", "thumbs_up", "thumbs_down"),
]
STEPS_HZ = 1.8
BOB_SHARE = 0.04  # of the picture's height, each way: about 2 cm in a close-up
SWAY_SHARE = 0.04
ROLL_DEG = 2.0


def bobbing(pieces: Iterable[Frame | Sound]) -> Iterator[Frame]:
    """Yields the pictures as they would be if the person, or whoever holds the camera, were walking on the spot."""
    for piece in pieces:
        if isinstance(piece, Frame) and piece.bgr is not None:
            step, stride = (math.sin(2 * math.pi * hz * piece.t) for hz in (STEPS_HZ, STEPS_HZ / 2))
            warp = cv2.getRotationMatrix2D((piece.width / 2, piece.height), ROLL_DEG * stride, 1)
            warp[:, 2] += np.array([-SWAY_SHARE * stride, BOB_SHARE * step]) * piece.height
            moved = cv2.warpAffine(piece.bgr, warp, (piece.width, piece.height), borderMode=cv2.BORDER_REPLICATE)
            yield Frame.of(moved, piece.t)
