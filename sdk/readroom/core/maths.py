"""Small arithmetic."""


def ramp(value: float, zero: float, one: float) -> float:
    """0 at `zero`, 1 at `one`, straight between and flat beyond."""
    return max(0.0, min(1.0, (value - zero) / (one - zero)))
