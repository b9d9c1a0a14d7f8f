"""Keeps what the host plays until the microphone's sound of the same moments is taken."""

import logging
import math
from collections import deque
from dataclasses import replace

import numpy as np

from readroom.core.items import Hop, Sound
from readroom.core.numeric import Floats
from readroom.sources.framer import HOP, HOP_S, JITTER_S, RATE_HZ, AudioFramer

MOST_WAITING_S = 1800.0
MAX_EARLY_S = 120.0  # of playback that waits for input to begin: 23 MB at 48 kHz
LATE_S = 0.5
log = logging.getLogger("readroom")


class EarlyPlayback:
    """Keeps the newest playback that is pushed while no input runs, for the next watch or push."""

    def __init__(self) -> None:
        self._sounds: deque[Sound] = deque()
        self._seconds = 0.0

    def add(self, sound: Sound) -> None:
        """Keeps a block, and drops the oldest ones if there is too much. A longer block loses its end."""
        most = round(MAX_EARLY_S * sound.rate)
        if len(sound.samples) > most:
            sound = replace(sound, samples=sound.samples[:most].copy())
        self._sounds.append(sound)
        self._seconds += _counted_s(sound)
        while self._seconds > MAX_EARLY_S and len(self._sounds) > 1:
            self._seconds -= _counted_s(self._sounds.popleft())

    def take(self) -> list[Sound]:
        """Returns the kept blocks in the order in which they were pushed, and forgets them."""
        sounds, self._sounds, self._seconds = list(self._sounds), deque(), 0.0
        return sounds


def _counted_s(sound: Sound) -> float:
    """Returns a block's length. Even an empty one counts for something, so that their number is bounded too."""
    return max(len(sound.samples) / sound.rate, 0.001)


class Playback:
    """An echo's delay is steady in the microphone's own samples, so playback moves with any that are slipped."""

    def __init__(self) -> None:
        self.end_t = -math.inf
        """Of what has been given."""
        self._framer = AudioFramer(is_playback=True)
        self._hops: deque[Hop] = deque()  # timed as if the microphone had never been slipped
        self._slips = deque([(-math.inf, 0.0)])  # from when, and by how much in all
        self._taken_t: float | None = None
        self._has_warned = False

    def follow(self, microphone: AudioFramer) -> None:
        if microphone.slipped_s != self._slips[-1][1]:
            self._slips.append((microphone.next_t, microphone.slipped_s))

    def add(self, sound: Sound) -> None:
        """Sound that is stamped before the end of the last replaces all from then on, as when the host is cut short."""
        if len(sound.samples):
            self._check_clock(sound.t)
        unslipped = replace(sound, t=sound.t - self._slips[-1][1])
        if sound.t < self.end_t - JITTER_S:
            self._hops.extend(self._framer.finish())
            self._framer = AudioFramer(is_playback=True)
            while self._hops and self._hops[-1].t - HOP_S / 2 > unslipped.t:
                self._hops.pop()
            self.end_t = sound.t
        if len(sound.samples):
            self._hops.extend(self._framer.add(unslipped))
            self.end_t = sound.t + len(sound.samples) / sound.rate
        while len(self._hops) * HOP_S > MOST_WAITING_S:  # no microphone takes it
            self._hops.popleft()

    def take(self, end_t: float) -> Floats | None:
        """For the hop that ends then. None if nothing was played in it."""
        self._taken_t = end_t
        while len(self._slips) > 1 and self._slips[1][0] <= end_t + HOP_S / 2:
            self._slips.popleft()
        if self.end_t < end_t - HOP_S - JITTER_S and not self._hops:
            return None
        end_t -= self._slips[0][1]
        if not self._hops or self._hops[-1].t < end_t:
            self._hops.extend(self._framer.catch_up())
        while self._hops and self._hops[0].t <= end_t - HOP_S:
            self._hops.popleft()
        played = None
        for hop in (*(self._hops[index] for index in range(min(3, len(self._hops)))), self._framer.unfinished):
            shift = round((hop.t - end_t) * RATE_HZ) if len(hop.samples) else HOP
            if len(part := hop.samples[max(0, -shift) : max(0, HOP - shift)]):
                played = np.zeros(HOP, np.float32) if played is None else played
                played[max(0, shift) :][: len(part)] = part
        return played

    def _check_clock(self, t: float) -> None:
        if self._taken_t is not None and not self._has_warned and not -LATE_S < t - self._taken_t < MOST_WAITING_S:
            self._has_warned = True
            log.warning(
                "playback is stamped %+.1f s from the sound that is being heard, so its echo can't be cancelled. "
                "Push it before it is played, on the sound's clock, which is time.monotonic while watching.",
                t - self._taken_t,
            )
