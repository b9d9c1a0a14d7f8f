"""Mixes the channels of a microphone, a file or a topic down to the one that is listened to."""

import math
from typing import NamedTuple

import numpy as np

from readroom.core.errors import InputError
from readroom.core.items import Sound
from readroom.core.numeric import Floats
from readroom.core.options import Options

MEMORY_S = 1.0  # the time constant of the channels' running powers and correlations
INVERTED_CORRELATION = -0.3  # below this correlation with the loudest, a channel is inverted, until it is above 0
DEAD_AMPLITUDE = 1e-4  # a channel that has never gone beyond this has nothing plugged in
MIN_ARRAY_CHANNELS = 6
MAX_ARRAY_POWER_RATIO = 4.0  # between the loudest and the quietest of an array's microphones


class Channels(NamedTuple):
    """Holds the options `channel` and `playback_channel`."""

    heard: int | None = None
    playback: int | None = None

    @classmethod
    def of(cls, options: Options) -> "Channels":
        return cls(options.channel, options.playback_channel)

    @property
    def needed(self) -> int:
        """The fewest channels that the sound must have."""
        return max(self.heard or 0, self.playback or 0) + 1

    def check(self, count: int) -> None:
        """Raises `InputError` if sound with this many channels can't be used with these options."""
        for name, index in (("channel", self.heard), ("playback_channel", self.playback)):
            if index is not None and index >= count:
                raise InputError(f"{name} is {index}, but the sound has only {count}, counted from 0")
        if self.playback is not None and count == 1:
            raise InputError("playback_channel is the sound's only channel, which leaves none to listen to")


class ArrayDetector:
    """Tells a recording of a microphone array from surround sound, since a file's layout is often missing or made up.

    The second to fourth channels are about equally loud as microphones, but not as right, centre and bass.
    """

    def __init__(self) -> None:
        self._powers = np.zeros(3)

    def __call__(self, samples: Floats, rate: int) -> bool:
        """Takes the next block, and returns whether the recent sound is that of an array."""
        if samples.shape[1] < MIN_ARRAY_CHANNELS:
            return False
        slopes = np.diff(samples[:, 1:4], axis=0)
        self._powers = self._powers * math.exp(-len(samples) / rate / MEMORY_S) + np.square(slopes).sum(axis=0)
        return bool(self._powers.max() <= MAX_ARRAY_POWER_RATIO * self._powers.min())


class Downmix:
    """Makes one stream mono. Unless a channel is named, stereo is averaged in phase, and an array gives its first."""

    def __init__(self, channels: Channels | None = None) -> None:
        self._channels = channels or Channels()
        self._reset(0)

    def __call__(self, samples: Floats, t: float, rate: int, is_surround: bool = False) -> Sound:
        """Returns a block of N x channels as mono. Surround sound is averaged, as its voices are not in channel 0."""
        self._channels.check(samples.shape[1])
        heard, playback = self._channels
        played = None if playback is None else samples[:, playback].copy()
        if heard is not None:
            return Sound(t, samples[:, heard].copy(), rate, played)
        if playback is not None:
            samples = np.delete(samples, playback, axis=1)
        if (count := samples.shape[1]) == 1:
            return Sound(t, samples[:, 0], rate, played)
        if count != len(self._signs):
            self._reset(count)
        mono = self._mean_in_phase(samples, rate) if count == 2 or is_surround else self._first_alive(samples)
        return Sound(t, mono, rate, played)

    def _reset(self, count: int) -> None:
        self._signs, self._is_alive = np.ones(count, np.float32), np.zeros(count, bool)
        self._products = np.zeros((count, count))

    def _first_alive(self, samples: Floats) -> Floats:
        """Returns the first channel that has ever carried sound."""
        if not self._is_alive[0]:
            self._is_alive |= np.abs(samples).max(axis=0, initial=0) > DEAD_AMPLITUDE
        return samples[:, self._is_alive.argmax()].copy()

    def _mean_in_phase(self, samples: Floats, rate: int) -> Floats:
        """Returns the mean of the channels, with any that would cancel the loudest inverted."""
        slopes = np.diff(samples, axis=0)  # so that an offset or a hum does not decide
        self._products = self._products * math.exp(-len(samples) / rate / MEMORY_S) + slopes.T @ slopes
        powers = self._products.diagonal()
        loudest = powers.argmax()
        correlations = self._products[loudest] / np.sqrt(powers * powers[loudest] + 1e-30)
        self._signs[correlations > 0] = self._signs[loudest]
        self._signs[correlations < INVERTED_CORRELATION] = -self._signs[loudest]
        return samples @ (self._signs / len(self._signs))
