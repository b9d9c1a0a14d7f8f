"""Detects people who speak over the host, whether or not its echo can be cancelled."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from readroom.audio.pipeline import LOUDNESS_DB, AudioPipeline
from readroom.conversation.lips import Lips
from readroom.conversation.speech import HostVoice, SpeechSegmenter, Utterance
from readroom.conversation.turn_taking import Floor
from readroom.core import events
from readroom.core.emitter import Emitter
from readroom.core.tuning import Hold, Switch
from readroom.sources.framer import HOP_S

INTERRUPTION = Hold(on_after_s=0.4, off_after_s=1.0)  # for lips that move while only the host's echo is heard
NAMING_WAIT_S = 0.35  # an interruption waits this long from its onset for a mouth to claim it
TALKING_EYE_SPANS = 0.0045  # the `Lips.movement` that counts as talk at the default sensitivity
TALKING_RELEASE_SHARE = 2 / 3
MOVEMENT_WINDOW_S = 0.3
LEVEL_WINDOW_S = 0.75
MIN_HOST_LEVELS_S = 0.9  # the host's level is unknown until this much of its speech has been heard
MAX_HOST_LEVELS_S = 30.0
NEWEST_LEVELS_S = 1.0  # left out of the host's level, since they may hold the interruption
HOST_LEVEL_PERCENTILE = 97
MIN_RISE_DB = 0.5
DOUBT_DB_S = 4.0  # divided by the seconds heard and added to the rise: the host's loudest words may be yet to come
RISE_LASTS_S = 0.5


class OverlapDetector:
    """Reports speech that is heard while the host speaks. The host's echo must be cancelled for any to be heard."""

    def __init__(self, emitter: Emitter, host: HostVoice, speech: SpeechSegmenter) -> None:
        self._emitter = emitter
        self._host = host
        self._speech = speech

    def hear(self, t: float, utterance: Utterance, floor: Floor, may_be_named: bool) -> None:
        """Writes an `interruption` once in a turn, and again if the host starts anew."""
        rule, probability = self._speech.rule, self._speech.probability
        onset = max(utterance.onset, self._host.onset)
        is_over_host = self._host.last_spoke_t >= onset and (onset == utterance.onset or probability >= rule.on)
        awaits_name = utterance.speaker is None and may_be_named and t - onset < NAMING_WAIT_S
        if is_over_host and not awaits_name and not floor.has_cut_in and t - onset >= rule.on_after_s:
            floor.has_cut_in = True
            self._emitter.instant(events.Interruption, utterance.speaker, onset, max(probability, rule.on))


class BargeInDetector:
    """Reports lips that talk while the sound rises above the host's own level, when its echo can't be cancelled."""

    def __init__(self, emitter: Emitter, audio: AudioPipeline) -> None:
        self._emitter = emitter
        self._audio = audio
        self._levels_db: deque[float] = deque(maxlen=round((MAX_HOST_LEVELS_S + NEWEST_LEVELS_S) / HOP_S))
        self._risen_t = -math.inf
        self._talking: dict[int, Switch] = {}
        self._reported: set[int] = set()
        self.tune(INTERRUPTION)

    def tune(self, tuning: Hold) -> None:
        """Applies the user's settings for `interruption`."""
        talking = tuning.threshold / INTERRUPTION.threshold * TALKING_EYE_SPANS
        self._rule = replace(tuning.hysteresis, on=talking, off=TALKING_RELEASE_SHARE * talking)
        for switch in self._talking.values():
            switch.rule = self._rule

    def restart(self) -> None:
        """Forgets who was talking, because the host has begun or stopped. The host's level is remembered."""
        self._talking = {}
        self._reported = set()
        self._risen_t = -math.inf

    def forget(self, person: int) -> None:
        """Drops what is known of someone who has left."""
        self._talking.pop(person, None)
        self._reported.discard(person)

    def hear(self, is_speech: bool) -> None:
        """Learns the host's level from the latest hop, and notes when speech rises above it."""
        audio, levels = self._audio, self._levels_db
        _, frames = audio.frames(audio.t - LEVEL_WINDOW_S, audio.t)
        if not len(frames) or self._reported:
            return
        levels.append(10 * np.log10(np.mean(10 ** (frames[:, LOUDNESS_DB] / 10))))
        fewest = round(MIN_HOST_LEVELS_S / HOP_S)
        if is_speech and len(levels) > fewest:
            host_levels = list(levels)[: max(fewest, len(levels) - round(NEWEST_LEVELS_S / HOP_S))]
            rise_db = MIN_RISE_DB + DOUBT_DB_S / (len(host_levels) * HOP_S)
            if levels[-1] > np.percentile(host_levels, HOST_LEVEL_PERCENTILE) + rise_db:
                self._risen_t = audio.t

    def see(self, person: int, lips: Lips, t: float) -> None:
        """Writes an `interruption` once for each stretch in which these lips talk."""
        talking = self._talking.setdefault(person, Switch(self._rule))
        movement = lips.movement(t - MOVEMENT_WINDOW_S) or 0.0
        talking.update(movement, t)
        if not talking.is_on:
            self._reported.discard(person)
        elif person not in self._reported and movement >= self._rule.off and t - self._risen_t <= RISE_LASTS_S:
            self._reported.add(person)
            self._emitter.instant(events.Interruption, person, talking.onset, movement / self._rule.on / 2)
