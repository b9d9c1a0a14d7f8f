"""A stretch of speech as one vector, from Whisper's encoder."""

import numpy as np

from readroom.core.numeric import Floats
from readroom.runtime.session import Runs

PEAK = 0.5  # log10 power that the loudest bands are brought to, so that a microphone's gain does not matter
RANGE = 8.0  # Whisper's own floor below the peak


def encoder_input(mel: Floats) -> Floats:
    """From frames x 80 log-mel bands."""
    mel = mel[len(mel) % 2 :]
    levelled = mel - np.percentile(mel.max(axis=1), 95) + PEAK
    return ((np.maximum(levelled, PEAK - RANGE) + 4) / 4).astype(np.float32)


def encode(encoder: Runs, mel: Floats) -> Floats:
    """Layers x steps of 20 ms x width."""
    return encoder(encoder_input(mel))[0]


def pool(states: Floats) -> Floats:
    """The mean and the deviation over time: layers x 2 x width."""
    return np.stack([states.mean(axis=1), states.std(axis=1)], axis=1)
