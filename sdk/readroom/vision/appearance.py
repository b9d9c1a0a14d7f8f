"""The colours of someone's hair and clothes, by which they are known again for some seconds.

Nothing of the face is in them.
"""

import math

import numpy as np

from readroom._core import colours_in
from readroom.core.numeric import Floats, Image
from readroom.vision.rect import Rect
from readroom.vision.region import Region

# Each zone is measured in head widths from the head's centre.
HAIR = Rect(-0.4, -0.95, 0.4, -0.6)
CHEST = Rect(-1.1, 1.1, 1.1, 2.3)
WAIST = Rect(-1.0, 2.3, 1.0, 4.2)
LEGS = Rect(-0.9, 5.0, 0.9, 8.5)
ZONES = (HAIR, CHEST, WAIST, LEGS)
ZONE_WEIGHTS = np.array([0.5, 1.0, 1.0, 0.8], np.float32)
MIN_ZONE_SHARE = 0.25  # of a zone that must be in the picture and in the person's box
SAMPLES = 8  # so that some are from before whatever hid the person came in front


class Appearance:
    """Holds a person's last few samples, each a colour histogram for every zone that was in view."""

    def __init__(self) -> None:
        self._samples: Floats | None = None

    def __bool__(self) -> bool:
        """False if there was no picture to take a sample of."""
        return self._samples is not None

    @classmethod
    def at(cls, bgr: Image, head: Region, bottom: float) -> "Appearance":
        """Returns the appearance under a head, down to `bottom`, below which there is a table or the floor."""
        appearance = cls()
        bottom = max(bottom, head.placed(CHEST).y1)  # a box that ends above this has missed the body
        rects = []
        for zone in ZONES:
            x0, y0, x1, y1 = head.placed(zone)
            is_shown = bottom - y0 > MIN_ZONE_SHARE * (y1 - y0)
            rects.append(Rect(x0, y0, x1, min(y1, bottom)) if is_shown else Rect(-1, -1, -1, -1))
        colours = colours_in(bgr, rects)
        shares = np.square(colours).sum(axis=1, keepdims=True)
        appearance._samples = (colours * (shares >= MIN_ZONE_SHARE) / np.sqrt(shares + 1e-6))[None]
        return appearance

    def add(self, newer: "Appearance") -> None:
        """Adds another's samples, and forgets the oldest."""
        known = [each for each in (self._samples, newer._samples) if each is not None]
        if known:
            self._samples = np.concatenate(known)[-SAMPLES:]

    def difference(self, other: "Appearance") -> float | None:
        """Returns the Hellinger distance, from 0 to 1, of the two samples that are most alike.

        It is None if the two have no zone in common.
        """
        if self._samples is None or other._samples is None:
            return None
        likeness = np.einsum("azc,bzc->abz", self._samples, other._samples)
        weights = (self._samples[:, None].any(axis=3) & other._samples.any(axis=2)) * ZONE_WEIGHTS
        totals = weights.sum(axis=2)
        if not totals.any():
            return None
        squares = ((1 - likeness).clip(0) * weights).sum(axis=2)
        return math.sqrt((squares[totals > 0] / totals[totals > 0]).min())
