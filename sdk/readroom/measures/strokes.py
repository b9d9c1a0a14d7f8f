"""Finds the back-and-forth strokes in a signal, whatever its frame rate."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from readroom.core.numeric import ramp

KEPT_S = 4.0
UNEVEN = 2.2  # the largest ratio of neighbouring strokes, in size or in time, that is still a rhythm
OVERDUE_S = 0.25
LEAD_IN = 0.4  # of a stroke's time: a circle moves across fastest while it seems to rest
MAX_STEP_S = 0.45  # after a longer gap, the signal starts afresh


class Stroke(NamedTuple):
    start: float
    end: float
    size: float
    """Signed."""
    across: float
    """How far the second signal travelled meanwhile."""
    number: int
    """Counts up from the first stroke that its detector saw."""
    brisk: tuple[float, float]
    """Its start and end, without a slow drift that ran into it or out of it."""

    @property
    def duration(self) -> float:
        return self.end - self.start

    def without_drift(self) -> "Stroke":
        return self._replace(start=self.brisk[0], end=self.brisk[1])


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
        self._tip, self._count = 0.0, 0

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

    def swing(self, strokes: list[Stroke]) -> list[Stroke]:
        """`strokes` and their neighbours in the same rhythm, without drift."""
        kept = [each.without_drift() for each in self._strokes]
        first, last = (each.number - kept[0].number for each in (strokes[0], strokes[-1]))
        while first > 0 and _are_of_one_swing(kept[first - 1], kept[first]):
            first -= 1
        while last + 1 < len(kept) and _are_of_one_swing(kept[last], kept[last + 1]):
            last += 1
        return kept[first : last + 1]

    def _turn(self, extreme: float, value: float) -> None:
        nearest = min(reversed(self._samples), key=lambda each: abs(each.value - extreme))
        while self._samples[0] is not nearest:
            self._samples.popleft()
        self._direction, self._tip = math.copysign(1, value - extreme), value
        self._count += 1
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
        brisk = _brisk([each for each in self._samples if first.t <= each.t <= last.t])
        return Stroke(first.t, last.t, self._tip - base, path, self._count, brisk)


def _brisk(samples: list[_Turn]) -> tuple[float, float]:
    """From when to when they move at over half their mean speed."""
    first, last = samples[0], samples[-1]
    if first.t == last.t or first.value == last.value:
        return first.t, last.t
    travel, duration = last.value - first.value, last.t - first.t
    ahead = [each.value / travel - each.t / duration / 2 for each in samples]
    end = ahead.index(max(ahead))
    return samples[ahead.index(min(ahead[: end + 1]))].t, samples[end].t


def _are_of_one_swing(one: Stroke, other: Stroke) -> bool:
    """From rest and back to it, a swing opens and closes with half a stroke."""
    doubled = one._replace(size=2 * one.size), other._replace(size=2 * other.size)
    return max(evenness([doubled[0], other]), evenness([one, doubled[1]])) >= 0.5


def endings(strokes: list[Stroke], t: float, counts: Iterable[int]) -> Iterator[list[Stroke]]:
    """The last so many strokes, also without the newest, which may be too young to judge. None if one is overdue."""
    for run in (strokes, strokes[:-1]):
        if run and t - run[-1].end <= OVERDUE_S + 1.5 * run[-1].duration:
            yield from (run[-count:] for count in counts if len(run) >= count)


def dominance(strokes: list[Stroke]) -> float:
    """The motion along the signal, over that across it."""
    return sum(abs(each.size) for each in strokes) / max(sum(each.across for each in strokes), 1e-6)


def evenness(strokes: list[Stroke]) -> float:
    """From 0 to 1, and 0.5 at the limit of a rhythm. Heads and hands drift all the time, but unevenly."""
    worst = 0.0
    for one, other in pairwise(strokes):
        small, large = sorted((abs(one.size), abs(other.size)))
        short, long = sorted((one.duration, other.duration))
        rest = (other.start - one.end) / (0.12 + 0.7 * short)
        worst = max(worst, large / (UNEVEN * small), long / (UNEVEN * short + 0.1), rest)
    return ramp(worst, 1.5, 0.5)
