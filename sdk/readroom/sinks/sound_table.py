"""Builds the table of features that has a row for each 10 ms of sound."""

import math
from collections import deque

import numpy as np

from readroom._core import Prosody
from readroom.audio.pipeline import FRAME_S
from readroom.core.events import Speech
from readroom.core.items import Hop
from readroom.core.numeric import Floats
from readroom.sinks.attached import Step
from readroom.sinks.table_files import Column, Row
from readroom.sources.framer import HOP_S

HELD_S = 60.0  # rows wait this long for the end of their speech, which may correct the speaker
PROSODY = (  # in the order of the core's rows, each with its decimals, and whether it needs a pitch
    (Column("pitch_hz", "Hz"), 2, True),
    (Column("voicing", "0 to 1"), 4, False),
    (Column("loudness_db", "dB of full scale"), 2, False),
    (Column("harmonicity_db", "dB"), 2, True),
    (Column("jitter", "ratio"), 5, True),
    (Column("shimmer", "ratio"), 5, True),
    (Column("tilt_db_per_octave", "dB an octave"), 2, False),
    (Column("syllables_per_s", "1/s"), 2, False),
)


class SoundTable:
    """Turns the engine's steps into rows of prosody, speech and speaker."""

    def __init__(self) -> None:
        self.columns = [Column("time_s", "s"), *(column for column, _, _ in PROSODY)]
        self.columns += [
            Column("speech_probability", "0 to 1"),
            Column("speech", "", "bool"),
            Column("speaker", "", "id"),
        ]
        self._prosody = Prosody()
        self._start_t = self._end_t = -math.inf  # of the sound since the last gap
        self._framed = 0
        self._hops: deque[tuple[float, float | None]] = deque()  # each one's end, and its probability of speech
        self._speech: dict[int, tuple[float, float, int | None]] = {}  # by id: start, end and speaker
        self._held: deque[Row] = deque()

    def step(self, step: Step) -> list[Row]:
        """Takes one step, and returns the rows that are now complete."""
        for event in step.events:
            if isinstance(event, Speech) and event.phase == "start":
                self._speech[event.id] = event.onset, math.inf, event.person
            elif isinstance(event, Speech):
                self._speech[event.id] = self._speech[event.id][0], event.onset, event.person
        if isinstance(hop := step.item, Hop):
            if not 0 < hop.t - self._end_t <= 1.5 * HOP_S:
                self._end_stretch()
                self._start_t = hop.t - HOP_S
            self._end_t = hop.t
            self._hops.append((hop.t, step.voice and round(step.voice.speech_probability, 4)))
            self._analyse(hop.samples)
        if step.is_last:
            self._end_stretch()
        return self._release(math.inf if step.is_last else self._end_t - HELD_S)

    def _analyse(self, samples: Floats) -> None:
        """Measures the prosody of these samples, and holds a row for each frame of it."""
        for values in self._prosody.process(samples)[:, : len(PROSODY)].tolist():
            t = round(self._start_t + self._framed * FRAME_S, 4)
            self._framed += 1
            while self._hops and self._hops[0][0] <= t:
                self._hops.popleft()
            if self._hops:
                is_voiced = values[0] > 0
                prosody = (
                    round(value, digits) if is_voiced or not needs_pitch else None
                    for value, (_, digits, needs_pitch) in zip(values, PROSODY)
                )
                known = (each for _, each in self._hops if each is not None)  # a stretch's first hop has none
                self._held.append([t, *prosody, next(known, None)])

    def _end_stretch(self) -> None:
        """Ends a stretch of unbroken sound. The analysis lags, so silence is fed in to push its last frames out."""
        if self._hops:
            self._analyse(np.zeros(Prosody.LATENCY_SAMPLES, np.float32))
        self._prosody, self._framed, self._end_t = Prosody(), 0, -math.inf
        self._hops.clear()

    def _release(self, until_t: float) -> list[Row]:
        """Returns the held rows up to this time, each with whether it is speech, and whose."""
        done = []
        while self._held and (t := self._held[0][0]) <= until_t:
            while self._speech and self._speech[oldest := next(iter(self._speech))][1] <= t:
                del self._speech[oldest]
            speakers = [person for start, end, person in self._speech.values() if start <= t < end]
            done.append([*self._held.popleft(), bool(speakers), speakers[-1] if speakers else None])
        return done
