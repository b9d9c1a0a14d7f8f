"""One person's resting value of a measurement."""

import math
import statistics
from collections import deque

SAMPLES = 60


class Baseline:
    """A running median over about `span_s`. None until it has seen `after_s`."""

    def __init__(self, span_s: float, after_s: float = 0.5) -> None:
        self._every_s, self._after_s = span_s / SAMPLES, after_s
        self._values: deque[float] = deque(maxlen=SAMPLES)
        self._first_t, self._last_t = math.inf, -math.inf
        self._median = 0.0

    def update(self, t: float, value: float) -> float | None:
        self._first_t = min(self._first_t, t)
        if t - self._last_t >= min(self._every_s, 0.095 + (t - self._first_t) / 20):  # quickly at first
            self._values.append(value)
            self._last_t, self._median = t, statistics.median(self._values)
        return self._median if t - self._first_t >= self._after_s else None
