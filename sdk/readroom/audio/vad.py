"""Detects speech with Silero's network, and spares it most of a quiet room's sound."""

from collections import deque

import numpy as np

from readroom.core.numeric import Floats
from readroom.runtime.session import Runs

CONTEXT_SAMPLES = 64  # Silero takes each hop with this much of the one before
STATE_SHAPE = (1, 1, 128)
SILENT_HOPS = 32  # the gate closes after a second with no hint of speech
SILENT_PROBABILITY = 0.1
GATED_EVERY_HOPS = 8  # while the gate is closed, the network hears one hop in this many
OPENING_POWER_RATIO = 1.3  # to the running mean: four standard deviations of a steady hiss
POWER_SMOOTHING = 0.05  # the weight of the newest hop in that mean
CATCH_UP_HOPS = 8  # these are heard after all when the gate opens, since a soft onset may lie in them


class SpeechDetector:
    """Gives the probability of speech for each hop of one unbroken stretch of sound."""

    def __init__(self, network: Runs) -> None:
        self._network, self._gate = network, SilenceGate()
        self._state: list[Floats] = [np.zeros(STATE_SHAPE, np.float32)] * 2
        self._window: Floats = np.zeros(CONTEXT_SAMPLES, np.float32)

    def update(self, samples: Floats, last_probability: float) -> float:
        """Returns the probability for the next hop, which is `last_probability` again if the gate skips the hop."""
        self._window = np.concatenate([self._window[-CONTEXT_SAMPLES:], samples])
        probability = last_probability
        for window in self._gate.to_hear(self._window, last_probability):
            output, *self._state = self._network(window[None], *self._state)
            probability = float(output[0])
        return probability


class SilenceGate:
    """Skips most hops of a room that has been quiet for a while, until the level rises."""

    def __init__(self) -> None:
        self._quiet_hops = 0
        self._mean_power = 0.0
        self._skipped: deque[Floats] = deque(maxlen=CATCH_UP_HOPS)

    def to_hear(self, hop: Floats, speech_probability: float) -> list[Floats]:
        """Returns the hops that the network must hear now: none, this one, or the last skipped ones and this one."""
        slopes = hop[1:] - hop[:-1]  # so that hum and rumble don't mask a soft voice
        power = float(slopes @ slopes)
        is_quiet = speech_probability < SILENT_PROBABILITY and power <= OPENING_POWER_RATIO * self._mean_power
        self._quiet_hops = self._quiet_hops + 1 if is_quiet else 0
        self._mean_power += POWER_SMOOTHING * (power - self._mean_power)
        if self._quiet_hops > SILENT_HOPS:
            self._skipped.append(hop)
            return [] if self._quiet_hops % GATED_EVERY_HOPS else [hop]
        heard = [*self._skipped, hop]
        self._skipped.clear()
        return heard
