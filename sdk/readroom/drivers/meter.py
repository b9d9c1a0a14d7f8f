"""Measures how live perception is keeping up."""

import time
from collections import deque
from dataclasses import dataclass

import numpy as np

WINDOW_S = 5.0
MAX_FRAMES = 600  # in that window


@dataclass(frozen=True)
class Stats:
    """Says how perception has kept up over the last five seconds. What is unknown is None."""

    frames: int
    """How many frames have been perceived since the room was made."""
    fps: float
    """Frames perceived a second."""
    latency_p50_ms: float | None
    """The median time from a frame's arrival to the hand-over of its events. None in a replay."""
    latency_p95_ms: float | None
    """The 95th percentile of that time."""
    effort: str
    """The governor's level: "full", or what it has given up."""


class Meter:
    """Keeps the times and latencies of recent frames."""

    def __init__(self) -> None:
        self.effort = "full"
        self._frames = 0
        self._recent: deque[tuple[float, float | None]] = deque(maxlen=MAX_FRAMES)

    def add_frame(self, latency_s: float | None) -> None:
        self._frames += 1
        self._recent.append((time.monotonic(), latency_s))

    def stats(self) -> Stats:
        now = time.monotonic()
        recent = [each for each in self._recent.copy() if now - each[0] <= WINDOW_S]
        fps = (len(recent) - 1) / max(now - recent[0][0], 1e-3) if recent else 0.0
        latencies = [1000 * latency for _, latency in recent if latency is not None]
        median, high = np.percentile(latencies, [50, 95]).round(1).tolist() if latencies else (None, None)
        return Stats(self._frames, round(fps, 1), median, high, self.effort)
