"""How one voice sounds at rest, so that what is read is how it departs from that."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from readroom.core.numeric import Floats

TRUST_AFTER_S = 1.5  # of speech, at which the baseline counts for half
MEMORY_S = 120.0  # of calm speech
LEAST_CALM = 0.05  # the weight of speech that is clearly emotional, beside 1 for calm speech
ANGRY_TRUST = 0.05  # what a second of angry speech adds to the trust, beside any other
SAME_START_S = 0.3


def trust_after(heard_s: Floats | float) -> Floats | float:
    return heard_s / (heard_s + TRUST_AFTER_S)


def with_baseline(features: Floats, mean: Floats | None = None, heard_s: float = 0.0) -> Floats:
    """The network's input, for one window or a batch: the features, the baseline, and how far that is trusted."""
    trust = np.full((*features.shape[:-1], 1), trust_after(heard_s))
    baseline = features if mean is None else np.broadcast_to(mean, features.shape)
    return np.concatenate([features, baseline, trust], axis=-1, dtype=np.float32)


@dataclass
class _Window:
    start_t: float
    end_t: float
    features: Floats
    new_s: float
    """How much of it no earlier window has covered."""
    calm: float
    is_angry: bool


class VoiceBaseline:
    """A running mean in which calm speech counts most, so a long outburst hardly moves it.

    Someone who arrives angry gets a baseline that is hardly trusted, and so is read as they sound.
    """

    def __init__(self) -> None:
        self._mean: Floats | None = None
        self._heard_s = self._weight = 0.0
        self._unlearned: deque[_Window] = deque()

    def beside(self, features: Floats, t: float, span_s: float) -> Floats:
        """The network's input: the features, the baseline, and its trust. It holds only earlier speech."""
        while self._unlearned and (self._unlearned[0].start_t + self._unlearned[0].end_t) / 2 < t - span_s:
            self._learn(self._unlearned.popleft())
        return with_baseline(features, self._mean, self._heard_s)

    def add(self, features: Floats, t: float, span_s: float, calm: float, is_angry: bool = False) -> None:
        """`calm` is the probability of neutral that this window was given."""
        new_s = span_s
        if self._unlearned and t - span_s - self._unlearned[-1].start_t < SAME_START_S:  # the same window, grown
            shorter = self._unlearned.pop()
            new_s = min(span_s, shorter.new_s + t - shorter.end_t)
        elif self._unlearned:
            new_s = min(span_s, t - self._unlearned[-1].end_t)
        self._unlearned.append(_Window(t - span_s, t, features, max(new_s, 0.01), calm, is_angry))

    def _learn(self, window: _Window) -> None:
        weight = window.new_s * max(window.calm, LEAST_CALM)
        self._heard_s += window.new_s * (ANGRY_TRUST if window.is_angry else 1)
        self._weight = min(self._weight + weight, MEMORY_S)
        before = window.features if self._mean is None else self._mean
        self._mean = before + (window.features - before) * (weight / self._weight)
