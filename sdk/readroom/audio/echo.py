"""Takes the host's own voice out of the microphone's sound.

WebRTC's canceller copes with real loudspeakers, but models a short echo, and mutes whoever is quieter than what is
left. So a long linear filter goes first, and takes out most of the room.
"""

import math
from collections import deque

import numpy as np

from readroom.audio.echo_filter import PARTITIONS, EchoFilter
from readroom.core import extras
from readroom.core.items import Hop
from readroom.core.numeric import Floats
from readroom.sources.framer import HOP, HOP_S, RATE_HZ

AUDIBLE = 1e-6  # mean square: -60 dB
ARRIVES_WITHIN_S, RINGS_S = 0.3, (PARTITIONS + 4) * HOP_S
AFTER_GAP_S = 0.6  # when sound resumes, the room still rings with playback that the filter was not given
BLOCK = RATE_HZ // 100  # what WebRTC takes at a time
LEARNING_S, ABOVE_DOUBT = 3.0, 0.25  # at first, a voice must stand out of what the filter may have missed
RECENT_HOPS = 4
WELL_CANCELLED, WELL_OVER_S = 0.1, 6.0  # the share of the power that is left, in the best quarter of that time
LIKENESS = 0.45  # a correlation with the expected echo. What is more like it is no voice.
MATCH_MEMORY = 0.9  # if that lasts, and is a good part of the echo, the path has changed


def is_audible(played: Floats | None) -> bool:
    return played is not None and float(played @ played) > AUDIBLE * HOP


def require() -> None:
    extras.require("echo", "cancelling the echo of playback")


class EchoCanceller:
    def __init__(self) -> None:
        require()
        import pywebrtc_audio

        self.is_doubtful = False
        """Whether what was left of the last hop may well be echo."""
        self._filter, self._webrtc = EchoFilter(), pywebrtc_audio.EchoCanceller(sample_rate=RATE_HZ)
        self._waiting = np.zeros((2, 0), np.float32)
        self._ready = np.zeros(BLOCK - math.gcd(BLOCK, HOP), np.float32)
        self._recent: deque[tuple[float, ...]] = deque(maxlen=RECENT_HOPS)
        self._products = np.zeros(3)
        self._shares_left: deque[float] = deque(maxlen=round(WELL_OVER_S / HOP_S))
        self._played_t = self._resumed_t = -math.inf
        self._last_t = math.inf

    def clean(self, hop: Hop) -> tuple[Floats, Floats]:
        """The sound in which to look for a voice, and that in which to read it. Both are untouched in a quiet room.

        WebRTC cuts holes in words, so they are read without it wherever the filter alone does well.
        """
        if hop.t - self._last_t > 1.5 * HOP_S:
            self._resumed_t = hop.t
        self._last_t = hop.t
        if is_audible(hop.played):
            self._played_t = hop.t
        if hop.t - self._played_t > RINGS_S:
            self.is_doubtful = False
            return hop.samples, hop.samples
        played = np.zeros(HOP, np.float32) if hop.played is None else hop.played
        rest = self._filter.subtract(hop.samples, played, hop.t - self._played_t < ARRIVES_WITHIN_S)
        cleaned = self._suppress(rest, played)
        self._judge(np.diff(hop.samples - rest), np.diff(rest), cleaned)
        self.is_doubtful |= hop.t - self._resumed_t < AFTER_GAP_S
        if is_audible(hop.played):
            self._shares_left.append(float(rest @ rest) / max(float(hop.samples @ hop.samples), AUDIBLE))
        is_linear = sorted(self._shares_left)[len(self._shares_left) // 4] < WELL_CANCELLED
        return cleaned, rest if is_linear else cleaned

    def _judge(self, echo: Floats, rest: Floats, cleaned: Floats) -> None:
        """Another voice has nothing in common with the expected echo. What a changed path leaves of it has."""
        products = np.array([echo @ rest, echo @ echo, rest @ rest], float)
        self._recent.append((*products, float(cleaned @ cleaned) / HOP, self._filter.unsure_power))
        common, echo_energy, rest_energy, left, unsure = np.sum(self._recent, axis=0)
        is_learning = self._filter.hops * HOP_S < LEARNING_S
        is_like_echo = common**2 > LIKENESS**2 * echo_energy * rest_energy
        self.is_doubtful = bool(is_like_echo or (is_learning and left < ABOVE_DOUBT * unsure))
        common, echo_energy, rest_energy = self._products = MATCH_MEMORY * self._products + products
        if not is_learning and abs(common) > LIKENESS * max(echo_energy / 2, math.sqrt(echo_energy * rest_energy)):
            self._filter.relearn()

    def _suppress(self, heard: Floats, played: Floats) -> Floats:
        both = np.concatenate([self._waiting, [heard, played]], axis=1, dtype=np.float32)
        whole, self._waiting = np.split(both, [both.shape[1] // BLOCK * BLOCK], axis=1)
        done = self._webrtc.process(*whole.clip(-1, 1))
        cleaned, self._ready = np.split(np.concatenate([self._ready, done]), [HOP])
        return cleaned
