"""Who speaks, when a turn ends, and who interrupts. It uses only the past."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

from readroom.audio.pipeline import AudioPipeline
from readroom.conversation import speaker, turn_taking
from readroom.conversation.addressing import Looks
from readroom.conversation.barge_in import BargeIn
from readroom.conversation.lips import Lips
from readroom.core import events
from readroom.core.emitter import Emitter
from readroom.core.options import Options
from readroom.core.state import LipSync, Person, Signal
from readroom.core.tuning import Hold, Switch
from readroom.runtime.session import Runs
from readroom.sources.framer import HOP_S

SPEECH, SPEECH_RELEASE = Hold(on_after_s=0.12, off_after_s=0.28), 0.7
ECHO_S = 0.3  # the room still rings after the host has stopped speaking
PLAYBACK_LASTS_S = 2.0  # a host that has pushed playback this lately is taken to push all that it plays
TAKE_OVER_AFTER_S, TAKE_OVER_MARGIN, CORRECTION_MARGIN = 1.2, 0.08, 0.08
OWN_TURN_CLAIM = 0.4  # beside a voice off screen, a mouth with less is a listener's: it moves, but not with the sound
NAMING_S = 0.35  # an interruption waits this long from its onset for a mouth to claim it
JUDGING_S = 0.2  # a second thread has this long to judge an ending, before the turn can be over
BARGING_MOUTH = 0.0045  # see Lips.movement
INTERRUPTION = Hold(on_after_s=0.4, off_after_s=1.0)  # of lips that move while the host's echo is all that is heard
TUNINGS = {"speech": SPEECH, "turn_end": turn_taking.TurnEndTuning(), "interruption": INTERRUPTION}


@dataclass
class Utterance:
    """Speech with no pause and one speaker."""

    onset: float
    claims: speaker.Claims
    speaker: int | None = None
    end_t: float | None = None
    event_id: int = 0
    held_s: float = 0.0
    """How long `speaker` has led."""
    unclaimed_s: float = 0.0
    """For how long mouths have been watched, and none moved with it."""
    is_in_view: bool = False
    """`speaker`'s mouth has clearly followed the sound."""

    @property
    def is_off_screen(self) -> bool:
        return self.speaker is None and self.unclaimed_s >= TAKE_OVER_AFTER_S


@dataclass
class Floor:
    """One person's turn."""

    onset: float
    since_host_s: float
    """From the host's last sound to the onset."""
    speaker: int | None = None
    end_t: float = 0.0
    ending: turn_taking.Ending | None = None
    named_s: float = 0.0
    unnamed_s: float = 0.0
    """Of its speech, how much was given to `speaker`, and how much to nobody."""
    has_interrupted: bool = False
    has_cut_in: bool = False
    """On the host."""
    was_cut_off: bool = False
    is_off_screen: bool = False
    is_in_view: bool = False

    @property
    def person(self) -> int | None:
        """A listener whose mouth moved for a moment does not get the turn of a voice off screen."""
        return self.speaker if self.named_s >= self.unnamed_s else None

    @property
    def finality(self) -> float:
        return self.ending.finality if self.ending else 0.5


