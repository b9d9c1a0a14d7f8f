"""The array types that signatures name, and the ramp from a measurement to a score."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Image = NDArray[np.uint8]
"""Height x width x 3, in OpenCV's blue, green, red order."""


class Ramp(NamedTuple):
    """Turns a measurement into a score, which rises in a straight line between two limits."""

    zero: float
    """The measurement at which the score is 0. It may be the larger of the two."""
    one: float
    """The measurement at which the score is 1."""

    def score(self, value: float) -> float:
        """Returns the score of a measurement, from 0 to 1."""
        share = (value - self.zero) / (self.one - self.zero)
        return 0.0 if share <= 0 else share if share < 1 else 1.0


def ramp(value: float, zero: float, one: float) -> float:
    """Returns 0 at `zero` and 1 at `one`, on a straight line between them and flat beyond."""
    share = (value - zero) / (one - zero)
    return 0.0 if share <= 0 else share if share < 1 else 1.0
