"""The upper body's posture and motion over the last seconds, as the picture shows it."""

from collections import deque

import numpy as np

from readroom.behavior.face_motion import resampled
from readroom.core.numeric import Floats, ramp
from readroom.core.state import Body, Joint
from readroom.vision.body_shape import VISIBLE

JOINTS = [Joint.NOSE, *range(Joint.LEFT_SHOULDER, Joint.RIGHT_WRIST + 1)]  # then shoulders, elbows, wrists
WINDOW_S, SHORTEST_S, RATE_HZ = 4.0, 1.0, 5
RESCALED = 1.15  # a jump in the shoulders' width, which is smoothed, means that the frames have changed their size
WRIST_SPEED = (0.1, 1.5)  # shoulder widths a second, from calm to agitated
WRISTS_APART = (0.0, 2.0)  # shoulder widths, from closed to open


def summarize(joints: Floats) -> Floats:
    """From frames x 7 x 2 at `RATE_HZ`. The first two values are the wrists' speed and their distance apart."""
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
    """Each from -1 to 1."""
    return 2 * ramp(float(summary[0]), *WRIST_SPEED) - 1, 2 * ramp(float(summary[1]), *WRISTS_APART) - 1


class BodyMotion:
    def __init__(self) -> None:
        self._frames: deque[tuple[float, Floats]] = deque()
        self._shoulder_px = 0.0

    def add(self, body: Body) -> None:
        if not self._shoulder_px / RESCALED < body.shoulder_px < self._shoulder_px * RESCALED:
            self._frames.clear()
        self._shoulder_px = body.shoulder_px
        if body.visibility[JOINTS[1:]].min() >= VISIBLE:
            if self._frames and body.t - self._frames[-1][0] > SHORTEST_S:
                self._frames.clear()
            self._frames.append((body.t, body.points[JOINTS, :2].ravel()))
        while self._frames and body.t - self._frames[0][0] > WINDOW_S:
            self._frames.popleft()

    def features(self, t: float) -> tuple[Floats, float] | None:
        """And the seconds that they cover."""
        if not self._frames or self._frames[-1][0] < t or t - self._frames[0][0] < SHORTEST_S:
            return None
        times, joints = map(np.array, zip(*self._frames))
        return summarize(resampled(times, joints, RATE_HZ).reshape(-1, len(JOINTS), 2)), t - times[0]
