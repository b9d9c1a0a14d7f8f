"""The sample's subject as a poster, and as a person who blinks, in clothes of any colour."""

import cv2
import numpy as np

from testbed.poster_films import HEIGHT, WALL, WIDTH
from testbed.scenes import portrait

RED = (40, 40, 190)
BLUE = (170, 70, 30)


def wall():
    return np.full((HEIGHT, WIDTH, 3), WALL, np.uint8)


def blinks(t):
    return 0.3 <= t % 1.5 < 0.45


def figure(x=240, scale=0.8, shut=False, clothes=None, over=None):
    """Her face is about 95 * scale pixels wide."""
    cut = portrait()[:330, 130:350].copy()
    if shut:
        for eye_x in (89, 133):
            cv2.ellipse(cut, (eye_x, 102), (11, 6), 0, 0, 360, cut[122, 84].tolist(), -1)
    if clothes:
        cut[185:] = clothes
    move = np.array([[scale, 0, x - 110 * scale], [0, scale, 144 - 116 * scale]])
    canvas = wall() if over is None else over.copy()
    return cv2.warpAffine(cut, move, (WIDTH, HEIGHT), canvas, borderMode=cv2.BORDER_TRANSPARENT)
