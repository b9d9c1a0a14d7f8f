"""What every per-person cue is built on."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Any, ClassVar

from readroom.core.emitter import Emitter
from readroom.core.events import Event
from readroom.core.hysteresis import Hysteresis, Switch
from readroom.core.options import Options
from readroom.core.state import Person, Side
from readroom.vision.landmarks import Part


@dataclass(frozen=True)
class Moment:
    t: float
    still: bool = False
    """The input is one picture: judge it at once."""
    moving: bool = False
    """The host says that its camera is moving."""


class Cue:
    """One instance watches one person. A subclass sets the class attributes and writes `update`."""

    event: ClassVar[type[Event]]
    needs: ClassVar[Set[Part]]
    """Only the networks that some cue needs are run."""
    wordings: ClassVar[str] = ""
    """How a question may name it, between commas. Summaries use the first."""
    hysteresis: ClassVar[Hysteresis] = Hysteresis(on_after_s=0.15, off_after_s=0.3)

    def __init__(self, emitter: Emitter, person: int, options: Options) -> None:
        self.options = options
        self.now = Moment(0.0)
        self._emitter, self._person = emitter, person
        self._switches: dict[Side | None, Switch] = {}
        self._open: dict[Side | None, int] = {}
        self._until: dict[Side | None, float] = {}
        self._ended: dict[Side | None, float] = {}
        self.reset()

    def step(self, person: Person, now: Moment) -> None:
        if self.needs <= {"body", "hands"} and person.body and person.body.t < now.t:
            return  # nothing new: the body is measured less often than frames come
        self.now = now
        self.update(person)

    def reset(self) -> None:
        """Sets up what the cue remembers."""

    def update(self, person: Person) -> None:
        raise NotImplementedError

    def level(
        self, score: float, side: Side | None = None, span: tuple[float, float] | None = None, **payload: Any
    ) -> None:
        """Reports a score from 0 to 1, which starts and ends the event.

        A cue that knows only afterwards when the thing began, and until when it has gone on, gives that as `span`.
        """
        if side not in self._switches:
            self._switches[side] = Switch(self.hysteresis)
        switch = self._switches[side]
        if span:
            self._until[side] = span[1]
        if not switch.update(score, self.now.t, at_once=self.now.still):
            return
        if switch.is_on:
            payload |= {"side": side} if side else {}
            began = max(span[0], self._ended.get(side, 0)) if span else switch.onset
            self._open[side] = self._emitter.start(self.event, self._person, began, score, **payload)
        else:
            self._ended[side] = self._until.get(side, switch.onset)
            self._emitter.end(self._open.pop(side), self._ended[side])

    def is_on(self, side: Side | None = None) -> bool:
        return side in self._open

    def instant(self, onset: float, confidence: float, **payload: Any) -> None:
        self._emitter.instant(self.event, self._person, onset, confidence, **payload)
