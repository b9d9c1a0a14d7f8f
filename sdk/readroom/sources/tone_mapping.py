"""Turns HLG and PQ video into the SDR pictures that the networks have learned from."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from readroom.core.numeric import Floats, Image

# Transfer characteristics and primaries, as ITU-T H.273 numbers them.
PQ = 16
HLG = 18
PRIMARIES_BT2020 = 9
# Linear light from BT.2020's primaries to BT.709's, in the order blue, green, red.
TO_BT709 = np.array([[1.1187, -0.1006, -0.0182], [-0.0083, 1.1329, -0.1246], [-0.0728, -0.5876, 1.6605]], np.float32)
SDR_WHITE_NITS = 100.0
HDR_WHITE_NITS = 203.0
HLG_PEAK_NITS = 1000.0
HLG_GAMMA = 1.2
SDR_GAMMA = 2.4
KNEE_OF_WHITE = 0.6  # what is darker keeps its light
MIN_PEAK_RISE = 1.05  # a scene must be this much brighter for the table to be made again
PEAK_PERCENTILE = 99.5
SAMPLES_A_SIDE = 64  # of the grid on which the peak is measured
MAX_LEVEL = 65535
STRIP_PX = 2**16  # a strip stays in the processor's cache


class ToneMapper:
    """Maps one stream's 16-bit HDR pictures to 8-bit SDR.

    White follows the brightest scene so far, since SDR content sits anywhere from 100 to 1,000 nits in an HDR file.
    """

    def __init__(self, transfer: int, primaries: int) -> None:
        signal = np.linspace(0, 1, MAX_LEVEL + 1)
        self._nits = (_pq_nits(signal) if transfer == PQ else _hlg_nits(signal)).astype(np.float32)
        self._gamut = TO_BT709 if primaries == PRIMARIES_BT2020 else np.eye(3, dtype=np.float32)
        self._set_peak(SDR_WHITE_NITS)

    def __call__(self, bgr48: NDArray[np.uint16]) -> Image:
        step = max(1, min(bgr48.shape[:2]) // SAMPLES_A_SIDE)
        brightest = cv2.transform(self._nits[bgr48[::step, ::step]], self._gamut).max(axis=2)
        if (peak := float(np.percentile(brightest, PEAK_PERCENTILE))) > MIN_PEAK_RISE * self._peak:
            self._set_peak(peak)
        bgr, rows = np.empty(bgr48.shape, np.uint8), max(1, STRIP_PX // bgr48.shape[1])
        for top in range(0, len(bgr), rows):
            light = cv2.transform(self._nits.take(bgr48[top : top + rows]), self._gamut * (MAX_LEVEL / self._peak))
            self._levels.take(light.astype(np.int32), mode="clip", out=bgr[top : top + rows])
        return bgr

    def _set_peak(self, peak: float) -> None:
        """Makes the table from linear light to SDR levels, for this peak in nits."""
        self._peak = peak
        white = min(peak, math.sqrt(HDR_WHITE_NITS * min(peak, HLG_PEAK_NITS)))
        light = _rolled_off(np.linspace(0, peak / white, MAX_LEVEL + 1))
        self._levels = np.round(255 * light ** (1 / SDR_GAMMA)).astype(np.uint8)


def _rolled_off(light: NDArray[np.float64]) -> Floats:
    """Bends what is above the knee, so that the last value becomes 1."""
    over = np.maximum(light - KNEE_OF_WHITE, 0)
    return light - over + over / (1 + over * (1 / (1 - KNEE_OF_WHITE) - 1 / over[-1]))


def _pq_nits(signal: NDArray[np.float64]) -> Floats:
    """Returns the light for each signal from 0 to 1, by the curve of SMPTE ST 2084."""
    root = signal ** (32 / 2523)
    return 10000 * (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 299 / 16 * root)) ** (8192 / 1305)


def _hlg_nits(signal: NDArray[np.float64]) -> Floats:
    """Returns the light for each signal, by the curve of ITU-R BT.2100 with the display's gamma on each channel."""
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return HLG_PEAK_NITS * scene**HLG_GAMMA
