"""Tells what sound of no stated format is, from its first bytes."""

import numpy as np

ENOUGH_BYTES = 8000  # for five of the longest MP3 frames
FRAMES_IN_A_ROW = 4
KBIT_S = {
    True: (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
    False: (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
}
"""By the header's index, in MPEG-1 and in the later versions."""
RATES_HZ = (44100, 48000, 32000, 0)
RATE_DIVISORS = {3: 1, 2: 2, 0: 4}  # by the header's version: MPEG-1, 2 and 2.5
NOISE_RMS, NOISE_CORRELATION = 0.3, 0.5  # random bytes have 0.58 and 0


def is_mp3(data: bytes) -> bool:
    """`data` may begin anywhere in the stream. A no is sure only with `ENOUGH_BYTES`."""
    starts = np.flatnonzero(np.frombuffer(data[:ENOUGH_BYTES], np.uint8) == 0xFF).tolist()
    return any(_begins_frames(data, start) for start in starts)


def is_noise(data: bytes) -> bool:
    """When read as S16LE, as other formats are. Give seconds of it, since a clipped "s" is noise too."""
    samples = np.frombuffer(data, "<i2", len(data) // 2) / 2**15
    energy = float(samples @ samples)
    is_loud = energy > NOISE_RMS**2 * len(samples)
    return is_loud and abs(float(samples[1:] @ samples[:-1])) < NOISE_CORRELATION * energy


def _begins_frames(data: bytes, start: int) -> bool:
    """Whether Layer III headers of one rate follow each other from here, each where the last one says."""
    rates = set()
    for _ in range(FRAMES_IN_A_ROW):
        sync, kind, speed = data[start : start + 3].ljust(3, b"\0")
        version = kind >> 3 & 3
        if sync != 0xFF or kind & 0xE6 != 0xE2 or version not in RATE_DIVISORS:
            return False
        kbit_s, rate = KBIT_S[version == 3][speed >> 4], RATES_HZ[speed >> 2 & 3] // RATE_DIVISORS[version]
        if not kbit_s or not rate:
            return False
        rates.add(rate)
        start += (144_000 if version == 3 else 72_000) * kbit_s // rate + (speed >> 1 & 1)
    return len(rates) == 1
