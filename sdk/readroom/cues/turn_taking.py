"""How long a pause must be to end a turn, from the way the speech before it ended."""

from dataclasses import dataclass

import numpy as np

from readroom.core.maths import ramp
from readroom.core.tuning import Seconds, Tuning
from readroom.voice.pipeline import LOUDNESS_DB, PITCH_HZ, AudioPipeline

CONTEXT_S, TAIL_FRAMES = 3.0, 15
# Of the last voiced sound against the speech before it. Each pair is where finality is 0 and where it is 1.
FALL_SEMITONES, RISE_SEMITONES = (-0.5, -4.0), (3.0, 7.0)
FADE_DB = (-1.0, -9.0)


@dataclass(frozen=True, kw_only=True)
class TurnEndTuning(Tuning):
    shortest_pause_s: Seconds = 0.4
    longest_pause_s: Seconds = 1.0

    def pause_needed_s(self, finality: float) -> float:
        final = ramp(finality + 2 * (self.sensitivity - 0.5), 0, 1)
        return self.longest_pause_s - final * (self.longest_pause_s - self.shortest_pause_s)


def finality(audio: AudioPipeline, end_t: float) -> float:
    """0 for speech that stops level, as in mid-sentence; 1 for a voice that falls and fades, or rises to ask."""
    _, frames = audio.frames(end_t - CONTEXT_S, end_t)
    voiced = frames[frames[:, PITCH_HZ] > 0]
    if len(voiced) < 2 * TAIL_FRAMES:
        return 0.5
    pitch, loudness = 12 * np.log2(voiced[:, PITCH_HZ]), voiced[:, LOUDNESS_DB]
    glide, fade = (float(np.median(each[-TAIL_FRAMES:]) - np.median(each)) for each in (pitch, loudness))
    return max((ramp(glide, *FALL_SEMITONES) + ramp(fade, *FADE_DB)) / 2, ramp(glide, *RISE_SEMITONES))
