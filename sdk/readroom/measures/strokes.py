"""Finds the back-and-forth strokes in a signal, whatever its frame rate. Nods, waves and claps are made of them."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from readroom.core.numeric import Ramp

KEPT_SAMPLES_S = 4.0
KEPT_STROKES = 12
MAX_GAP_S = 0.45  # after a longer gap between samples, the signal starts afresh
REST_SHARE = 0.1  # of a stroke's size: this near to either end, the signal counts as resting
MAX_DRIFT_SHARE = 0.35  # of its size: with more, the slow part is the stroke's own
LEAD_IN_SHARE = 0.4  # of a stroke's time, in which motion across counts too: that is where a circle's is fastest
OVERDUE_S = 0.25  # with OVERDUE_STROKES, how long the next stroke may take to appear
OVERDUE_STROKES = 1.5

# The limits of a rhythm, between neighbouring strokes.
MAX_RATIO = 2.2  # of their sizes, and of their durations
DURATION_SLACK_S = 0.1
MAX_REST_S = 0.12  # with MAX_REST_STROKES of the shorter one
MAX_REST_STROKES = 0.7
SHARE_OF_LIMIT = Ramp(zero=1.5, one=0.5)


class Stroke(NamedTuple):
    """Describes one movement of the signal, from a turning point to the next."""

    start: float
    end: float
    size: float
    """The change in the signal, with its sign."""
    across: float
    """How far the second signal travelled meanwhile."""
    number: int
    """Counts up from the first stroke that its detector saw."""
    brisk: tuple[float, float]
    """Its start and end, without a slow drift that ran into it or out of it."""

    @property
    def duration(self) -> float:
        """The time that it took, in seconds."""
        return self.end - self.start

    def speed(self, min_duration_s: float) -> float:
        """Returns its mean speed. A stroke between two frames counts as having taken `min_duration_s`."""
        return abs(self.size) / max(self.duration, min_duration_s)

    def without_drift(self) -> "Stroke":
        """Returns the stroke with the times of its brisk part."""
        return self._replace(start=self.brisk[0], end=self.brisk[1])


class _StrokeSample(NamedTuple):
    t: float
    value: float
    across: float


class StrokeDetector:
    """Splits a signal into strokes at its turning points.

    A reversal smaller than `min_size` is ignored. A slight drift into a stroke is left out of its time, if it lasts for
    longer than `max_drift_s`.
    """

    def __init__(self, min_size: float, max_drift_s: float = math.inf) -> None:
        self._min_size, self._max_drift_s = min_size, max_drift_s
        self._samples: deque[_StrokeSample] = deque()  # since the last turning point
        self._strokes: deque[Stroke] = deque(maxlen=KEPT_STROKES)
        self._direction = 0.0  # of the newest stroke: 1 or -1, and 0 before the first
        self._extreme = 0.0  # the furthest that it has gone
        self._count = 0

    def clear(self) -> None:
        """Forgets the signal so far."""
        self._samples.clear()
        self._strokes.clear()
        self._direction = 0.0

    def add(self, t: float, value: float, across: float = 0.0, skipped: Sequence[float] = ()) -> None:
        """Takes a sample of the signal, and of a second one that runs across it.

        `skipped` are the times of frames since the last sample that had no measurement. They are interpolated, or a
        rest would count as part of a stroke.
        """
        samples = self._samples
        if samples and t - samples[-1].t > MAX_GAP_S:
            self.clear()
        for between in skipped if samples else ():
            last = samples[-1]
            share = (between - last.t) / (t - last.t)
            self.add(between, last.value + share * (value - last.value), last.across + share * (across - last.across))
        samples.append(_StrokeSample(t, value, across))
        while t - samples[0].t > KEPT_SAMPLES_S:
            samples.popleft()
        if self._direction == 0:
            farthest = max(samples, key=lambda each: abs(each.value - value))
            if abs(value - farthest.value) >= self._min_size:
                self._begin_stroke(farthest.value, value)
        elif (value - self._extreme) * self._direction > 0:
            self._extreme = value
            self._strokes[-1] = self._newest_stroke()
        elif abs(value - self._extreme) >= self._min_size:
            self._begin_stroke(self._extreme, value)

    def series(self, t: float, longest_s: float, longest_rest_s: float) -> list[Stroke]:
        """Returns the unbroken series of strokes that reaches to `t`, oldest first. The last may still be growing."""
        series: list[Stroke] = []
        for stroke in reversed(self._strokes):
            if t - stroke.end > longest_rest_s or stroke.duration > longest_s:
                break
            series.append(stroke)
            t = stroke.start
        return series[::-1]

    def swing(self, strokes: list[Stroke]) -> list[Stroke]:
        """Returns `strokes` with their neighbours that are in the same rhythm, all without drift."""
        kept = [each.without_drift() for each in self._strokes]
        first, last = (each.number - kept[0].number for each in (strokes[0], strokes[-1]))
        while first > 0 and _are_of_one_swing(kept[first - 1], kept[first]):
            first -= 1
        while last + 1 < len(kept) and _are_of_one_swing(kept[last], kept[last + 1]):
            last += 1
        return kept[first : last + 1]

    def _begin_stroke(self, turning_value: float, value: float) -> None:
        turning_point = min(reversed(self._samples), key=lambda each: abs(each.value - turning_value))
        while self._samples[0] is not turning_point:
            self._samples.popleft()
        self._direction, self._extreme = math.copysign(1, value - turning_value), value
        self._count += 1
        self._strokes.append(self._newest_stroke())

    def _newest_stroke(self) -> Stroke:
        """Returns the stroke since the last turning point, leaving out any rest at either end."""
        base = self._samples[0].value
        margin = REST_SHARE * abs(self._extreme - base)
        first = next(each for each in reversed(self._samples) if abs(each.value - base) <= margin)
        last = next(each for each in self._samples if each.t >= first.t and abs(each.value - self._extreme) <= margin)
        brisk = _brisk_times([each for each in self._samples if first.t <= each.t <= last.t])
        if brisk[0] - first.t > self._max_drift_s:
            drifted = next(each for each in self._samples if each.t == brisk[0])
            if abs(drifted.value - base) <= MAX_DRIFT_SHARE * abs(self._extreme - base):
                first = drifted
        since_t = first.t - LEAD_IN_SHARE * (last.t - first.t)
        across = [each.across for each in self._samples if since_t <= each.t <= last.t]
        path = 2 * (max(across) - min(across)) - abs(across[-1] - across[0])  # out and back, but not every tremor
        return Stroke(first.t, last.t, self._extreme - base, path, self._count, brisk)


def _brisk_times(samples: list[_StrokeSample]) -> tuple[float, float]:
    """Returns the start and end of the stretch in which the samples move at over half their mean speed."""
    first, last = samples[0], samples[-1]
    if first.t == last.t or first.value == last.value:
        return first.t, last.t
    travel, duration = last.value - first.value, last.t - first.t
    lead = [each.value / travel - each.t / duration / 2 for each in samples]  # over a signal at half that speed
    end = lead.index(max(lead))
    return samples[lead.index(min(lead[: end + 1]))].t, samples[end].t


def _are_of_one_swing(one: Stroke, other: Stroke) -> bool:
    """Returns whether two neighbours are in one rhythm. Either may be the half stroke from rest, or back to it."""
    doubled = one._replace(size=2 * one.size), other._replace(size=2 * other.size)
    return max(evenness([doubled[0], other]), evenness([one, doubled[1]])) >= 0.5


def latest_strokes(series: list[Stroke], t: float, counts: Iterable[int]) -> Iterator[list[Stroke]]:
    """Yields the last strokes of a series, as many as each of `counts`, unless the next stroke is overdue.

    It then does the same without the newest stroke, which may be too young to judge.
    """
    for strokes in (series, series[:-1]):
        if strokes and t - strokes[-1].end <= OVERDUE_S + OVERDUE_STROKES * strokes[-1].duration:
            yield from (strokes[-count:] for count in counts if len(strokes) >= count)


def smallest(strokes: list[Stroke]) -> float:
    """Returns the size of the smallest stroke, without its sign."""
    return min(abs(each.size) for each in strokes)


def dominance(strokes: list[Stroke]) -> float:
    """Returns the motion along the signal, divided by the motion across it."""
    return sum(abs(each.size) for each in strokes) / max(sum(each.across for each in strokes), 1e-6)


def evenness(strokes: list[Stroke]) -> float:
    """Returns how rhythmic the strokes are, from 0 to 1, with 0.5 at the limit. Mere drift is uneven."""
    worst = 0.0
    for one, other in pairwise(strokes):
        small, large = sorted((abs(one.size), abs(other.size)))
        short, long = sorted((one.duration, other.duration))
        rest = (other.start - one.end) / (MAX_REST_S + MAX_REST_STROKES * short)
        worst = max(worst, large / (MAX_RATIO * small), long / (MAX_RATIO * short + DURATION_SLACK_S), rest)
    return SHARE_OF_LIMIT.score(worst)
