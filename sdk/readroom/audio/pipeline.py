"""Speech detection and prosody, hop by hop, with the last seconds kept for those who look back."""

import numpy as np

from readroom._core import Prosody
from readroom.audio.echo import EchoCanceller, is_audible
from readroom.audio.silence_gate import SilenceGate
from readroom.core.items import Hop
from readroom.core.numeric import Floats
from readroom.core.state import Voice
from readroom.runtime.networks import Networks
from readroom.sources.framer import HOP, HOP_S, RATE_HZ

FRAME_S = 0.01
KEPT_FRAMES = 600
PITCH_HZ, VOICING, LOUDNESS_DB, HARMONICITY_DB, JITTER, SHIMMER, TILT, SYLLABLES_PER_S = range(8)
MEL = slice(8, 88)
CONTEXT = 64  # samples of the previous hop that Silero wants


class AudioPipeline:
    def __init__(self, networks: Networks, cancels_echo: bool = True) -> None:
        self._cancels_echo = cancels_echo
        self._canceller: EchoCanceller | None = None
        self.played_t = self.told_t = -np.inf
        """The end of the last hop in which the host played a sound, and of the last that came with playback at all."""
        self._detector = networks["speech_detector"]
        self.speech_probability = 0.0
        self._restart()
        self.t = -np.inf
        """The end of the last hop."""

    def _restart(self) -> None:
        self._prosody, self._gate = Prosody(), SilenceGate()
        self._state: list[Floats] = [np.zeros((1, 1, 128), np.float32)] * 2
        self._window: Floats = np.zeros(CONTEXT, np.float32)
        self._frames: Floats = np.zeros((0, MEL.stop), np.float32)
        self._unframed_s = 0.0

    def hear(self, hop: Hop) -> None:
        if hop.t - self.t > 1.5 * HOP_S:
            self._restart()
        self.t = hop.t
        to_detect, to_read = self._without_echo(hop)
        self._window = np.concatenate([self._window[-CONTEXT:], to_detect])
        for window in self._gate.to_hear(self._window, self.speech_probability):
            probability, *self._state = self._detector(window[None], *self._state)
            self.speech_probability = float(probability[0])
        new = self._prosody.process(to_read)
        self._frames = np.concatenate([self._frames[-KEPT_FRAMES:], new])
        self._unframed_s += HOP / RATE_HZ - len(new) * FRAME_S

    def _without_echo(self, hop: Hop) -> tuple[Floats, Floats]:
        if hop.played is not None:
            self.told_t = hop.t
        if is_audible(hop.played):
            self.played_t = hop.t
            if self._cancels_echo and not self._canceller:
                self._canceller = EchoCanceller()
        return self._canceller.clean(hop) if self._canceller else (hop.samples, hop.samples)

    @property
    def may_be_echo(self) -> bool:
        return bool(self._canceller and self._canceller.is_doubtful)

    @property
    def voice(self) -> Voice | None:
        if not len(self._frames):
            return None
        last = self._frames[-1]
        return Voice(float(last[LOUDNESS_DB]), float(last[PITCH_HZ]) or None, self.speech_probability)

    def frames(self, start_t: float, end_t: float) -> tuple[Floats, Floats]:
        """The times and rows of the kept 10 ms frames in that span. The constants above name the columns."""
        times = self.t - self._unframed_s - FRAME_S * np.arange(len(self._frames), 0, -1)
        first, last = np.searchsorted(times, [start_t - 1e-3, end_t + 1e-3])
        return times[first:last], self._frames[first:last]
