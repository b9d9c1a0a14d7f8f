"""Resamples sound to 16 kHz and cuts it into hops. The hops do not depend on how the sound was cut before."""

import math
from typing import Any

import av
import numpy as np

from readroom.core.items import Hop, Sound
from readroom.core.numeric import Floats
from readroom.sources.drift import DriftCorrector

RATE_HZ = 16000
HOP = 512  # in samples
HOP_S = HOP / RATE_HZ
JITTER_S = 0.1  # sound stamped less than this after its expected time, or before it, continues the stream


def resampler(*form: Any) -> av.AudioResampler:
    """Returns PyAV's resampler to that format, layout and rate.

    It gets no pool of threads, which would last until a garbage collection, and hang a forked child in its own.
    """
    try:
        return av.AudioResampler(*form, threads=1)
    except TypeError:  # an older PyAV
        return av.AudioResampler(*form)


class AudioFramer:
    """Cuts one stream of sound into hops, which it times by counting samples.

    If the stamps drift from that count, samples are slipped to follow them. If they leap ahead, the count starts anew.
    """

    def __init__(self, is_playback: bool = False) -> None:
        self.slipped_s = 0.0
        """How much sound has been added to follow the stamps, less what has been left out."""
        self._is_playback = is_playback
        self._resampler: Any = None
        self._rate = 0
        self._start_t = -math.inf
        self._hops = self._samples = 0
        self._drift = DriftCorrector(RATE_HZ)
        self._gathered: list[Floats] = []
        self._rest: Floats = np.zeros(0, np.float32)

    @property
    def next_t(self) -> float:
        """The end of the next hop, if the sound continues."""
        return self._start_t + (self._hops + 1) * HOP_S

    @property
    def end_t(self) -> float:
        """Where the sound so far ends, by the count of its samples."""
        return self._start_t + self._samples / self._rate if self._rate else self.next_t - HOP_S

    @property
    def unfinished(self) -> Hop:
        """The samples of the next hop that have arrived so far."""
        return Hop(self.next_t, self._rest)

    def catch_up(self) -> list[Hop]:
        """Resamples what `add` has put off, and returns the hops that this completes."""
        return self._cut(self._resample_gathered())

    def add(self, sound: Sound) -> list[Hop]:
        """Takes the next block of sound, and returns the hops that it completes."""
        hops = []
        if sound.rate != self._rate or self._lag_s(sound) > JITTER_S:
            hops = self.finish()
            self._start_t = max(sound.t, self.next_t - HOP_S)
            self._hops, self._samples, self._rate = 0, 0, sound.rate
            self._drift = DriftCorrector(sound.rate, self._is_playback)
            self._resampler = resampler("flt", "mono", RATE_HZ) if sound.rate != RATE_HZ else None
        samples = self._drift.follow(sound.samples, self._lag_s(sound))
        self._samples += len(samples)
        self.slipped_s += (len(samples) - len(sound.samples)) / sound.rate
        if self._resampler is None:
            return hops + self._cut([samples])
        self._gathered.append(samples)
        # A call of the resampler costs more than its work, so it waits until a hop can come of it.
        is_due = self._samples * RATE_HZ >= (self._hops + 1) * HOP * self._rate
        return hops + self.catch_up() if is_due else hops

    def finish(self) -> list[Hop]:
        """Returns the hops that are left, the last one padded with silence."""
        hops = self._cut(self._resample_gathered() + self._resample(None)) if self._resampler else []
        self._resampler, self._rate = None, 0
        return hops + self._cut([np.zeros(-len(self._rest) % HOP, np.float32)])

    def rewind(self) -> None:
        """Drops what is not yet a hop, and lets the next sound begin at its own stamp, however early that is."""
        self.finish()
        self._start_t, self._hops = -math.inf, 0

    def _lag_s(self, sound: Sound) -> float:
        """Returns how much later the block is stamped than the count of samples says."""
        return sound.t - self._start_t - self._samples / self._rate

    def _resample_gathered(self) -> list[Floats]:
        if not (count := sum(map(len, self._gathered))):
            return []
        frame = av.AudioFrame("flt", "mono", count)
        frame.sample_rate = self._rate
        np.concatenate(self._gathered, out=np.frombuffer(frame.planes[0], np.float32, count))
        self._gathered.clear()
        return self._resample(frame)

    def _resample(self, frame: Any) -> list[Floats]:
        return [np.frombuffer(each.planes[0], np.float32, each.samples) for each in self._resampler.resample(frame)]

    def _cut(self, blocks: list[Floats]) -> list[Hop]:
        samples = np.concatenate([self._rest, *blocks], dtype=np.float32)
        whole = len(samples) // HOP * HOP
        hops = []
        for part in samples[:whole].reshape(-1, HOP):
            hops.append(Hop(self.next_t, part))
            self._hops += 1
        self._rest = samples[whole:]
        return hops
