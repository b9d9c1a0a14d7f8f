"""Describes a stretch of speech as one vector, with Whisper's encoder."""

import numpy as np

from readroom.core.numeric import Floats
from readroom.runtime.session import Runs

PEAK_LOG_POWER = 0.5  # the loudest bands are brought to this, so that a microphone's gain does not matter
LOG_POWER_RANGE = 8.0  # Whisper's own floor lies this far below the peak


def encoder_input(mel: Floats) -> Floats:
    """Returns frames x 80 log-mel bands, levelled and scaled as Whisper takes them, in an even number of frames."""
    mel = mel[len(mel) % 2 :]
    levelled = mel - np.percentile(mel.max(axis=1), 95) + PEAK_LOG_POWER
    return ((np.maximum(levelled, PEAK_LOG_POWER - LOG_POWER_RANGE) + 4) / 4).astype(np.float32)


def encode(encoder: Runs, mel: Floats) -> Floats:
    """Returns the encoder's states for the log-mel frames, as layers x steps of 20 ms x width."""
    return encoder(encoder_input(mel))[0]


def pool(states: Floats) -> Floats:
    """Returns the states' mean and standard deviation over time, as layers x 2 x width."""
    return np.stack([states.mean(axis=1), states.std(axis=1)], axis=1)
