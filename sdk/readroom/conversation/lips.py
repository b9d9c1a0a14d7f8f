"""Keeps the last seconds of one mouth, and measures how it moves and how far it is out of sync with the sound."""

import math
from collections import deque

import numpy as np

from readroom.audio.pipeline import FRAME_S, MEL, AudioPipeline
from readroom.conversation.lip_match import mouth_features, sampled
from readroom.core.numeric import Floats
from readroom.core.state import Face, LipSync

KEPT_S = 3.0
MAX_GAP_S = 0.35  # a mouth that goes unmeasured for longer starts afresh
HEAD_STEP_S = 0.1  # a head's speed is taken over this long, since the mesh jitters from frame to frame
HEAD_STEPS = 10
MIN_MOVEMENT_FRAMES = 10  # of 10 ms, as are all frames here
BLUR_FRAMES = 7
TREND_FRAMES = 31  # what is left lies between about 3 and 7 Hz: syllables, and not a smile
SYNC_TREND_FRAMES = 41  # slower swings match at almost any offset
MIN_SYNC_FRAMES = 40
MAX_OFFSET_FRAMES = 50
MOUTH_LEAD_S = 0.04  # a mouth opens a little before its sound comes
VOWEL_BANDS = slice(22, 65)  # about 850 to 4400 Hz, which an open mouth lets out
DYNAMIC_RANGE_LOG10 = 3.5  # of power, below the loudest moment


class Lips:
    """Holds the last seconds of one person's mouth."""

    def __init__(self) -> None:
        self._times: deque[float] = deque()
        self._openings: deque[float] = deque()
        self._features: deque[Floats] = deque()
        self._poses_deg: deque[tuple[float, float]] = deque()

    @property
    def seen_t(self) -> float:
        """When the mouth was last measured."""
        return self._times[-1] if self._times else -math.inf

    def add(self, t: float, face: Face) -> None:
        """Adds a face that was measured at `t`."""
        kept_from_t = t - KEPT_S if t - self.seen_t <= MAX_GAP_S else t
        while self._times and self._times[0] < kept_from_t:
            for series in (self._times, self._openings, self._features, self._poses_deg):
                series.popleft()
        y = face.shape[:, 1]
        inner, outer = float(y[14] - y[13]), float(y[17] - y[0])
        self._times.append(t)
        self._openings.append((inner + outer) / 2)
        self._features.append(mouth_features(face.shape))
        self._poses_deg.append((face.mesh_pose.yaw, face.mesh_pose.pitch) if face.mesh_pose else (0.0, 0.0))

    def features(self, times: Floats) -> Floats:
        """Returns `mouth_features` at these times."""
        return sampled(np.array(self._times), np.array(self._features), times)

    def movement(self, start_t: float, end_t: float = math.inf) -> float | None:
        """Returns how much the mouth moved at the pace of syllables, or None if it was not seen in that time.

        It is a root mean square, in distances between the outer eye corners.
        """
        times, opening = self._opening(TREND_FRAMES)
        within = opening[(times >= start_t) & (times <= end_t)]
        return float(np.sqrt(np.mean(within**2))) if len(within) >= MIN_MOVEMENT_FRAMES else None

    def head_speed_deg_per_s(self) -> float:
        """Returns how fast the head has turned and tilted, on average over the last second."""
        times = self.seen_t - HEAD_STEP_S * np.arange(HEAD_STEPS + 1)
        turns_deg = np.diff(sampled(np.array(self._times), np.array(self._poses_deg), times), axis=0)
        return float(np.hypot(*turns_deg.T).mean() / HEAD_STEP_S)

    def sync(self, audio: AudioPipeline) -> LipSync | None:
        """Returns how well the mouth's opening has followed the sound, and at which offset it does so best."""
        times, opening = self._opening(SYNC_TREND_FRAMES)
        if len(times) < MIN_SYNC_FRAMES:
            return None
        heard_t, frames = audio.frames(times[0] - MAX_OFFSET_FRAMES * FRAME_S, audio.t)
        if len(heard_t) < MIN_SYNC_FRAMES:
            return None
        power = np.log10((10 ** frames[:, MEL][:, VOWEL_BANDS]).sum(axis=1))
        envelope = _syllabic(np.maximum(power, power.max() - DYNAMIC_RANGE_LOG10), SYNC_TREND_FRAMES)
        grid = times[0] + MOUTH_LEAD_S + FRAME_S * np.arange(-MAX_OFFSET_FRAMES, len(times) + MAX_OFFSET_FRAMES)
        shifted = np.interp(grid, heard_t, envelope, left=0, right=0)
        energies = np.convolve(shifted**2, np.ones(len(times)), "valid") * (opening @ opening)
        matches = np.correlate(shifted, opening) / np.sqrt(energies + 1e-9)
        offset_s = (int(matches.argmax()) - MAX_OFFSET_FRAMES) * FRAME_S
        return LipSync(round(float(matches[MAX_OFFSET_FRAMES]), 3), round(offset_s, 2))

    def _opening(self, trend_frames: int) -> tuple[Floats, Floats]:
        """Returns times at every frame, and the mouth's opening at the pace of syllables."""
        if len(self._times) < 3:
            return np.zeros(0), np.zeros(0)
        times = np.arange(self._times[0], self._times[-1] + 1e-6, FRAME_S)
        return times, _syllabic(np.interp(times, np.array(self._times), np.array(self._openings)), trend_frames)


def _syllabic(signal: Floats, trend_frames: int) -> Floats:
    return _mean_over(signal, BLUR_FRAMES) - _mean_over(signal, trend_frames)


def _mean_over(signal: Floats, frames: int) -> Floats:
    window = np.ones(frames)
    middle = slice(frames // 2, frames // 2 + len(signal))
    return np.convolve(signal, window)[middle] / np.convolve(np.ones(len(signal)), window)[middle]
