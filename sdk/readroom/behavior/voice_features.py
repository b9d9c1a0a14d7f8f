"""Describes a stretch of sound as one vector, for the voice and laughter models."""

import numpy as np

from readroom.audio import pipeline
from readroom.audio.embedding import pool
from readroom.core.numeric import Floats

PROSODY_SIZE = 27


def features(states: Floats, frames: Floats) -> Floats:
    """Returns the encoder's pooled states, followed by statistics of the frames' prosody."""
    return np.concatenate([pool(states).ravel(), _prosody(frames)], dtype=np.float32)


def _prosody(frames: Floats) -> Floats:
    """Returns statistics of the voiced frames. Loudness counts against its own peak, since the gain is unknown."""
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
