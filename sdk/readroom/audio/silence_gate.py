"""In a room that has been quiet for a while, the speech detector hears one hop in eight, until the level rises."""

from collections import deque

from readroom.core.numeric import Floats

SILENT_HOPS, SILENT_PROBABILITY, GATED_EVERY = 32, 0.1, 8  # a second with no hint of speech
RISE = 1.3  # in power, over the running mean: four standard deviations of a steady hiss
CATCH_UP_HOPS = 8  # heard after all when the gate opens, since a soft onset may lie in them


class SilenceGate:
    def __init__(self) -> None:
        self._hops, self._power = 0, 0.0
        self._skipped: deque[Floats] = deque(maxlen=CATCH_UP_HOPS)

    def to_hear(self, hop: Floats, speech_probability: float) -> list[Floats]:
        slopes = hop[1:] - hop[:-1]  # so that hum and rumble don't mask a soft voice
        power = float(slopes @ slopes)
        is_gated = speech_probability < SILENT_PROBABILITY and power <= RISE * self._power
        self._hops = self._hops + 1 if is_gated else 0
        self._power += 0.05 * (power - self._power)
        if self._hops > SILENT_HOPS:
            self._skipped.append(hop)
            return [] if self._hops % GATED_EVERY else [hop]
        heard = [*self._skipped, hop]
        self._skipped.clear()
        return heard
