"""A stretch of sound as one vector: the encoder's embedding, then statistics of prosody."""

import numpy as np

from readroom.audio import pipeline
from readroom.audio.embedding import pool
from readroom.core.numeric import Floats

PROSODY_SIZE = 27


def features(states: Floats, frames: Floats) -> Floats:
    return np.concatenate([pool(states).ravel(), _prosody(frames)], dtype=np.float32)


def _prosody(frames: Floats) -> Floats:
    """Loudness counts only against its own peak, because a microphone's gain is unknown."""
    is_voiced = frames[:, pipeline.PITCH_HZ] > 0
    voiced = frames[is_voiced]
    if len(voiced) < 3:
        return np.zeros(PROSODY_SIZE, np.float32)
    octaves = np.log2(voiced[:, pipeline.PITCH_HZ] / 150)
    loudness = voiced[:, pipeline.LOUDNESS_DB] - voiced[:, pipeline.LOUDNESS_DB].max()
    tracks = np.column_stack([octaves, loudness, voiced[:, pipeline.HARMONICITY_DB : pipeline.TILT + 1]])
    low, middle, high = np.percentile(tracks, [10, 50, 90], axis=0)
    ending = tracks[-len(tracks) // 4 :].mean(axis=0) - middle
    change = np.median(np.abs(np.diff(tracks, axis=0)), axis=0)
    rhythm = [is_voiced.mean(), 100 * np.diff(is_voiced).mean(), frames[:, pipeline.SYLLABLES_PER_S].max()]
    return np.concatenate([middle, high - low, ending, change, rhythm])
