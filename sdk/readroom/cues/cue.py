"""Defines the base classes of the per-person cues, which turn scores into events."""

import math
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, TypeVar

from readroom.core.emitter import Emitter
from readroom.core.events import Event
from readroom.core.options import Options
from readroom.core.state import Person, Side, Signal
from readroom.core.tuning import Hold, Switch, Tuning
from readroom.measures.facing import faces_camera
from readroom.measures.score import Score
from readroom.measures.talking import Talking
from readroom.measures.walking import Walking
from readroom.vision.landmarks import Part

WALKING = "they are walking"
T = TypeVar("T", bound=Tuning)


@dataclass(frozen=True)
class Moment:
    """Holds what a cue needs to know of the present frame, beside the person."""

    t: float
    still: bool = False
    """The input is one picture, so hold times don't apply."""
    moving: bool = False
    """The camera is moving."""
    talking: float = 0.0
    """How much the person has been talking, from 0 to 1."""
    spoke_t: float = -math.inf
    """When their mouth or voice was last going."""
    walking: float = 0.0
    """How far the person is on the move, from 0 to 1."""


class Activity:
    """Follows what one person is doing meanwhile, talking or walking, which all of their cues allow for."""

    def __init__(self) -> None:
        self._talking = Talking()
        self._walking = Walking()

    def moment(self, person: Person, now: Moment, is_silent: bool = False) -> Moment:
        """Returns `now` with what the person is doing. `is_silent` says that a working microphone hears no speech."""
        talking, walking = self._talking.update(person, now.t, is_silent), self._walking.update(person, now.t)
        return Moment(now.t, now.still, now.moving, talking, self._talking.spoke_t, walking)


class Cue(Generic[T]):
    """Watches one person for one type of event. A subclass sets the class attributes and writes `update`."""

    event: ClassVar[type[Event]]
    needs: ClassVar[Set[Part]]
    """The parts that it reads. Only the networks that some cue needs are run."""
    uses: ClassVar[tuple[type["Cue[Any]"], ...]] = ()
    """The other cues that it reads, as `peers`. They run before it, even if their events are not wanted."""
    reads_motion: ClassVar[bool] = False
    """Whether it is also shown the frames from before a newcomer counted as present."""
    while_walking: ClassVar[Literal["always", "if facing", "never"]] = "always"
    """Whether it can begin in a walker. People do signal on their way to a device, but then they face it."""
    wordings: ClassVar[str] = ""
    """The ways in which a question may name it, between commas. Summaries use the first."""
    tuning: T
    """The defaults on the class, and the defaults with the user's changes on an instance."""

    def __init__(self, emitter: Emitter, person: int, options: Options, peers: Mapping[str, "Cue[Any]"]) -> None:
        self.peers, self.now = peers, Moment(0.0)
        self.standing: Score = (1.0, WALKING)
        """The most that walking lets the cue score in this frame, when it is to begin."""
        self._emitter, self._person, self._default_tuning = emitter, person, self.tuning
        self._scores: dict[Side | None, Score] = {}
        self.retune(options)
        self.reset()

    def retune(self, options: Options) -> None:
        """Takes up the tuning in `options`, and keeps all that it remembers."""
        self.options, self.tuning = options, self._default_tuning.tuned(self.event.type, options.tuning)
        self._threshold = self.tuning.threshold
        self._signal = Signal(0, self._threshold, "not measured yet")
        self._signalled: dict[Side | None, Score] = {}  # the scores from which `_signal` was made

    def step(self, person: Person, now: Moment) -> None:
        """Shows the cue one frame."""
        is_body_old = self.needs <= {"body", "hands"} and person.body and person.body.t < now.t
        if is_body_old and ("hands" not in self.needs or all(hand.t < now.t for hand in person.hands)):
            return  # nothing is new: bodies and hands are measured less often than frames come
        self.now = now
        self.standing = 1.0, WALKING
        is_allowed = self.while_walking == "always" or not now.walking
        if not is_allowed and (self.while_walking == "never" or not faces_camera(person, self.options.mirrored)):
            self.standing = 1 - now.walking, WALKING
        self.update(person)

    def reset(self) -> None:
        """Sets up, or clears, what the cue remembers."""

    def update(self, person: Person) -> None:
        """Scores the person at the time `self.now`, and writes any event."""
        raise NotImplementedError

    @property
    def signal(self) -> Signal:
        """The latest score. A cue with sides gives the higher one or, if they are equal, that of the side in view."""
        if self._scores != self._signalled:
            score, reason = max(self._scores.values(), key=lambda each: (each[0], not each[1].endswith("seen")))
            self._signal = Signal(score, self._threshold, reason if score < self._threshold else None)
            self._signalled = self._scores.copy()
        return self._signal

    def set_signal(self, score: Score, side: Side | None = None) -> bool:
        """Makes a score the cue's signal, and returns whether it reaches the threshold."""
        self._scores[side] = score
        return score[0] >= self._threshold

    def instant(self, onset: float, confidence: float, **payload: Any) -> None:
        """Writes an event that has no duration."""
        self._emitter.instant(self.event, self._person, onset, confidence, **payload)


