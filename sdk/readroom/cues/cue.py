"""What every per-person cue is built on."""

import math
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from readroom.core.emitter import Emitter
from readroom.core.events import Event
from readroom.core.options import Options
from readroom.core.state import Person, Side, Signal
from readroom.core.tuning import Hold, Switch, Tuning
from readroom.measures.score import Score
from readroom.vision.landmarks import Part

T = TypeVar("T", bound=Tuning)


@dataclass(frozen=True)
class Moment:
    t: float
    still: bool = False
    """The input is one picture: judge it at once."""
    moving: bool = False
    """The host says that its camera is moving."""
    talking: float = 0.0
    """From 0 to 1: see `Talking`."""
    spoke_t: float = -math.inf
    """When their mouth or voice was last going."""


class Cue(Generic[T]):
    """One instance watches one person. A subclass sets the class attributes and writes `update`."""

    event: ClassVar[type[Event]]
    needs: ClassVar[Set[Part]]
    """Only the networks that some cue needs are run."""
    uses: ClassVar[tuple[type["Cue[Any]"], ...]] = ()
    """Other cues, which run before this one even if their events are not wanted."""
    reads_motion: ClassVar[bool] = False
    """It is also shown the moments before a newcomer counts as present."""
    wordings: ClassVar[str] = ""
    """How a question may name it, between commas. Summaries use the first."""
    tuning: T
    """On the class, the defaults. On an instance, with the user's changes."""

    def __init__(self, emitter: Emitter, person: int, options: Options, peers: Mapping[str, "Cue[Any]"]) -> None:
        self.options, self.peers, self.now = options, peers, Moment(0.0)
        self.tuning = self.tuning.tuned(self.event.type, options.tuning)
        self._emitter, self._person, self._threshold = emitter, person, self.tuning.threshold
        self._scores: dict[Side | None, Score] = {}
        self._signal, self._signalled = Signal(0, self._threshold, "not measured yet"), self._scores.copy()
        self.reset()

    def step(self, person: Person, now: Moment) -> None:
        is_body_old = self.needs <= {"body", "hands"} and person.body and person.body.t < now.t
        if is_body_old and ("hands" not in self.needs or all(hand.t < now.t for hand in person.hands)):
            return  # nothing new: these are measured less often than frames come
        self.now = now
        self.update(person)

    def retune(self, options: Options) -> None:
        """Takes up the tuning in `options` while it runs, and keeps all that it remembers."""
        defaults = getattr(type(self), "tuning")  # noqa: B009  (mypy refuses a generic attribute of a class)
        self.options, self.tuning = options, defaults.tuned(self.event.type, options.tuning)
        self._threshold = self.tuning.threshold
        self._signal, self._signalled = Signal(0, self._threshold, "not measured yet"), {}

    def reset(self) -> None:
        """Sets up what the cue remembers."""

    def update(self, person: Person) -> None:
        raise NotImplementedError

    @property
    def signal(self) -> Signal:
        """Of the better side; of two that are equal, the one in view."""
        if self._scores != self._signalled:
            score, reason = max(self._scores.values(), key=lambda each: (each[0], not each[1].endswith("seen")))
            self._signal = Signal(score, self._threshold, reason if score < self._threshold else None)
            self._signalled = self._scores.copy()
        return self._signal

    def show(self, score: Score, side: Side | None = None) -> bool:
        """Makes it the cue's signal, and says whether it reaches the threshold."""
        self._scores[side] = score
        return score[0] >= self._threshold

    def instant(self, onset: float, confidence: float, **payload: Any) -> None:
        self._emitter.instant(self.event, self._person, onset, confidence, **payload)


@dataclass
class OpenEvent:
    """An event that has started."""

    id: int
    onset: float
    peak: float


class SpanCue(Cue[Hold]):
    """A cue with a start and an end, for each side if it has sides."""

    def __init__(self, emitter: Emitter, person: int, options: Options, peers: Mapping[str, Cue[Any]]) -> None:
        self.open: dict[Side | None, OpenEvent] = {}
        self._switches: dict[Side | None, Switch] = {}
        self._until: dict[Side | None, float] = {}
        self._ended: dict[Side | None, float] = {}
        super().__init__(emitter, person, options, peers)

    def retune(self, options: Options) -> None:
        """Takes up the tuning in `options`. An open event stays open until its score falls below the new limit."""
        super().retune(options)
        for switch in self._switches.values():
            switch.rule = self.tuning.hysteresis

    def level(
        self, score: Score, side: Side | None = None, span: tuple[float, float] | None = None, **payload: Any
    ) -> None:
        """Reports a score, which starts and ends the event.

        A cue that knows only afterwards when the thing began, and until when it has gone on, gives that as `span`.
        """
        if side not in self._switches:
            self._switches[side] = Switch(self.tuning.hysteresis)
        switch, value = self._switches[side], score[0]
        self._scores[side] = score
        if span and value >= switch.rule.off:
            self._until[side] = span[1]
        if not switch.update(value, self.now.t, at_once=self.now.still):
            if (going := self.open.get(side)) and value > going.peak:
                going.peak = value
                self._emitter.amend(going.id, confidence=value)
        elif switch.is_on:
            payload |= {"side": side} if side else {}
            began = max(span[0], self.ended(side)) if span else switch.onset
            self.open[side] = OpenEvent(self.begin(began, value, payload), began, value)
        else:
            self.end(side)

    def begin(self, onset: float, confidence: float, payload: dict[str, Any]) -> int:
        """Writes the start, and returns its id."""
        return self._emitter.start(self.event, self._person, onset, confidence, **payload)

    def goes_on(self, side: Side | None = None) -> Score | None:
        """Just enough to keep on a gesture that has begun, and is now too uneven to begin. None if none has."""
        return (self._threshold, "") if side in self.open else None

    def end(self, side: Side | None) -> None:
        """At once, whatever the hold time."""
        self._ended[side] = self._until.get(side, self._switches[side].onset)
        self._emitter.end(self.open.pop(side).id, self._ended[side])
        del self._switches[side]

    def ended(self, side: Side | None) -> float:
        """When the thing last ended."""
        return self._ended.get(side, 0.0)

    def amend(self, side: Side | None = None, **payload: Any) -> None:
        """Sets payload of the open event's end."""
        if side in self.open:
            self._emitter.amend(self.open[side].id, **payload)
