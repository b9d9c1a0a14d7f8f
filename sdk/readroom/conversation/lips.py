"""How a mouth moves, and how well that matches the sound."""

import math
from collections import deque

import numpy as np

from readroom.audio.pipeline import FRAME_S, MEL, AudioPipeline
from readroom.core.numeric import Floats
from readroom.core.state import Face, LipSync

KEPT_S, SYNC_S = 6.0, 3.0
MAX_GAP_S = 0.35
MOUTH_LEAD_S = 0.04  # a mouth opens a little before its sound comes
MAX_OFFSET_FRAMES = 50
MIN_SPAN_S = 0.4
TREND_FRAMES, BLUR_FRAMES = 31, 7  # what is left lies between about 3 and 7 Hz: syllables, and not a smile
SYNC_TREND_FRAMES = 41  # slower swings match at almost any offset
VOWEL_BANDS = slice(22, 65)  # about 850 to 4400 Hz, which an open mouth lets out
DYNAMIC_RANGE = 3.5  # in log10 of power, below the loudest moment
AGREEMENT_BANDS = slice(40, 65)  # about 1700 to 4400 Hz, which follow the lips more closely than the jaw
AGREEMENT_MEMORY_S = 3.0
LEADS_FRAMES = range(-2, 19, 2)  # cameras and microphones differ in their delay, and sound is seldom the earlier
AJAR = 0.02  # the first of an opening changes the sound most, so it is taken on a log scale from here
CHANCE_S = 0.5  # a match over this little counts half
OPENING, LOG_GAP = 1, 2  # of a sample, after its time


class Lips:
    def __init__(self) -> None:
        self._samples: deque[tuple[float, ...]] = deque()

    def add(self, t: float, face: Face) -> None:
        samples = self._samples
        if samples and t - samples[-1][0] > MAX_GAP_S:
            samples.clear()
        y = face.shape[:, 1]
        inner, outer = float(y[14] - y[13]), float(y[17] - y[0])
        samples.append((t, (inner + outer) / 2, math.log(max(inner, 0) + AJAR)))
        while t - samples[0][0] > KEPT_S:
            samples.popleft()

    def movement(self, start_t: float) -> float | None:
        """Since then, at the pace of syllables: RMS, in distances between the outer eye corners. None if unseen."""
        times, opening = self._opening(TREND_FRAMES)
        recent = opening[times >= start_t]
        return float(np.sqrt(np.mean(recent**2))) if len(recent) >= 10 else None

    def agreement(self, audio: AudioPipeline) -> float:
        """From 0 to 1: how well they have lately followed the sound, at the delay that suits them best."""
        times, opening = self._opening(TREND_FRAMES, KEPT_S, LOG_GAP)
        if len(times) < MIN_SPAN_S / FRAME_S:
            return 0.0
        heard_t, frames = audio.frames(times[0], audio.t)
        if len(heard_t) < MIN_SPAN_S / FRAME_S:
            return 0.0
        envelope = _envelope(frames, AGREEMENT_BANDS, TREND_FRAMES)
        grid = times + FRAME_S * np.array(LEADS_FRAMES)[:, None]
        shifted = np.interp(grid, heard_t, envelope, left=0, right=0)
        weights = np.exp((times - audio.t) / AGREEMENT_MEMORY_S)
        matches = shifted @ (weights * opening) / np.sqrt(shifted**2 @ weights * (opening**2 @ weights) + 1e-12)
        matches *= weights.sum() / (weights.sum() + CHANCE_S / FRAME_S)
        return max(0.0, float(matches.max()))

    def sync(self, audio: AudioPipeline) -> LipSync | None:
        times, opening = self._opening(SYNC_TREND_FRAMES)
        reach_s = MAX_OFFSET_FRAMES * FRAME_S
        if not len(times):
            return None
        heard_t, frames = audio.frames(times[0] - reach_s, audio.t)
        if len(heard_t) < MIN_SPAN_S / FRAME_S or len(times) < MIN_SPAN_S / FRAME_S:
            return None
        envelope = _envelope(frames, VOWEL_BANDS, SYNC_TREND_FRAMES)
        grid = times[0] + MOUTH_LEAD_S + FRAME_S * np.arange(-MAX_OFFSET_FRAMES, len(times) + MAX_OFFSET_FRAMES)
        shifted = np.interp(grid, heard_t, envelope, left=0, right=0)
        energies = np.convolve(shifted**2, np.ones(len(times)), "valid") * (opening @ opening)
        matches = np.correlate(shifted, opening) / np.sqrt(energies + 1e-9)
        offset_s = (int(matches.argmax()) - MAX_OFFSET_FRAMES) * FRAME_S
        return LipSync(round(float(matches[MAX_OFFSET_FRAMES]), 3), round(offset_s, 2))

    def _opening(self, trend_frames: int, last_s: float = SYNC_S, column: int = OPENING) -> tuple[Floats, Floats]:
        if len(self._samples) < 3:
            return np.zeros(0), np.zeros(0)
        samples = np.array(self._samples)
        samples = samples[samples[:, 0] >= samples[-1, 0] - last_s]
        seen_t, opening = samples[:, 0], samples[:, column]
        times = np.arange(seen_t[0], seen_t[-1] + 1e-6, FRAME_S)
        return times, _syllabic(np.interp(times, seen_t, opening), trend_frames)


def _envelope(frames: Floats, bands: slice, trend_frames: int) -> Floats:
    energy = np.log10((10 ** frames[:, MEL][:, bands]).sum(axis=1))
    return _syllabic(np.maximum(energy, energy.max() - DYNAMIC_RANGE), trend_frames)


def _syllabic(signal: Floats, trend_frames: int) -> Floats:
    return _mean_over(signal, BLUR_FRAMES) - _mean_over(signal, trend_frames)


def _mean_over(signal: Floats, frames: int) -> Floats:
    window = np.ones(frames)
    middle = slice(frames // 2, frames // 2 + len(signal))
    return np.convolve(signal, window)[middle] / np.convolve(np.ones(len(signal)), window)[middle]
