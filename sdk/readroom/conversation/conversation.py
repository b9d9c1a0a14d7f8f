"""Joins speech detection, the choice of speaker, turns and interruptions, and writes the `speech` events."""

from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from readroom.audio.pipeline import AudioPipeline
from readroom.conversation.addressing import Looks
from readroom.conversation.interruptions import INTERRUPTION, BargeInDetector, OverlapDetector
from readroom.conversation.lip_match import LipMatcher
from readroom.conversation.lips import Lips
from readroom.conversation.speaker import SpeakerChooser
from readroom.conversation.speech import SPEECH, HostVoice, SpeechDetector, Utterance
from readroom.conversation.turn_taking import Floor, TurnEndTuning, TurnTracker
from readroom.core import events
from readroom.core.emitter import Emitter
from readroom.core.options import Options
from readroom.core.state import LipSync, Person, Signal
from readroom.runtime.session import Runs

__all__ = ["TUNINGS", "Conversation", "Utterance"]

TUNINGS = {"speech": SPEECH, "turn_end": TurnEndTuning(), "interruption": INTERRUPTION}
MAX_DIRECTIONS = 200


class Conversation:
    """Follows who speaks, when their turn ends, and who interrupts. It uses only the past."""

    def __init__(
        self,
        emitter: Emitter,
        audio: AudioPipeline,
        options: Options,
        turn_detector: Runs | None,
        speaker_model: LipMatcher | None = None,
    ) -> None:
        self.utterance: Utterance | None = None
        """The speech going on now."""
        self.looks = Looks(options.target_m)
        self._emitter = emitter
        self._audio = audio
        self._host = HostVoice(audio, options.echo_cancelled)
        self._speech = SpeechDetector(audio, self._host)
        self._speakers = SpeakerChooser(audio)
        self.turns = TurnTracker(emitter, audio, self._host, turn_detector)
        self._overlap = OverlapDetector(emitter, self._host, self._speech)
        self._barge_in = BargeInDetector(emitter, audio)
        self._directions: deque[tuple[float, float]] = deque(maxlen=MAX_DIRECTIONS)
        self.tune(options.tuning)

    @property
    def floor(self) -> Floor | None:
        """The turn going on now."""
        return self.turns.floor

    @property
    def lip_sync(self) -> Mapping[int, LipSync | None]:
        """How well each person's mouth has matched the sound."""
        return self._speakers.lip_sync

    @property
    def hears_host(self) -> bool:
        """Whether the sound is the host's own, with nobody else to be made out in it."""
        return self._host.masks_speech or self._audio.may_be_echo

    @property
    def is_silent(self) -> bool:
        """Whether it is certain that nobody speaks."""
        return not self.hears_host and self.utterance is None and self._audio.speech_probability < self._speech.rule.off

    def tune(self, tuning: Mapping[str, Mapping[str, Any]] | None) -> None:
        """Applies the whole `tuning` option from now on. Speech and turns that are going on stay open."""
        interruption = INTERRUPTION.tuned("interruption", tuning)
        self._speech.tune(SPEECH.tuned("speech", tuning))
        self._barge_in.tune(interruption)
        self._speakers.strictness = interruption.threshold / INTERRUPTION.threshold
        self.turns.tuning = TurnEndTuning().tuned("turn_end", tuning)

    def signal(self, person: int) -> Signal:
        """Returns this person's score for `speech`."""
        threshold = self._speech.rule.on
        if self.hears_host and not self.utterance:
            return Signal(0, threshold, "the host is speaking")
        if (probability := self._audio.speech_probability) < threshold:
            return Signal(probability, threshold, "no speech is heard")
        if self.utterance and self.utterance.speaker != person:
            return Signal(0, threshold, "their mouth does not move with the voice")
        return Signal(probability, threshold)

    def set_host_speaking(self, on: bool) -> None:
        """Notes that the host says that it has begun or stopped speaking."""
        if self._host.announce(on, self._emitter.t) and self.floor:
            self.floor.has_cut_in = False
        self._barge_in.restart()
        if on and self._host.masks_speech:
            self.stop(self._emitter.t)

    def hear_direction(self, bearing_deg: float, t: float) -> None:
        """Notes where a microphone array heard sound at stream time `t`, in the terms of `Person.bearing_deg`."""
        self._directions.append((t, bearing_deg))

    def see(self, people: Sequence[Person], t: float) -> None:
        """Reads the lips and looks of everyone in a frame."""
        self.looks.see(people, t)
        for person in people:
            if person.face and not person.face.is_carried:
                lips = self._speakers.lips.setdefault(person.id, Lips())
                lips.add(t, person.face)
                if self._host.is_announced and self._host.masks_speech:
                    self._barge_in.see(person.id, lips, t)

    def forget(self, person: int) -> None:
        """Ends the speech and the turn of someone who has left, and drops what is known of them."""
        if self.utterance and self.utterance.speaker == person:
            self.stop(self._emitter.t)
        if self.floor and self.floor.speaker == person:
            if self.utterance:
                self.turns.release()
                self.turns.open(self.utterance.onset)
            else:
                self.turns.finish()
        self._speakers.forget(person)
        self._barge_in.forget(person)
        self.looks.forget(person)

    def hear(self, executor: Executor | None = None) -> None:
        """Reads the latest hop of sound. With an `executor`, the ends of turns are judged on its thread."""
        speech = self._speech
        if self._host.hear() and self.floor:
            self.floor.has_cut_in = False
        if self._host.is_announced and self._host.masks_speech:
            self._barge_in.hear(self._audio.speech_probability >= speech.rule.on)
        if speech.hear():
            if speech.is_on:
                self._begin(speech.changed_t)
            else:
                self._end(speech.changed_t)
                self.turns.pause(speech.changed_t)
        elif self.utterance and speech.probability >= speech.rule.off and self._speakers.is_due:
            self._review(self.utterance)
        if self.utterance and self.floor:
            self._overlap.hear(self._audio.t, self.utterance, self.floor, may_be_named=bool(self._speakers.lips))
        elif self.floor and speech.probability < speech.rule.on:
            self.turns.wait(self.looks.now(self.floor.speaker), executor)

    def stop(self, t: float) -> None:
        """Ends the speech and the turn, because the sound has gone or can no longer be trusted."""
        self._end(t)
        self._speech.reset()
        if self.floor:
            self.floor.ending = None
        self.turns.release()

    def _begin(self, onset: float) -> None:
        before = self.floor.speaker if self.floor else None
        speaker = self._speakers.first_guess(onset, before)
        if None not in (before, speaker) and before != speaker:
            self.turns.finish()
        self._open(Utterance(onset, speaker))

    def _open(self, utterance: Utterance) -> Floor:
        self.utterance = utterance
        floor = self.turns.open(utterance.onset)
        probability = self._speech.probability
        utterance.event_id = self._emitter.start(events.Speech, utterance.speaker, utterance.onset, probability)
        return floor

    def _end(self, t: float) -> None:
        ended, self.utterance = self.utterance, None
        if ended:
            ended.end_t = max(t, ended.onset)
            self._emitter.end(ended.event_id, ended.end_t)
            self.turns.add(ended, ended.end_t)

    def _review(self, utterance: Utterance) -> None:
        was_settled = self._speakers.is_settled
        change = self._speakers.review(utterance)
        if change is None:
            if was_settled and self._speakers.leads(utterance.speaker):
                self.turns.assign(utterance)
        elif change.onset is None:
            self._correct(utterance, change.person)
        else:
            self._take_over(utterance, change.person, change.onset, change.confidence)

    def _correct(self, utterance: Utterance, person: int | None) -> None:
        """Names the speaker of a span. One that named the wrong person ends, and says whose it was."""
        named, utterance.speaker = utterance.speaker, person
        self._emitter.amend(utterance.event_id, person=person)
        if named is not None:
            self._emitter.end(utterance.event_id, self._audio.t)
            utterance.event_id = self._emitter.start(events.Speech, person, self._audio.t, self._speech.probability)

    def _take_over(self, utterance: Utterance, person: int | None, onset: float, confidence: float) -> None:
        """Passes the voice on in mid-speech, which is an interruption if both speakers are known."""
        self._end(onset)
        is_interruption = None not in (person, utterance.speaker)
        if is_interruption and self.floor:
            self.floor.was_cut_off = True
            self.turns.release()
            self._emitter.instant(events.Interruption, person, onset, confidence)
        floor = self._open(Utterance(onset, person))
        floor.has_interrupted |= is_interruption
