"""Holds events for a consumer that may be slower than perception."""

import threading
from collections import deque
from collections.abc import Callable

from readroom.core.events import Event

CAPACITY = 1024
LIMIT = 4096


class EventQueue:
    """Over `capacity` it drops its oldest instants. Over `limit` it drops the oldest that have ended, whole.

    So a consumer that gets a start gets its end, and the start of whatever is still going on.
    """

    def __init__(self, capacity: int = CAPACITY, limit: int = LIMIT) -> None:
        self.dropped = 0
        self.closed = False
        self.on_change: Callable[[], object] | None = None
        self._capacity, self._limit = capacity, limit
        self._events: deque[tuple[Event, bool]] = deque()  # and whether it is the end of a start that was queued
        self._open: set[int] = set()
        self._instants = 0
        self._changed = threading.Condition()

    def put(self, event: Event, is_wanted: bool = True) -> None:
        """An end must be put even if it is not wanted, to say that its start may go."""
        with self._changed:
            is_owed = event.phase == "end" and event.id in self._open
            if is_owed:
                self._open.remove(event.id)
            if not is_wanted:
                return
            if event.phase == "start":
                self._open.add(event.id)
            self._events.append((event, is_owed))
            self._instants += event.phase == "instant"
            if len(self._events) > self._capacity and self._instants:
                self._drop(lambda each, _: each.phase == "instant")
                self._instants -= 1
            elif len(self._events) > self._limit:
                gone = self._drop(lambda each, is_owed: not is_owed and each.id not in self._open)
                if gone and gone.phase == "start":
                    self._drop(lambda each, _: each.id == gone.id)
            self._notify()

    def get(self, block: bool = True) -> Event | None:
        """None once it is closed and empty, or at once if it is empty and `block` is false."""
        with self._changed:
            self._changed.wait_for(lambda: self._events or self.closed or not block)
            if not self._events:
                return None
            event, _ = self._events.popleft()
            self._instants -= event.phase == "instant"
            return event

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._notify()

    def _drop(self, may_go: Callable[[Event, bool], bool]) -> Event | None:
        for index, (event, is_owed) in enumerate(self._events):
            if may_go(event, is_owed):
                del self._events[index]
                self.dropped += 1
                return event
        return None

    def _notify(self) -> None:
        self._changed.notify_all()
        if wake := self.on_change:
            wake()
