"""Finds the coloured rectangle with which a benchmark marks a person, and the person in it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from readroom.core.numeric import Image
from readroom.core.state import Box
from readroom.core.trace import PersonObservation

HUES = {"red": 0, "yellow": 30, "green": 60, "cyan": 90, "blue": 120, "magenta": 150}  # OpenCV's, up to 180
HUE_TOLERANCE = 12
MIN_SATURATION = 140  # of 255
MIN_VALUE = 120  # of 255
MIN_SIDE_PX = 8
MIN_SIDE_SHARE = 0.04  # of the picture's shorter side
MIN_EDGE_SHARE = 0.85  # of each edge's length must have the colour
MAX_FILLED_SHARE = 0.5  # of the rectangle may have it, since a filled one is an object and no outline
MIN_OVERLAP = 0.5
SAME_MOMENT_S = 0.3
MENTION = re.compile(
    r"(?i)\b(?:(?:highlighted|marked|outlined|framed|enclosed|indicated|shown) )?"
    r"(?:(?:in|inside|within|by|with) )?(?:the |an? )?"
    rf"(?:(?P<colour>{'|'.join(HUES)}) )?(?:bounding[ -]?box|box|rectangle|(?(colour)frame|(?!)))\b"
    r"|\b(?:highlighted|boxed|outlined|marked)\b"
)
Mark = tuple[float, str, Box]  # the time, the colour and the place


def marks_in(bgr: Image, t: float) -> Iterator[Mark]:
    """Yields each vividly coloured outline of a rectangle in a picture."""
    hue, saturation, value = cv2.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV))
    vivid, (height, width) = (saturation >= MIN_SATURATION) & (value >= MIN_VALUE), hue.shape
    for colour, centre in HUES.items() if vivid.any() else ():
        apart = cv2.absdiff(hue, np.full_like(hue, centre))
        mask = (vivid & ((apart <= HUE_TOLERANCE) | (apart >= 180 - HUE_TOLERANCE))).astype(np.uint8)
        for contour in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, w, h = cv2.boundingRect(contour)
            part = mask[y : y + h, x : x + w]
            if min(w, h) >= max(MIN_SIDE_PX, MIN_SIDE_SHARE * min(width, height)) and part.mean() < MAX_FILLED_SHARE:
                edges = [part[:3].max(axis=0), part[-3:].max(axis=0), part[:, :3].max(axis=1), part[:, -3:].max(axis=1)]
                if min(edge.mean() for edge in edges) >= MIN_EDGE_SHARE:
                    yield t, colour, Box(x / width, y / height, (x + w) / width, (y + h) / height)


def marked_person(marks: Sequence[Mark], colour: str | None, observations: Sequence[PersonObservation]) -> int | None:
    """Returns the id of the person who is most often inside a mark of that colour, or of any if it is None."""
    votes: Counter[int] = Counter()
    for t, _, box in (mark for mark in marks if colour in (None, mark[1])):
        near = [each for each in observations if abs(each.t - t) <= SAME_MOMENT_S]
        fit, person = max(((_overlap(box, each.box), each.person) for each in near), default=(0, 0))
        votes[person] += fit > MIN_OVERLAP
    return next((person for person, count in votes.most_common(1) if count), None)


def _overlap(a: Box, b: Box) -> float:
    """Returns how much of the smaller box lies in the other, since a mark may surround a face or a whole body.

    Boxes of like size score a little more.
    """
    common = max(0, min(a.x1, b.x1) - max(a.x0, b.x0)) * max(0, min(a.y1, b.y1) - max(a.y0, b.y0))
    small, large = sorted(max((each.x1 - each.x0) * (each.y1 - each.y0), 1e-9) for each in (a, b))
    return common / small + 0.2 * common / large
