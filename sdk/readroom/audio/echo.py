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
from readroom.sources.playback import AUDIBLE_POWER, is_audible

ARRIVES_WITHIN_S = 0.3  # an echo begins at most this long after its playback
RINGS_S = (PARTITIONS + 4) * HOP_S  # and has died away this long after it
AFTER_GAP_S = 0.6  # when sound resumes, the room still rings with playback that the filter was not given
WEBRTC_BLOCK = RATE_HZ // 100  # WebRTC takes 10 ms at a time
LEARNING_S = 3.0
MIN_SHARE_OF_UNSURE = (
    0.25  # while the filter learns, a voice needs this share of the power that the filter may have missed
)
RECENT_HOPS = 4  # over these, what is left is compared with the expected echo
MAX_SHARE_LEFT = 0.1  # the filter alone will do if it leaves less than this share of the power, a quarter of the time
SHARE_LEFT_WINDOW_S = 6.0
MAX_CORRELATION = 0.45  # what correlates more than this with the expected echo is no voice
CORRELATION_MEMORY_PER_HOP = 0.9  # if such a correlation lasts, and is a good part of the echo, the path has changed


def require() -> None:
    """Raises `MissingExtra` unless the echo extra is installed."""
    extras.require("echo", "cancelling the echo of playback")


class EchoCanceller:
    """Cancels the echo in one microphone's hops, and says when it can't be sure of having done so."""

    def __init__(self) -> None:
        require()
        import pywebrtc_audio

        self.is_doubtful = False
        """Whether what was left of the last hop may well be echo."""
        self._filter, self._webrtc = EchoFilter(), pywebrtc_audio.EchoCanceller(sample_rate=RATE_HZ)
        self._waiting = np.zeros((2, 0), np.float32)  # heard and played samples that don't yet fill a block
        self._ready = np.zeros(WEBRTC_BLOCK - math.gcd(WEBRTC_BLOCK, HOP), np.float32)
        self._recent: deque[tuple[float, ...]] = deque(maxlen=RECENT_HOPS)
        self._products = np.zeros(3)  # running sums of echo x rest, echo x echo and rest x rest
        self._shares_left: deque[float] = deque(maxlen=round(SHARE_LEFT_WINDOW_S / HOP_S))
        self._played_t = self._resumed_t = -math.inf
        self._last_t = math.inf

    def clean(self, hop: Hop) -> tuple[Floats, Floats]:
        """Returns the sound in which to look for a voice, and that in which to read it. A quiet host changes neither.

        WebRTC cuts holes in words, so they are read without it wherever the filter alone does well.
        """
        is_missing = not hop.samples.any()  # it stands in for lost sound, and says nothing of the echo's path
        if hop.t - self._last_t > 1.5 * HOP_S or is_missing or hop.echo_delay == "found":
            self._resumed_t = hop.t
        self._last_t = hop.t
        if is_audible(hop.played):
            self._played_t = hop.t
        if hop.t - self._played_t > RINGS_S or is_missing:
            self.is_doubtful = False
            return hop.samples, hop.samples
        played = np.zeros(HOP, np.float32) if hop.played is None else hop.played
        rest = self._filter.subtract(hop.samples, played, hop.t - self._played_t < ARRIVES_WITHIN_S)
        cleaned = self._suppress(rest, played)
        self._judge(np.diff(hop.samples - rest), np.diff(rest), cleaned)
        self.is_doubtful |= hop.t - self._resumed_t < AFTER_GAP_S
        if is_audible(hop.played):
            self._shares_left.append(float(rest @ rest) / max(float(hop.samples @ hop.samples), AUDIBLE_POWER))
        shares = sorted(self._shares_left) or [1.0]
        is_linear = shares[len(shares) // 4] < MAX_SHARE_LEFT
        return cleaned, rest if is_linear else cleaned

    def _judge(self, echo: Floats, rest: Floats, cleaned: Floats) -> None:
        """Sets `is_doubtful`, and has the filter start again if the path has changed.

        Another voice has nothing in common with the expected echo. What a changed path leaves of the echo has.
        """
        products = np.array([echo @ rest, echo @ echo, rest @ rest], float)
        self._recent.append((*products, float(cleaned @ cleaned) / HOP, self._filter.unsure_power))
        common, echo_energy, rest_energy, left, unsure = np.sum(self._recent, axis=0)
        is_learning = self._filter.hops * HOP_S < LEARNING_S
        is_like_echo = common**2 > MAX_CORRELATION**2 * echo_energy * rest_energy
        self.is_doubtful = bool(is_like_echo or (is_learning and left < MIN_SHARE_OF_UNSURE * unsure))
        common, echo_energy, rest_energy = self._products = CORRELATION_MEMORY_PER_HOP * self._products + products
        if not is_learning and abs(common) > MAX_CORRELATION * max(
            echo_energy / 2, math.sqrt(echo_energy * rest_energy)
        ):
            self._filter.relearn()

    def _suppress(self, heard: Floats, played: Floats) -> Floats:
        """Returns a hop after WebRTC's canceller, a few milliseconds late since its blocks don't divide a hop."""
        both = np.concatenate([self._waiting, [heard, played]], axis=1, dtype=np.float32)
        whole, self._waiting = np.split(both, [both.shape[1] // WEBRTC_BLOCK * WEBRTC_BLOCK], axis=1)
        done = self._webrtc.process(*whole.clip(-1, 1))
        cleaned, self._ready = np.split(np.concatenate([self._ready, done]), [HOP])
        return cleaned
