"""Keeps sound on the picture's clock. A microphone's crystal is off by about 100 parts a million: 9 s a day."""

import math
from collections import deque

import numpy as np

from readroom.core.numeric import Floats

SETTLE_S = 0.2  # a device that has just been opened hands over old sound in a burst
ARRIVAL_WINDOW_S = 6.0  # longer than any burst in which a working device delivers its sound
VERDICT_WINDOW_S = 2.0  # the stamps must all be off one way for this long before they are followed
TOLERATED_LAG_S = 0.02
TOLERATED_PLAYBACK_LAG_S = 0.04  # more than the steps in which the microphone's count is corrected
MAX_DRIFT_S = 1.0  # stamps further off than this come from a clock that was set, not one that drifts
PLAYBACK_LEARNING_WINDOWS = 2  # the usual lag is learned from the second, since the buffer fills during the first
MIN_SAMPLES_PER_SLIP = 200  # so pitch changes by at most 0.5%, a twelfth of a semitone


class SampleClock:
    """Tells when a microphone's blocks were captured, from when they arrive.

    A block can arrive late but never early, so the promptest of the recent ones shows where the count of samples
    stands on the clock.
    """

    def __init__(self, rate: int) -> None:
        self._rate, self._samples = rate, 0
        self._first_arrived: float | None = None
        # Each entry is the count of samples in seconds, and the time of arrival less that. Both rise along the queue.
        self._offsets: deque[tuple[float, float]] = deque()

    def stamp(self, samples: int, arrived: float) -> float | None:
        """Returns the capture time of a block's first sample, or None while the device settles."""
        self._samples += samples
        counted_s, offsets = self._samples / self._rate, self._offsets
        while offsets and offsets[-1][1] >= arrived - counted_s:
            offsets.pop()
        offsets.append((counted_s, arrived - counted_s))
        while offsets[0][0] < counted_s - ARRIVAL_WINDOW_S:
            offsets.popleft()
        if self._first_arrived is None:
            self._first_arrived = arrived
        if arrived - self._first_arrived < SETTLE_S:
            return None
        return offsets[0][1] + counted_s - samples / self._rate


class DriftCorrector:
    """Repeats or leaves out single samples, where the wave is flattest, until their count agrees with the stamps.

    Playback may be stamped early by the length of a loudspeaker's buffer, so there only a change of lag is drift.
    """

    def __init__(self, rate: int, is_playback: bool = False) -> None:
        self._rate, self._tolerated_s = rate, TOLERATED_PLAYBACK_LAG_S if is_playback else TOLERATED_LAG_S
        self._usual_s = 0.0
        self._verdicts_to_learn = PLAYBACK_LEARNING_WINDOWS if is_playback else 0
        self._owed = 0  # samples to add; negative to leave out
        self._seen = 0  # samples since the last slip or the last verdict
        self._least_s, self._most_s = math.inf, -math.inf

    def follow(self, samples: Floats, lag_s: float) -> Floats:
        """Returns the block, with any slips. `lag_s` is how much later it is stamped than the count of samples says."""
        self._seen += len(samples)
        if self._owed:
            return self._slip(samples)
        self._least_s, self._most_s = min(self._least_s, lag_s), max(self._most_s, lag_s)
        if self._seen >= VERDICT_WINDOW_S * self._rate:
            if self._verdicts_to_learn:
                self._usual_s, self._verdicts_to_learn = self._most_s, self._verdicts_to_learn - 1
            agreed_s = max(self._least_s - self._usual_s, 0) + min(self._most_s - self._usual_s, 0)
            self._owed = round(agreed_s * self._rate) if self._tolerated_s < abs(agreed_s) < MAX_DRIFT_S else 0
            self._seen, self._least_s, self._most_s = 0, math.inf, -math.inf
        return samples

    def _slip(self, samples: Floats) -> Floats:
        """Returns the block with as many of the owed samples added or left out as can't be heard."""
        count = min(abs(self._owed), self._seen // MIN_SAMPLES_PER_SLIP, (len(samples) - 1) // 2)
        if count <= 0:
            return samples
        self._seen %= MIN_SAMPLES_PER_SLIP
        part = (len(samples) - 1) // count
        places = np.abs(np.diff(samples[: count * part + 1])).reshape(count, part).argmin(axis=1)
        places += part * np.arange(count)
        if self._owed > 0:
            self._owed -= count
            return np.insert(samples, places, samples[places])
        self._owed += count
        return np.delete(samples, places)
