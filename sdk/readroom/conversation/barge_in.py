"""Interruptions when the host's echo can't be cancelled: lips that talk, and a voice that rises above the host's."""

from collections import deque

import numpy as np

from readroom.audio.pipeline import LOUDNESS_DB, AudioPipeline
from readroom.conversation.lips import Lips
from readroom.core.tuning import Hysteresis, Switch
from readroom.sources.framer import HOP_S

LEVEL_S, MOVEMENT_S = 0.75, 0.3
KNOWN_AFTER_S, REMEMBERED_S = 0.9, 30.0  # of the host's speech
NEWEST_S = 1.0  # is left out of the host's level, since it may hold the interruption
HOST_PERCENTILE, RISE_DB = 97, 0.5
DOUBT_DB_S = 4.0  # added, over the seconds that are known: the host's loudest words may be yet to come
RISE_COUNTS_S = 0.5


class BargeIn:
    def __init__(self, rule: Hysteresis, audio: AudioPipeline) -> None:
        self._rule, self._audio = rule, audio
        self._levels_db: deque[float] = deque(maxlen=round((REMEMBERED_S + NEWEST_S) / HOP_S))
        self._risen_t = -np.inf
        self._talking: dict[int, Switch] = {}
        self._told: set[int] = set()

    def restart(self) -> None:
        """The host has begun or stopped. Its level is remembered."""
        self._talking, self._told, self._risen_t = {}, set(), -np.inf

    def forget(self, person: int) -> None:
        self._talking.pop(person, None)
        self._told.discard(person)

    def hear(self, is_speech: bool) -> None:
        audio, levels = self._audio, self._levels_db
        _, frames = audio.frames(audio.t - LEVEL_S, audio.t)
        if not len(frames) or self._told:
            return
        levels.append(10 * np.log10(np.mean(10 ** (frames[:, LOUDNESS_DB] / 10))))
        known = round(KNOWN_AFTER_S / HOP_S)
        if is_speech and len(levels) > known:
            host = list(levels)[: max(known, len(levels) - round(NEWEST_S / HOP_S))]
            if levels[-1] > np.percentile(host, HOST_PERCENTILE) + RISE_DB + DOUBT_DB_S / (len(host) * HOP_S):
                self._risen_t = audio.t

    def see(self, person: int, lips: Lips, t: float) -> tuple[float, float] | None:
        """The onset and confidence of an interruption, once for each stretch of talk."""
        talking = self._talking.setdefault(person, Switch(self._rule))
        movement = lips.movement(t - MOVEMENT_S) or 0.0
        talking.update(movement, t)
        if not talking.is_on:
            self._told.discard(person)
        elif person not in self._told and movement >= self._rule.off and t - self._risen_t <= RISE_COUNTS_S:
            self._told.add(person)
            return talking.onset, movement / self._rule.on / 2
        return None
