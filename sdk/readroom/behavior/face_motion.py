"""Summarizes a face's points and head motion over the last seconds, beside that person's own baseline."""

import math
from collections import deque

import numpy as np

from readroom.core.numeric import Floats

# The mesh's nearest match for each of dlib's 68 points: jaw, brows, nose, eyes, outer lips, inner lips.
MESH_OF_68 = [
    *(127, 234, 93, 132, 58, 172, 150, 176, 152, 400, 379, 397, 288, 361, 323, 454, 356),
    *(70, 63, 105, 66, 107, 336, 296, 334, 293, 300, 168, 197, 5, 4, 75, 97, 2, 326, 305),
    *(33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380),
    *(61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181, 78, 82, 13, 312, 308, 317, 14, 87),
]
MIRROR_PAIRS = np.array(
    [
        *((6, 10), (8, 8), (17, 26), (18, 25), (19, 24), (20, 23), (21, 22), (30, 30), (31, 35), (33, 33)),
        *((37, 44), (38, 43), (39, 42), (40, 47), (41, 46), (48, 54), (49, 53), (50, 52), (51, 51)),
        *((57, 57), (58, 56), (59, 55), (60, 64), (61, 63), (62, 62), (66, 66), (67, 65)),
    ]
)
_PAIRED = MIRROR_PAIRS[:, 0] != MIRROR_PAIRS[:, 1]
SHAPE_SIZE = int(_PAIRED.sum()) + len(MIRROR_PAIRS)
ANGLE_UNIT_DEG = 100.0  # brings the head's angles to the scale of the shape
WINDOW_S = 3.0
MIN_WINDOW_S = 0.7
RATE_HZ = 15
BASELINE_MEMORY_S = 120.0
TRUST_AFTER_S = 10.0  # the baseline then counts for half


def outline(points: Floats) -> Floats:
    """Returns widths and heights from ... x 68 x 2 points: left and right averaged, free of size, place and roll."""
    z = points[..., 0] + 1j * points[..., 1]
    z = (z - z[..., [36, 39, 42, 45]].mean(axis=-1, keepdims=True)) / (z[..., [45]] - z[..., [36]])
    left, right = z[..., MIRROR_PAIRS[:, 0]], z[..., MIRROR_PAIRS[:, 1]]
    return np.concatenate([(right - left).real[..., _PAIRED], (right + left).imag / 2], axis=-1)


def series_of(shapes: Floats, heads: Floats) -> Floats:
    """Returns frames x (outline, then yaw, pitch and roll), from `Face.shape` at `MESH_OF_68`."""
    return np.column_stack([outline(shapes), heads / ANGLE_UNIT_DEG])


def resampled(times: Floats, series: Floats, rate_hz: float) -> Floats:
    """Returns the series at a fixed rate, so that speeds don't depend on the camera's rate."""
    position = np.interp(np.arange(times[0], times[-1] + 1e-6, 1 / rate_hz), times, np.arange(len(times)))
    before = position.astype(int)
    after = np.minimum(before + 1, len(times) - 1)
    return series[before] + (series[after] - series[before]) * (position - before)[:, None]


def summarize(series: Floats) -> Floats:
    """Returns statistics of frames at `RATE_HZ`, without the head's direction, which depends on the camera's place."""
    shape = series[:, :SHAPE_SIZE]
    mean, ordered = shape.mean(axis=0), np.sort(shape, axis=0)
    tail = max(1, len(shape) // 6)
    extremes = [ordered[:tail].mean(axis=0) - mean, ordered[-tail:].mean(axis=0) - mean]
    spreads = [np.log(each + 1e-3) for each in (series.std(axis=0), np.abs(np.diff(series, axis=0)).mean(axis=0))]
    return np.concatenate([mean, *extremes, *spreads]).astype(np.float32)


class MotionBaseline:
    """Keeps the running mean of one person's summaries."""

    def __init__(self) -> None:
        self._mean: Floats | float = 0.0
        self._seen_s = 0.0

    def learn(self, summary: Floats, seconds: float) -> None:
        """Adds a summary that stands for this many seconds."""
        self._seen_s = min(self._seen_s + seconds, BASELINE_MEMORY_S)
        self._mean = self._mean + (summary - self._mean) * (seconds / self._seen_s)

    def features(self, summary: Floats) -> Floats:
        """Returns the summary, how it departs from the baseline, and how far the baseline can be trusted yet."""
        trust = self._seen_s / (self._seen_s + TRUST_AFTER_S)
        return np.concatenate([summary, trust * (summary - self._mean), [trust]], dtype=np.float32)


class FaceMotion:
    """Keeps the last seconds of one person's face."""

    def __init__(self) -> None:
        self._frames: deque[tuple[float, Floats, tuple[float, ...]]] = deque()
        self._baseline = MotionBaseline()
        self._unlearned: deque[tuple[float, Floats, float]] = deque()
        self._summary_t = math.inf

    def add(self, t: float, shape: Floats, head: tuple[float, ...]) -> None:
        """Adds a frame. After a gap, the window starts afresh."""
        if self._frames and t - self._frames[-1][0] > MIN_WINDOW_S:
            self._frames.clear()
        self._frames.append((t, shape, head))
        while t - self._frames[0][0] > WINDOW_S:
            self._frames.popleft()

    def features(self) -> tuple[Floats, float] | None:
        """Returns the features and the seconds that they cover, or None if too little was seen."""
        times, shapes, heads = zip(*self._frames)
        t, span_s = times[-1], times[-1] - times[0]
        if span_s < MIN_WINDOW_S:
            return None
        series = series_of(np.array(shapes)[:, MESH_OF_68, :2], np.array(heads))
        summary = summarize(resampled(np.array(times), series, RATE_HZ))
        while self._unlearned and t - self._unlearned[0][0] >= WINDOW_S:  # never from the window being judged
            self._baseline.learn(*self._unlearned.popleft()[1:])
        self._unlearned.append((t, summary, min(span_s, abs(t - self._summary_t))))
        self._summary_t = t
        return self._baseline.features(summary), span_s
