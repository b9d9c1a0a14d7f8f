"""Tells what sound of no stated format is, from its first bytes."""

import numpy as np

ENOUGH_BYTES = 8000  # for five of the longest MP3 frames
FRAMES_IN_A_ROW = 4
MPEG_1 = 3  # as a header's two bits of version give it
# These three tables are indexed by a header's fields, and 0 marks a value that is not allowed.
MPEG_1_KBIT_S = (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0)
MPEG_2_KBIT_S = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0)
RATES_HZ = (44100, 48000, 32000, 0)
RATE_DIVISORS = {3: 1, 2: 2, 0: 4}  # by the header's version: MPEG-1, 2 and 2.5
MIN_NOISE_RMS = 0.3  # random bytes have 0.58
MAX_NOISE_CORRELATION = 0.5  # between neighbouring samples; random bytes have 0


def is_mp3(data: bytes) -> bool:
    """Returns whether bytes from anywhere in a stream are MP3. A no is certain only with `ENOUGH_BYTES` of them."""
    starts = np.flatnonzero(np.frombuffer(data[:ENOUGH_BYTES], np.uint8) == 0xFF).tolist()
    return any(_begins_frames(data, start) for start in starts)


def is_noise(data: bytes) -> bool:
    """Returns whether bytes sound like noise as S16LE, which means that they are in another format.

    Give it seconds of sound, since a clipped "s" is noise too.
    """
    samples = np.frombuffer(data, "<i2", len(data) // 2) / 2**15
    energy = float(samples @ samples)
    is_loud = energy > MIN_NOISE_RMS**2 * len(samples)
    return is_loud and abs(float(samples[1:] @ samples[:-1])) < MAX_NOISE_CORRELATION * energy


def _begins_frames(data: bytes, start: int) -> bool:
    """Returns whether Layer III headers of one rate follow each other from `start`, each where the last one says."""
    rates = set()
    for _ in range(FRAMES_IN_A_ROW):
        sync, kind, speed = data[start : start + 3].ljust(3, b"\0")
        version = kind >> 3 & 3
        if sync != 0xFF or kind & 0xE6 != 0xE2 or version not in RATE_DIVISORS:
            return False
        kbit_s = (MPEG_1_KBIT_S if version == MPEG_1 else MPEG_2_KBIT_S)[speed >> 4]
        rate = RATES_HZ[speed >> 2 & 3] // RATE_DIVISORS[version]
        if not kbit_s or not rate:
            return False
        rates.add(rate)
        samples, padding = 1152 if version == MPEG_1 else 576, speed >> 1 & 1
        start += samples * kbit_s * 1000 // (8 * rate) + padding
    return len(rates) == 1
