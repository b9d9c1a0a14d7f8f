"""How long a pause must be to end a turn, from the way the speech before it ended."""

from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from readroom.audio.pipeline import LOUDNESS_DB, MEL, AudioPipeline
from readroom.core.numeric import ramp
from readroom.core.tuning import Seconds, Tuning
from readroom.runtime.session import Runs

WINDOW_FRAMES, RANGE = 800, 8.0  # what smart-turn takes: Whisper's log-mel frames, of sound with a variance of 1
BEFORE_S, AFTER_S = 0.3, 0.2  # of the quiet around the speech
GAZE_WEIGHT = 0.2  # added to the finality of someone who ends with their eyes on the device


@dataclass(frozen=True, kw_only=True)
class TurnEndTuning(Tuning):
    shortest_pause_s: Seconds = 0.6
    longest_pause_s: Seconds = 1.0

    def pause_needed_s(self, finality: float, looks: float = 0.0) -> float:
        final = ramp(finality + GAZE_WEIGHT * looks + 2 * (self.sensitivity - 0.5), 0, 1)
        return self.longest_pause_s - final * max(self.longest_pause_s - self.shortest_pause_s, 0)


class Ending:
    """The speech before a pause. Most pauses are too short to end a turn, so it is judged only when that is asked."""

    def __init__(self, network: Runs, audio: AudioPipeline, onset: float, end_t: float) -> None:
        self._network, self._frames = network, audio.frames(onset - BEFORE_S, end_t + AFTER_S)[1][-WINDOW_FRAMES:]
        self._judging: Future[float] | None = None
        self._finality: float | None = None

    def prepare(self, executor: Executor) -> None:
        """The network takes longer than a frame lasts."""
        with suppress(RuntimeError):  # the interpreter is shutting down
            self._judging = self._judging or executor.submit(self._judge)

    @property
    def finality(self) -> float:
        """The probability that the turn is complete, by Pipecat's smart-turn model."""
        if self._finality is None:
            self._finality = self._judging.result() if self._judging else self._judge()
        return self._finality

    def _judge(self) -> float:
        frames = self._frames
        if not len(frames):
            return 0.5
        mel = frames[:, MEL] - np.log10((10 ** (frames[:, LOUDNESS_DB] / 10)).sum() / WINDOW_FRAMES)
        floor = mel.max() - RANGE
        padded = np.pad(np.maximum(mel, floor), ((WINDOW_FRAMES - len(mel), 0), (0, 0)), constant_values=floor)
        return float(self._network(((padded.T[None] + 4) / 4).astype(np.float32))[0].item())