@dataclass
class OpenEvent:
    """Describes an event that has started and not yet ended."""

    id: int
    onset: float
    peak: float
    """The highest score so far."""


class SpanCue(Cue[Hold]):
    """Watches for an event with a start and an end. A cue with sides can have one open on each."""

    def __init__(self, emitter: Emitter, person: int, options: Options, peers: Mapping[str, Cue[Any]]) -> None:
        self.open: dict[Side | None, OpenEvent] = {}
        self._switches: dict[Side | None, Switch] = {}
        self._seen_until: dict[Side | None, float] = {}
        self._last_ends: dict[Side | None, float] = {}
        super().__init__(emitter, person, options, peers)

    def retune(self, options: Options) -> None:
        """Takes up the tuning in `options`. An open event stays open until its score falls below the new limit."""
        super().retune(options)
        for switch in self._switches.values():
            switch.rule = self.tuning.hysteresis

    def report(
        self, score: Score, side: Side | None = None, span: tuple[float, float] | None = None, **payload: Any
    ) -> None:
        """Takes this frame's score, and starts or ends the event once the score has held for long enough.

        A gesture is recognised only some way into it, so its cue gives as `span` when it began and until when it has
        gone on. Those are then the onsets of the start and of the end.
        """
        if side not in self._switches:
            self._switches[side] = Switch(self.tuning.hysteresis)
        if side not in self.open and self.standing[0] < score[0]:
            score = self.standing
        switch, value = self._switches[side], score[0]
        self._scores[side] = score
        if span and value >= switch.rule.off:
            self._seen_until[side] = span[1]
        has_switched = switch.update(value, self.now.t, at_once=self.now.still)
        if not has_switched:
            if (event := self.open.get(side)) and value > event.peak:
                event.peak = value
                self._emitter.amend(event.id, confidence=value)
        elif switch.is_on:
            if side:
                payload["side"] = side
            onset = max(span[0], self.last_end(side)) if span else switch.onset
            self.open[side] = OpenEvent(self.begin(onset, value, payload), onset, value)
        else:
            self.end(side)

    def begin(self, onset: float, confidence: float, payload: dict[str, Any]) -> int:
        """Writes the event's start, and returns its id."""
        return self._emitter.start(self.event, self._person, onset, confidence, **payload)

    def sustaining_score(self, side: Side | None = None) -> Score | None:
        """Returns a score that just keeps the open event going, or None if there is none.

        It is for a gesture that goes on, but has become too uneven to start an event.
        """
        return (self._threshold, "") if side in self.open else None

    def end(self, side: Side | None) -> None:
        """Ends the open event at once, whatever the hold time."""
        self._last_ends[side] = self._seen_until.get(side, self._switches[side].onset)
        self._emitter.end(self.open.pop(side).id, self._last_ends[side])
        del self._switches[side]

    def last_end(self, side: Side | None) -> float:
        """Returns the time at which the last event ended, or 0."""
        return self._last_ends.get(side, 0.0)

    def amend(self, side: Side | None = None, **payload: Any) -> None:
        """Sets fields that the open event's end will carry."""
        if side in self.open:
            self._emitter.amend(self.open[side].id, **payload)
