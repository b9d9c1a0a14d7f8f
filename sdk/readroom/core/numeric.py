"""The array types that signatures name, and the ramp from a measurement to a score."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Image = NDArray[np.uint8]
"""Height x width x 3, in OpenCV's blue, green, red order."""


def ramp(value: float, zero: float, one: float) -> float:
    """0 at `zero`, 1 at `one`, straight between and flat beyond."""
    share = (value - zero) / (one - zero)
    return 0.0 if share <= 0 else share if share < 1 else 1.0
