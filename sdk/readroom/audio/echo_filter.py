"""Learns the path from the loudspeaker to the microphone, a second long, and subtracts what comes along it.

It is a partitioned-block Kalman filter in the frequency domain: it adapts fast while it is unsure, and hardly at all
while someone else makes the error large.
"""

import numpy as np

from readroom.core.numeric import Floats
from readroom.sources.framer import HOP

PARTITIONS, BINS = 32, HOP + 1
RADIANS = np.linspace(0, np.pi, BINS, dtype=np.float32)  # a sample, for each bin
# Doubts are variances of the path's gain, as shares of the microphone's power over the playback's.
FIRST_DOUBT, DOUBT_DECAY, EVEN_PARTITIONS = 0.6, 0.9, 6  # the echo may start anywhere in the first 0.2 s
WANDER = 2e-3  # of the path's own power, each hop
FOCUS, FOCUS_HOPS = 0.05, 30  # at first, doubt moves to the partitions in which an echo shows
ERROR_MEMORY = 0.8
FOLLOW_SHIFT, FOLLOW_DRIFT, DRIFT_MEMORY = 0.8, 0.06, 0.998  # two sound cards slip by a sample or two a second
TINY = 1e-9


class EchoFilter:
    def __init__(self) -> None:
        self.unsure_power = 0.0
        """The mean square of the echo that may be left in the last hop, by the filter's own doubt."""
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
        self._doubt = np.outer(FIRST_DOUBT * DOUBT_DECAY**late, np.ones(BINS)).astype(np.float32)
        self._path[:] = 0
        self._heard_energy = self._played_energy = 0.0
        self.hops = 0
        """Of playback, since it began to learn."""

    def subtract(self, heard: Floats, played: Floats, is_playing: bool) -> Floats:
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
        scale = max(self._heard_energy / self._played_energy, TINY)
        self._error_power += (1 - ERROR_MEMORY) * (np.abs(error) ** 2 - self._error_power)
        doubt = scale * self._doubt
        unsure = (doubt * self._played_power).sum(axis=0)
        self.unsure_power = float(unsure.mean()) / (2 * HOP)
        gain = doubt / (unsure + 2 * self._error_power + TINY)
        change = np.fft.irfft(gain * self._played.conj() * error)
        self._path += np.fft.rfft(change[:, :HOP], 2 * HOP)
        self._follow_drift(error, echo)
        path_power = np.abs(self._path) ** 2
        self._doubt *= 1 - gain * self._played_power / 2
        self._doubt += WANDER / scale * path_power
        shares = path_power[:, 8:200].mean(axis=1, keepdims=True)
        focused = (shares / (shares.sum() + TINY**2) + 0.003) * self._doubt.sum(axis=0)
        self._doubt += FOCUS * min(1.0, FOCUS_HOPS / self.hops) ** 2 * (focused - self._doubt)

    def _follow_drift(self, error: Floats, echo: Floats) -> None:
        """An error that is the echo's own slope means that the echo has shifted in time."""
        echo_power = np.abs(echo) ** 2
        weights = 1 / (self._error_power + 0.03 * echo_power + TINY)
        shift = float(RADIANS @ ((echo.conj() * error).imag * weights) / (RADIANS**2 @ (echo_power * weights + 1)))
        self._drift = DRIFT_MEMORY * self._drift + FOLLOW_DRIFT * shift
        self._path *= np.exp(1j * RADIANS * (FOLLOW_SHIFT * shift + self._drift))


def _spectrum(hop: Floats) -> Floats:
    return np.fft.rfft(np.concatenate([np.zeros_like(hop), hop])).astype(np.complex64)