class Conversation:
    def __init__(self, emitter: Emitter, audio: AudioPipeline, options: Options, turn_detector: Runs | None) -> None:
        self.utterance: Utterance | None = None
        """The speech going on now."""
        self.floor: Floor | None = None
        self.on_turn: Callable[[Floor], None] = lambda _: None
        self.lip_sync: dict[int, LipSync | None] = {}
        self.looks = Looks(options.target_m)
        self._emitter, self._audio, self._turn_detector = emitter, audio, turn_detector
        self._is_echo_cancelled = options.echo_cancelled
        speech, interruption = (
            SPEECH.tuned("speech", options.tuning),
            INTERRUPTION.tuned("interruption", options.tuning),
        )
        self._turn_end = turn_taking.TurnEndTuning().tuned("turn_end", options.tuning)
        self._strictness = 2 * interruption.threshold
        self._rule = replace(speech.hysteresis, off=SPEECH_RELEASE * speech.threshold)
        talking = self._strictness * BARGING_MOUTH
        self._barge_in = BargeIn(replace(interruption.hysteresis, on=talking, off=talking * 2 / 3), audio)
        self._speech = Switch(self._rule)
        self._lips: dict[int, Lips] = {}
        self._judged_t = self._host_until = self._host_since = self._played_before_t = -math.inf

    @property
    def hears_host(self) -> bool:
        """Whether the sound is the host's own, with nobody else to be made out in it."""
        return self._is_deaf or self._audio.may_be_echo

    @property
    def is_silent(self) -> bool:
        return not self.hears_host and self.utterance is None and self._audio.speech_probability < self._rule.off

    def signal(self, person: int) -> Signal:
        """Their score for `speech`."""
        threshold = self._rule.on
        if self.hears_host and not self.utterance:
            return Signal(0, threshold, "the host is speaking")
        if (probability := self._audio.speech_probability) < threshold:
            return Signal(probability, threshold, "no speech is heard")
        if self.utterance and self.utterance.speaker != person:
            return Signal(0, threshold, "their mouth does not move with the voice")
        return Signal(probability, threshold)

    def set_host_speaking(self, on: bool) -> None:
        if on and self._host_until != math.inf:
            self._host_begins(self._emitter.t)
        self._host_until = math.inf if on else min(self._host_until, self._emitter.t)
        self._barge_in.restart()
        if on and self._is_deaf:
            self.stop(self._emitter.t)

    def see(self, people: Sequence[Person], t: float) -> None:
        self.looks.see(people, t)
        for person in people:
            if person.face and not person.face.is_carried:
                lips = self._lips.setdefault(person.id, Lips())
                lips.add(t, person.face)
                if self._host_until == math.inf and self._is_deaf and (found := self._barge_in.see(person.id, lips, t)):
                    self._emitter.instant(events.Interruption, person.id, *found)

    def forget(self, person: int) -> None:
        if self.utterance:
            self.utterance.claims.forget(person)
            if self.utterance.speaker == person:
                self.stop(self._emitter.t)
        if self.floor and self.floor.speaker == person:
            self._end_turn()
        for each in (self._lips, self.lip_sync):
            each.pop(person, None)
        self._barge_in.forget(person)
        self.looks.forget(person)

    def hear(self, executor: Executor | None = None) -> None:
        audio, t = self._audio, self._audio.t
        if audio.played_t == t and self._host_until != math.inf and t - self._played_before_t > PLAYBACK_LASTS_S:
            self._host_begins(t - HOP_S)
        self._played_before_t = audio.played_t
        if self._is_deaf and self._host_until == math.inf:
            self._barge_in.hear(audio.speech_probability >= self._rule.on)
        # A doubt about the echo keeps speech from starting, but does not break into it.
        is_masked = self._is_deaf or (audio.may_be_echo and not self.utterance)
        probability = 0.0 if is_masked else audio.speech_probability
        if self._speech.update(probability, t - HOP_S):
            if self._speech.is_on:
                self._begin(self._speech.onset, probability)
            else:
                self._pause(self._speech.onset)
        elif self.utterance and probability >= self._rule.off and t - self._judged_t >= speaker.EVERY_S:
            self._judge(self.utterance, probability)
        if self.utterance and self.floor:
            self._watch_for_cutting_in(self.utterance, self.floor, probability)
        elif self.floor and probability < self._rule.on and self._has_finished(self.floor, executor):
            self._end_turn()

    def stop(self, t: float) -> None:
        """The sound has gone, or can no longer be trusted. The turn is over, though nobody was heard to finish it."""
        self._end(t)
        self._speech = Switch(self._rule)
        if self.floor:
            self.floor.ending = None
        self._give_up_floor()

    @property
    def _is_deaf(self) -> bool:
        audio = self._audio
        is_cancelled = self._is_echo_cancelled or audio.t - audio.told_t < PLAYBACK_LASTS_S
        return audio.t <= self._host_until + ECHO_S and not is_cancelled

    @property
    def _host_t(self) -> float:
        """When the host last spoke. It is infinite while it says that it does."""
        return max(self._host_until, self._audio.played_t)

    def _has_finished(self, floor: Floor, executor: Executor | None) -> bool:
        tuning, pause_s = self._turn_end, self._audio.t - floor.end_t
        least_s = min(tuning.shortest_pause_s, tuning.longest_pause_s)
        if executor and floor.ending and pause_s >= least_s - JUDGING_S:
            floor.ending.prepare(executor)
        return pause_s >= least_s and pause_s >= tuning.pause_needed_s(floor.finality, self.looks.now(floor.speaker))

    def _host_begins(self, t: float) -> None:
        self._host_since = t
        if self.floor:
            self.floor.has_cut_in = False

    def _begin(self, onset: float, probability: float) -> None:
        utterance = Utterance(onset, speaker.Claims(onset))
        self._weigh(utterance)
        utterance.speaker, before = utterance.claims.best, self.floor.speaker if self.floor else None
        if before is not None and utterance.claims[before] + TAKE_OVER_MARGIN >= utterance.claims[utterance.speaker]:
            utterance.speaker = before if utterance.speaker else None
        if None not in (before, utterance.speaker) and before != utterance.speaker:
            self._end_turn()
        self._open(utterance, probability)

    def _open(self, utterance: Utterance, probability: float) -> None:
        self.utterance = utterance
        self.floor = self.floor or Floor(utterance.onset, max(0.0, utterance.onset - self._host_t))
        self.floor.ending = None
        utterance.event_id = self._emitter.start(events.Speech, utterance.speaker, utterance.onset, probability)

    def _pause(self, t: float) -> None:
        self._end(t)
        if self.floor and self._turn_detector:
            self.floor.ending = turn_taking.Ending(self._turn_detector, self._audio, self.floor.onset, t)

    def _end(self, t: float) -> None:
        ended, self.utterance = self.utterance, None
        if not ended or not self.floor:
            return
        ended.end_t = t = max(t, ended.onset)
        self._emitter.end(ended.event_id, t)
        floor = self._settle_floor(ended)
        floor.end_t = t
        floor.is_off_screen |= ended.is_off_screen
        floor.is_in_view |= ended.is_in_view
        if ended.speaker is None:
            floor.unnamed_s += t - ended.onset
        else:
            floor.named_s += t - ended.onset

    def _settle_floor(self, utterance: Utterance) -> Floor:
        """Speech that turns out to be someone else's begins a turn of their own."""
        floor = self.floor
        assert floor
        if utterance.speaker is None:
            is_another = utterance.is_off_screen and floor.is_in_view
        elif floor.is_off_screen:
            if not utterance.is_in_view:
                return floor
            is_another = True
        else:
            is_another = floor.speaker not in (None, utterance.speaker)
        if is_another:
            self._give_up_floor()
            floor = self.floor = Floor(utterance.onset, floor.since_host_s + utterance.onset - floor.onset)
        floor.speaker = utterance.speaker or floor.speaker
        return floor

    def _end_turn(self) -> None:
        if floor := self.floor:
            if not self.utterance:
                self._emitter.instant(events.TurnEnd, floor.person, floor.end_t, 0.5 + floor.finality / 2)
            self._give_up_floor()
        if self.utterance:
            self.floor = Floor(self.utterance.onset, max(0.0, self.utterance.onset - self._host_t))

    def _give_up_floor(self) -> None:
        floor, self.floor = self.floor, None
        if floor:
            self.on_turn(floor)

    def _weigh(self, utterance: Utterance) -> None:
        self._judged_t = self._audio.t
        utterance.claims.update(self._lips, self._audio)
        self.lip_sync |= {person: lips.sync(self._audio) for person, lips in self._lips.items()}

    def _judge(self, utterance: Utterance, probability: float) -> None:
        """Gives the voice to whoever has the best claim over the last moments."""
        self._weigh(utterance)
        claims, best = utterance.claims, utterance.claims.best
        lead, is_early = claims[best] - claims[utterance.speaker], utterance.held_s < TAKE_OVER_AFTER_S
        if best == utterance.speaker:
            utterance.held_s += speaker.EVERY_S * claims.is_contested
            utterance.unclaimed_s += speaker.EVERY_S * (claims.is_contested and best is None)
            utterance.is_in_view |= claims[best] >= OWN_TURN_CLAIM
            if not is_early:
                self._settle_floor(utterance)
        elif is_early and lead > CORRECTION_MARGIN:  # too soon for a second speaker: the first guess was wrong
            self._correct(utterance, best, probability)
        elif not is_early and lead > self._strictness * TAKE_OVER_MARGIN:
            self._take_over(utterance, best, probability)

    def _correct(self, utterance: Utterance, person: int | None, probability: float) -> None:
        """A span that named nobody gets its name. One that named the wrong person ends, and says whose it was."""
        named, utterance.speaker, utterance.held_s = utterance.speaker, person, 0.0
        utterance.is_in_view = False
        self._emitter.amend(utterance.event_id, person=person)
        if named is not None:
            self._emitter.end(utterance.event_id, self._audio.t)
            utterance.event_id = self._emitter.start(events.Speech, person, self._audio.t, probability)

    def _take_over(self, utterance: Utterance, person: int | None, probability: float) -> None:
        onset = max(self._audio.t - TAKE_OVER_AFTER_S, utterance.onset)
        self._end(onset)
        is_interruption = None not in (person, utterance.speaker)
        if is_interruption and self.floor:
            self.floor.was_cut_off = True
            self._give_up_floor()
            self._emitter.instant(events.Interruption, person, onset, utterance.claims[person])
        self._open(Utterance(onset, utterance.claims, person, held_s=TAKE_OVER_AFTER_S), probability)
        if is_interruption and self.floor:
            self.floor.has_interrupted = True

    def _watch_for_cutting_in(self, utterance: Utterance, floor: Floor, probability: float) -> None:
        """Once in a turn, unless the host starts again."""
        t, onset = self._audio.t, max(utterance.onset, self._host_since)
        is_over_host = self._host_t >= onset and (onset == utterance.onset or probability >= self._rule.on)
        is_named = utterance.speaker is not None or not self._lips or t - onset >= NAMING_S
        if is_over_host and is_named and not floor.has_cut_in and t - onset >= self._rule.on_after_s:
            floor.has_cut_in = True
            self._emitter.instant(events.Interruption, utterance.speaker, onset, max(probability, self._rule.on))
