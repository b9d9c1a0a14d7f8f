"""Summarizes the upper body's posture and motion over the last seconds, as the picture shows it."""

from collections import deque

import numpy as np

from readroom.behavior.face_motion import resampled
from readroom.core.numeric import Floats, ramp
from readroom.core.state import Body, Joint
from readroom.vision.body_shape import VISIBLE

JOINTS = [Joint.NOSE, *range(Joint.LEFT_SHOULDER, Joint.RIGHT_WRIST + 1)]  # then shoulders, elbows, wrists
WINDOW_S = 4.0
MIN_WINDOW_S = 1.0
RATE_HZ = 5
MAX_WIDTH_RATIO = 1.15  # the shoulders' width is smoothed, so a larger jump means that the frames changed their size
CALM_WRIST_SHOULDERS_PER_S = 0.1
AGITATED_WRIST_SHOULDERS_PER_S = 1.5
OPEN_WRISTS_SHOULDERS = 2.0  # how far apart the wrists of wholly open arms are


def summarize(joints: Floats) -> Floats:
    """Returns the features of frames x 7 x 2 joints at `RATE_HZ`, led by the wrists' speed and distance apart."""
    width = max(float(np.linalg.norm(joints[:, 1] - joints[:, 2], axis=1).mean()), 1e-6)
    pose = (joints - joints[:, 1:3].mean(axis=1, keepdims=True)) / width
    pose[..., 0] *= np.sign(pose[:, 1, 0].mean()) * np.array([1, 1, -1, 1, -1, 1, -1])  # outward is positive
    speed = np.linalg.norm(np.diff(pose, axis=0), axis=2) * RATE_HZ
    headline = [speed[:, 5:].mean(), pose[:, 5:, 0].sum(axis=1).mean()]
    each = np.column_stack(
        [pose.mean(axis=0), pose[..., 1].min(axis=0), np.log(pose.std(axis=0) + 0.02), np.log(speed.mean(axis=0) + 0.1)]
    )
    left, right = each[1::2], each[2::2]  # in a form that is the same for the left-handed
    # The nose's own place is left out: motion capture marks the centre of the head.
    return np.concatenate([headline, each[0, 3:], (left + right).ravel(), abs(left - right).ravel()], dtype=np.float32)


def arousal_and_openness(summary: Floats) -> tuple[float, float]:
    """Returns the arousal and the openness that a summary shows, each from -1 to 1."""
    arousal = ramp(float(summary[0]), CALM_WRIST_SHOULDERS_PER_S, AGITATED_WRIST_SHOULDERS_PER_S)
    openness = ramp(float(summary[1]), 0.0, OPEN_WRISTS_SHOULDERS)
    return 2 * arousal - 1, 2 * openness - 1


class BodyMotion:
    """Keeps the last seconds of one person's upper body."""

    def __init__(self) -> None:
        self._frames: deque[tuple[float, Floats]] = deque()
        self._shoulder_px = 0.0

    def add(self, body: Body) -> None:
        """Adds a pose, if both arms are visible."""
        if not self._shoulder_px / MAX_WIDTH_RATIO < body.shoulder_px < self._shoulder_px * MAX_WIDTH_RATIO:
            self._frames.clear()
        self._shoulder_px = body.shoulder_px
        if body.visibility[JOINTS[1:]].min() >= VISIBLE:
            if self._frames and body.t - self._frames[-1][0] > MIN_WINDOW_S:
                self._frames.clear()
            self._frames.append((body.t, body.points[JOINTS, :2].ravel()))
        while self._frames and body.t - self._frames[0][0] > WINDOW_S:
            self._frames.popleft()

    def features(self, t: float) -> tuple[Floats, float] | None:
        """Returns the features and the seconds that they cover, or None if too little was seen."""
        if not self._frames or self._frames[-1][0] < t or t - self._frames[0][0] < MIN_WINDOW_S:
            return None
        times, joints = map(np.array, zip(*self._frames))
        return summarize(resampled(times, joints, RATE_HZ).reshape(-1, len(JOINTS), 2)), t - times[0]
