"""Learns the path from the loudspeaker to the microphone, a second long, and subtracts what comes along it.

It is a partitioned-block Kalman filter in the frequency domain: it adapts fast while it is unsure, and hardly at all
while someone else makes the error large.
"""

import numpy as np

from readroom.core.numeric import Floats
from readroom.sources.framer import HOP

PARTITIONS = 32  # each is a hop long
BINS = HOP + 1
RADIANS_PER_SAMPLE = np.linspace(0, np.pi, BINS, dtype=np.float32)
SPEECH_BINS = slice(8, 200)  # 125 to 3,100 Hz

# The variances are those of the path's gain, as shares of the microphone's power over the playback's.
INITIAL_VARIANCE = 0.6
EVEN_PARTITIONS = 6  # these all start with that variance, since the echo may begin anywhere in the first 0.2 s
VARIANCE_DECAY_PER_PARTITION = 0.9  # after those, as a room's ringing dies away
PROCESS_NOISE_PER_HOP = 2e-3  # as a share of the path's own power
FOCUS_PER_HOP = 0.05  # at first, this share of the variance moves to the partitions in which an echo shows
FOCUS_HOPS = 30
ERROR_MEMORY_PER_HOP = 0.8

# Two sound cards slip by a sample or two a second, and a phase-locked loop follows that.
SHIFT_GAIN = 0.8
DRIFT_GAIN = 0.06
DRIFT_MEMORY_PER_HOP = 0.998
TINY = 1e-9


class EchoFilter:
    """Holds the estimate of one echo path, and the last second of playback, as spectra of one hop each."""

    def __init__(self) -> None:
        self.unsure_power = 0.0
        """The mean square of the echo that may be left in the last hop, by the filter's own variance."""
        self._played = np.zeros((PARTITIONS, BINS), np.complex64)
        self._played_power = np.zeros((PARTITIONS, BINS), np.float32)
        self._path = np.zeros((PARTITIONS, BINS), np.complex64)
        self._last: Floats = np.zeros(HOP, np.float32)
        self._error_power = np.zeros(BINS, np.float32)
        self._drift = 0.0
        self.relearn()

    def relearn(self) -> None:
        """Forgets the path, as when the loudspeaker's delay or volume has changed."""
        late = np.maximum(np.arange(PARTITIONS) - EVEN_PARTITIONS, 0)
        by_partition = INITIAL_VARIANCE * VARIANCE_DECAY_PER_PARTITION**late
        self._variance = np.outer(by_partition, np.ones(BINS)).astype(np.float32)
        self._path[:] = 0
        self._heard_energy = self._played_energy = 0.0
        self.hops = 0
        """How many hops of playback it has learned from."""

    def subtract(self, heard: Floats, played: Floats, is_playing: bool) -> Floats:
        """Returns a hop of the microphone's sound less its expected echo, and learns from what is left.

        `is_playing` says whether an echo can be arriving now, so that the two levels are worth comparing.
        """
        self._played[1:], self._played_power[1:] = self._played[:-1], self._played_power[:-1]
        self._played[0], self._last = np.fft.rfft(np.concatenate([self._last, played])), played
        self._played_power[0] = np.abs(self._played[0]) ** 2
        if is_playing:
            self.hops += 1
            self._heard_energy += float(heard @ heard)
            self._played_energy += float(played @ played)
        echo = np.fft.irfft((self._path * self._played).sum(axis=0))[HOP:].astype(np.float32)
        if self._played_energy:
            self._adapt(_spectrum(heard - echo), _spectrum(echo))
        return heard - echo

    def _adapt(self, error: Floats, echo: Floats) -> None:
        """Makes one Kalman update, given the spectra of what is left and of the expected echo."""
        scale = max(self._heard_energy / self._played_energy, TINY)
        self._error_power += (1 - ERROR_MEMORY_PER_HOP) * (np.abs(error) ** 2 - self._error_power)
        variance = scale * self._variance
        unsure = (variance * self._played_power).sum(axis=0)
        self.unsure_power = float(unsure.mean()) / (2 * HOP)
        gain = variance / (unsure + 2 * self._error_power + TINY)
        change = np.fft.irfft(gain * self._played.conj() * error)
        self._path += np.fft.rfft(change[:, :HOP], 2 * HOP)
        self._follow_drift(error, echo)
        path_power = np.abs(self._path) ** 2
        self._variance *= 1 - gain * self._played_power / 2
        self._variance += PROCESS_NOISE_PER_HOP / scale * path_power
        shares = path_power[:, SPEECH_BINS].mean(axis=1, keepdims=True)
        focused = (shares / (shares.sum() + TINY**2) + 0.003) * self._variance.sum(axis=0)
        self._variance += FOCUS_PER_HOP * min(1.0, FOCUS_HOPS / self.hops) ** 2 * (focused - self._variance)

    def _follow_drift(self, error: Floats, echo: Floats) -> None:
        """Moves the path in time by as much of the error as looks like the echo's own slope."""
        echo_power = np.abs(echo) ** 2
        weights = 1 / (self._error_power + 0.03 * echo_power + TINY)
        along_slope = RADIANS_PER_SAMPLE @ ((echo.conj() * error).imag * weights)
        shift = float(along_slope / (RADIANS_PER_SAMPLE**2 @ (echo_power * weights + 1)))
        self._drift = DRIFT_MEMORY_PER_HOP * self._drift + DRIFT_GAIN * shift
        self._path *= np.exp(1j * RADIANS_PER_SAMPLE * (SHIFT_GAIN * shift + self._drift))


def _spectrum(hop: Floats) -> Floats:
    """Returns the spectrum of a hop that has a hop of zeros before it, as overlap-save needs."""
    return np.fft.rfft(np.concatenate([np.zeros_like(hop), hop])).astype(np.complex64)
