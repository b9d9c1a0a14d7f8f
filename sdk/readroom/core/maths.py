"""Small arithmetic."""


def ramp(value: float, zero: float, one: float) -> float:
    """0 at `zero`, 1 at `one`, straight between and flat beyond."""
    share = (value - zero) / (one - zero)
    return 0.0 if share <= 0 else share if share < 1 else 1.0
