"""Finds the back-and-forth strokes in a signal, whatever its frame rate."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

KEPT_S = 4.0
UNEVEN = 2.2  # the largest ratio of neighbouring strokes, in size or in time, that is still a rhythm
LEAD_IN = 0.4  # of a stroke's time: a circle moves across fastest while it seems to rest
MAX_STEP_S = 0.45  # after a longer gap, the signal starts afresh


class Stroke(NamedTuple):
    start: float
    end: float
    size: float
    """Signed."""
    across: float
    """How far the second signal travelled meanwhile."""

    @property
    def duration(self) -> float:
        return self.end - self.start


class _Turn(NamedTuple):
    t: float
    value: float
    across: float


class StrokeDetector:
    def __init__(self, min_size: float) -> None:
        self._min_size = min_size
        self._samples: deque[_Turn] = deque()  # since the last turning point
        self._strokes: deque[Stroke] = deque(maxlen=12)
        self._direction = 0.0
        self._tip = 0.0

    def clear(self) -> None:
        self._samples.clear()
        self._strokes.clear()
        self._direction = 0.0

    def add(self, t: float, value: float, across: float = 0.0, skipped: Sequence[float] = ()) -> None:
        """`skipped` are times since the last sample to fill in, or a rest would count as part of a stroke."""
        samples = self._samples
        if samples and t - samples[-1].t > MAX_STEP_S:
            self.clear()
        for between in skipped if samples else ():
            last = samples[-1]
            share = (between - last.t) / (t - last.t)
            self.add(between, last.value + share * (value - last.value), last.across + share * (across - last.across))
        samples.append(_Turn(t, value, across))
        while t - samples[0].t > KEPT_S:
            samples.popleft()
        if self._direction == 0:
            farthest = max(samples, key=lambda each: abs(each.value - value))
            if abs(value - farthest.value) >= self._min_size:
                self._turn(farthest.value, value)
        elif (value - self._tip) * self._direction > 0:
            self._tip = value
            self._strokes[-1] = self._stroke()
        elif abs(value - self._tip) >= self._min_size:
            self._turn(self._tip, value)

    def run(self, t: float, longest_s: float, longest_rest_s: float) -> list[Stroke]:
        """The unbroken series of strokes that reaches to `t`, oldest first. The last may still be growing."""
        series: list[Stroke] = []
        for stroke in reversed(self._strokes):
            if t - stroke.end > longest_rest_s or stroke.duration > longest_s:
                break
            series.append(stroke)
            t = stroke.start
        return series[::-1]

    def rhythm(self, t: float, longest_s: float, find: Callable[[list[Stroke]], list[Stroke]]) -> list[Stroke]:
        """What `find` picks from the end of the current run, unless the next stroke is overdue."""
        strokes = self.run(t, longest_s, longest_rest_s=longest_s)
        found = find(strokes) or find(strokes[:-1])  # the newest stroke may be too young to judge
        return found if found and t - found[-1].end <= 0.25 + 1.5 * found[-1].duration else []

    def _turn(self, extreme: float, value: float) -> None:
        nearest = min(reversed(self._samples), key=lambda each: abs(each.value - extreme))
        while self._samples[0] is not nearest:
            self._samples.popleft()
        self._direction, self._tip = math.copysign(1, value - extreme), value
        self._strokes.append(self._stroke())

    def _stroke(self) -> Stroke:
        """Rest at either end is no part of it."""
        base = self._samples[0].value
        margin = 0.1 * abs(self._tip - base)
        first = next(each for each in reversed(self._samples) if abs(each.value - base) <= margin)
        last = next(each for each in self._samples if each.t >= first.t and abs(each.value - self._tip) <= margin)
        since_t = first.t - LEAD_IN * (last.t - first.t)
        across = [each.across for each in self._samples if since_t <= each.t <= last.t]
        path = 2 * (max(across) - min(across)) - abs(across[-1] - across[0])  # out and back, but not every tremor
        return Stroke(first.t, last.t, self._tip - base, path)


def is_mostly_along(strokes: list[Stroke], ratio: float) -> bool:
    return sum(abs(each.size) for each in strokes) > ratio * sum(each.across for each in strokes)


def is_rhythm(strokes: list[Stroke], dominance: float) -> bool:
    """Heads and hands drift to and fro all the time, but not evenly and not without rests."""
    for one, other in pairwise(strokes):
        small, large = sorted((abs(one.size), abs(other.size)))
        short, long = sorted((one.duration, other.duration))
        if large > UNEVEN * small or long > UNEVEN * short + 0.1 or other.start - one.end > 0.12 + 0.7 * short:
            return False
    return is_mostly_along(strokes, dominance)
