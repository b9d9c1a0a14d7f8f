"""Keeps sound on the picture's clock. A microphone's crystal is off by about 100 parts a million: 9 s a day."""

import math
from collections import deque

import numpy as np

from readroom.core.numeric import Floats

SETTLE_S = 0.2  # a device that has just been opened hands over old sound in a burst
PROMPTEST_OF_S = 6.0  # of sound; longer than any burst in which a working device delivers it
AGREE_S = 2.0  # how long the stamps must all be off one way before they are followed
TOLERATED_S = 0.02
PLAYBACK_TOLERATED_S = 0.04  # more than the steps in which the microphone's count is corrected
RESET_S = 1.0  # stamps further off than this come from a clock that was set, not one that drifts
SAMPLES_A_SLIP = 200  # so at most 0.5% of pitch, a twelfth of a semitone


class SampleClock:
    """Tells when a microphone's blocks were captured, from when they arrive.

    A block can arrive late but never early, so the promptest of the recent ones shows where the count of samples
    stands on the clock.
    """

    def __init__(self, rate: int) -> None:
        self._rate, self._samples = rate, 0
        self._first_arrived: float | None = None
        self._offsets: deque[tuple[float, float]] = deque()  # the count in seconds, and arrival less that; both rise

    def stamp(self, samples: int, arrived: float) -> float | None:
        """The time of the block's first sample. None while the device settles."""
        self._samples += samples
        counted_s, offsets = self._samples / self._rate, self._offsets
        while offsets and offsets[-1][1] >= arrived - counted_s:
            offsets.pop()
        offsets.append((counted_s, arrived - counted_s))
        while offsets[0][0] < counted_s - PROMPTEST_OF_S:
            offsets.popleft()
        if self._first_arrived is None:
            self._first_arrived = arrived
        if arrived - self._first_arrived < SETTLE_S:
            return None
        return offsets[0][1] + counted_s - samples / self._rate


class DriftCorrector:
    """Repeats or leaves out single samples, where the wave is flattest, until their count agrees with the stamps."""

    def __init__(self, rate: int, is_playback: bool = False) -> None:
        """Playback may be stamped early by a loudspeaker's buffer. Only a change in that is drift."""
        self._rate, self._tolerated_s = rate, PLAYBACK_TOLERATED_S if is_playback else TOLERATED_S
        self._usual_s, self._verdicts_to_learn = 0.0, 2 * is_playback  # in the first, the buffer fills
        self._owed = 0  # samples to add; negative to leave out
        self._seen = 0  # samples since the last slip or the last verdict
        self._least_s, self._most_s = math.inf, -math.inf

    def follow(self, samples: Floats, lag_s: float) -> Floats:
        """`lag_s` is how much later this block is stamped than the count has it."""
        self._seen += len(samples)
        if self._owed:
            return self._slip(samples)
        self._least_s, self._most_s = min(self._least_s, lag_s), max(self._most_s, lag_s)
        if self._seen >= AGREE_S * self._rate:
            if self._verdicts_to_learn:
                self._usual_s, self._verdicts_to_learn = self._most_s, self._verdicts_to_learn - 1
            agreed_s = max(self._least_s - self._usual_s, 0) + min(self._most_s - self._usual_s, 0)
            self._owed = round(agreed_s * self._rate) if self._tolerated_s < abs(agreed_s) < RESET_S else 0
            self._seen, self._least_s, self._most_s = 0, math.inf, -math.inf
        return samples

    def _slip(self, samples: Floats) -> Floats:
        count = min(abs(self._owed), self._seen // SAMPLES_A_SLIP, (len(samples) - 1) // 2)
        if count <= 0:
            return samples
        self._seen %= SAMPLES_A_SLIP
        part = (len(samples) - 1) // count
        places = np.abs(np.diff(samples[: count * part + 1])).reshape(count, part).argmin(axis=1)
        places += part * np.arange(count)
        if self._owed > 0:
            self._owed -= count
            return np.insert(samples, places, samples[places])
        self._owed += count
        return np.delete(samples, places)
