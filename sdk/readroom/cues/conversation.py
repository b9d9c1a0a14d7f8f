"""Who speaks, when a turn ends, and who interrupts. It uses only the past."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from readroom.core import events
from readroom.core.emitter import Emitter
from readroom.core.hysteresis import Switch
from readroom.core.options import Options
from readroom.core.state import LipSync, Person, Signal
from readroom.core.tuning import Hold
from readroom.cues import turn_taking
from readroom.cues.lips import Lips
from readroom.sources.framer import HOP_S
from readroom.voice.pipeline import AudioPipeline

SPEECH, SPEECH_RELEASE = Hold(on_after_s=0.12, off_after_s=0.28), 0.7
ECHO_S = 0.3  # the room still rings after the host has stopped speaking
JUDGE_EVERY_S = 0.15
MOVEMENT_S = 0.7
STILL_MOUTH, TALKING_MOUTH = 0.003, 0.009  # see Lips.movement
MIN_CLAIM = 0.2
MEMORY_S, STILL_MEMORY_S = 1.5, 0.4  # over which a claim to the voice is averaged; a still mouth soon loses it
TAKE_OVER_AFTER_S, TAKE_OVER_MARGIN = 1.2, 0.2
INTERRUPTION = Hold(on_after_s=0.4, off_after_s=1.0)  # of lips that move while the host speaks
TUNINGS = {"speech": SPEECH, "turn_end": turn_taking.TurnEndTuning(), "interruption": INTERRUPTION}


@dataclass
class Utterance:
    onset: float
    speaker: int | None = None
    end_t: float | None = None
    event_id: int = 0
    claims: dict[int | None, float] = field(default_factory=dict)
    held_s: float = 0.0
    """How long `speaker` has led."""


class Conversation:
    def __init__(self, emitter: Emitter, audio: AudioPipeline, options: Options) -> None:
        self.utterance: Utterance | None = None
        """The speech going on now."""
        self.lip_sync: dict[int, LipSync | None] = {}
        self._emitter, self._audio = emitter, audio
        speech, interruption = (
            SPEECH.tuned("speech", options.tuning),
            INTERRUPTION.tuned("interruption", options.tuning),
        )
        self._turn_end = turn_taking.TurnEndTuning().tuned("turn_end", options.tuning)
        self._strictness = 2 * interruption.threshold
        self._rule = replace(speech.hysteresis, off=SPEECH_RELEASE * speech.threshold)
        talking = self._strictness * TALKING_MOUTH
        self._barge_in = replace(interruption.hysteresis, on=talking, off=talking * 2 / 3)
        self._speech = Switch(self._rule)
        self._lips: dict[int, Lips] = {}
        self._judged_t = -math.inf
        self._pause: tuple[Utterance, float] | None = None  # what was last said, and how final it sounded
        self._host_until = -math.inf
        self._barging: dict[int, Switch] = {}

    @property
    def hears_host(self) -> bool:
        return self._audio.t <= self._host_until

    @property
    def is_silent(self) -> bool:
        return not self.hears_host and self.utterance is None and self._audio.speech_probability < self._rule.off

    def signal(self, person: int) -> Signal:
        """Their score for `speech`."""
        threshold = self._rule.on
        if self.hears_host:
            return Signal(0, threshold, "the host is speaking")
        if (probability := self._audio.speech_probability) < threshold:
            return Signal(probability, threshold, "no speech is heard")
        if self.utterance and self.utterance.speaker != person:
            return Signal(0, threshold, "their mouth does not move with the voice")
        return Signal(probability, threshold)

    def set_host_speaking(self, on: bool) -> None:
        self._host_until = math.inf if on else min(self._host_until, self._emitter.t + ECHO_S)
        self._barging = {}
        if on:
            self.stop(self._emitter.t)
            self._pause = None

    def see(self, people: Sequence[Person], t: float) -> None:
        for person in people:
            if person.face and not person.face.is_carried:
                lips = self._lips.setdefault(person.id, Lips())
                lips.add(t, person.face)
                if self._host_until == math.inf:
                    self._watch_for_barging(person.id, lips, t)

    def forget(self, person: int) -> None:
        for each in (self._lips, self._barging, self.lip_sync):
            each.pop(person, None)
        if self.utterance:
            self.utterance.claims.pop(person, None)
            if self.utterance.speaker == person or self._emitter.person_of(self.utterance.event_id) == person:
                self.stop(self._emitter.t)
        if self._pause and self._pause[0].speaker == person:
            self._end_turn()

    def hear(self) -> None:
        t = self._audio.t
        probability = 0.0 if self.hears_host else self._audio.speech_probability
        if self._speech.update(probability, t - HOP_S):
            if self._speech.is_on:
                self._begin(Utterance(self._speech.onset), probability)
            elif ended := self._end(self._speech.onset):
                self._pause = ended, turn_taking.finality(self._audio, self._speech.onset)
        elif self.utterance and probability >= self._rule.off and t - self._judged_t >= JUDGE_EVERY_S:
            self._judge(self.utterance, probability)
        if self._pause and probability < self._rule.on:
            said, finality = self._pause
            if t - (said.end_t or t) >= self._turn_end.pause_needed_s(finality):
                self._end_turn()

    def stop(self, t: float) -> None:
        """The sound has gone, or can no longer be trusted."""
        self._end(t)
        self._speech = Switch(self._rule)

    def _begin(self, utterance: Utterance, probability: float) -> None:
        self._judge(utterance, probability)
        before = self._pause[0].speaker if self._pause else None
        if None not in (before, utterance.speaker) and before != utterance.speaker:
            self._end_turn()
        self.utterance, self._pause = utterance, None
        utterance.event_id = self._emitter.start(events.Speech, utterance.speaker, utterance.onset, probability)

    def _end(self, t: float) -> Utterance | None:
        ended, self.utterance = self.utterance, None
        if ended:
            ended.end_t = t
            self._emitter.end(ended.event_id, t, person=ended.speaker)
        return ended

    def _end_turn(self) -> None:
        if self._pause:
            (said, finality), self._pause = self._pause, None
            self._emitter.instant(events.TurnEnd, said.speaker, said.end_t or said.onset, 0.5 + finality / 2)

    def _judge(self, utterance: Utterance, probability: float) -> None:
        """Gives the voice to whoever has the best claim over the last moments."""
        t = self._judged_t = self._audio.t
        claims = utterance.claims
        share = max(JUDGE_EVERY_S / MEMORY_S, min(1.0, 2 * JUDGE_EVERY_S / (t - utterance.onset)))
        claims[None] = MIN_CLAIM
        for person, lips in self._lips.items():
            self.lip_sync[person] = lips.sync(self._audio)
            claim = _claim(lips.movement(max(utterance.onset - 0.3, t - MOVEMENT_S)), self.lip_sync[person])
            if claim is not None:
                before = claims.get(person, claim)
                pace = share if claim and before > MIN_CLAIM else max(share, JUDGE_EVERY_S / STILL_MEMORY_S)
                claims[person] = before + pace * (claim - before)
        best = max(claims, key=lambda person: claims[person])
        if best == utterance.speaker:
            utterance.held_s += JUDGE_EVERY_S
        elif utterance.held_s < TAKE_OVER_AFTER_S:  # too early to be a second speaker: the first guess was wrong
            utterance.speaker, utterance.held_s = best, 0.0
        elif claims[best] - claims.get(utterance.speaker, 0) > self._strictness * TAKE_OVER_MARGIN:
            self._take_over(utterance, best, probability)

    def _take_over(self, utterance: Utterance, speaker: int | None, probability: float) -> None:
        onset = self._audio.t - TAKE_OVER_AFTER_S
        self._end(onset)
        if None not in (speaker, utterance.speaker):
            self._emitter.instant(events.Interruption, speaker, onset, utterance.claims[speaker])
        event_id = self._emitter.start(events.Speech, speaker, onset, probability)
        self.utterance = Utterance(onset, speaker, None, event_id, utterance.claims, TAKE_OVER_AFTER_S)

    def _watch_for_barging(self, person: int, lips: Lips, t: float) -> None:
        switch = self._barging.setdefault(person, Switch(self._barge_in))
        movement = lips.movement(t - 0.3) or 0.0
        if switch.update(movement, t) and switch.is_on:
            self._emitter.instant(events.Interruption, person, switch.onset, movement / TALKING_MOUTH / 2)


def _claim(movement: float | None, sync: LipSync | None) -> float | None:
    """A still mouth has none. A moving one has some, and more the better it matches the sound."""
    if movement is None:
        return None
    moving = max(0.0, min(1.0, (movement - STILL_MOUTH) / (TALKING_MOUTH - STILL_MOUTH)))
    return moving * (0.35 + 0.65 * (sync.match if sync else 0))
