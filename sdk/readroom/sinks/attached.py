"""Serves the outputs that need more than events: each sees every step of the engine."""

import logging
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from readroom.core.events import Event
from readroom.core.items import Item
from readroom.core.state import People, Person, Voice

log = logging.getLogger("readroom")


@dataclass(frozen=True)
class Step:
    """Holds one input of the engine, the events that it caused, and the state after it."""

    item: Item | None
    """The input. None for events that no input caused. A frame's pixels are valid only during the call."""
    events: Sequence[Event]
    people: People
    speaker: Person | None
    voice: Voice | None
    origin: float | None
    """The capture time that is stream time 0."""
    is_last: bool = False
    """The stream has ended, and its open events with it. Another may follow."""
    given: Item | None = None
    """The input as it came, before the option `rotate` turned it."""
    earlier: Mapping[int, Sequence[tuple[float, Person]]] = field(default_factory=dict)
    """By the id of each newcomer: the times at which they were seen before they counted, and how."""
    is_skipped: bool = False
    """The item is a frame that came too soon after the last to be looked at, so `people` are from an earlier one."""
    t: float = 0.0
    """The stream time after the step."""
    focus: int | None = None
    """The id of the person being served."""


class Sink(Protocol):
    """Is an output that `Room.attach` takes."""

    def step(self, step: Step) -> None:
        """Takes one step. It is called on the perception thread, so it must not wait."""

    def close(self) -> None:
        """Releases what the sink holds."""


class Attached:
    """Holds a room's sinks. One that raises is logged and closed, and perception goes on."""

    def __init__(self) -> None:
        self._sinks: tuple[Sink, ...] = ()
        self._lock = threading.Lock()

    def add(self, sink: Sink) -> None:
        with self._lock:
            self._sinks = (*self._sinks, sink)

    def remove(self, sink: Sink) -> bool:
        """Removes a sink, and returns whether it was there."""
        with self._lock:
            before, self._sinks = self._sinks, tuple(each for each in self._sinks if each is not sink)
        return len(before) > len(self._sinks)

    def step(self, step: Step) -> None:
        for sink in self._sinks:
            try:
                sink.step(step)
            except Exception:
                log.exception("%s has stopped", type(sink).__name__)
                self._close(sink)

    def close(self) -> None:
        for sink in self._sinks:
            self._close(sink)

    def _close(self, sink: Sink) -> None:
        try:
            if self.remove(sink):
                sink.close()
        except Exception:
            log.exception("%s could not be closed", type(sink).__name__)
