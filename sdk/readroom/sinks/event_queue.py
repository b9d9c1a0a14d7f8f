"""Holds events for a consumer that may be slower than perception."""

import threading
from collections import deque
from collections.abc import Callable

from readroom.core.events import Event

CAPACITY = 1024


class EventQueue:
    """When full it drops its oldest instants, and counts them. Starts and ends are kept, so that they stay paired."""

    def __init__(self, capacity: int = CAPACITY) -> None:
        self.dropped = 0
        self.closed = False
        self.on_change: Callable[[], object] | None = None
        self._capacity = capacity
        self._events: deque[Event] = deque()
        self._instants = 0
        self._changed = threading.Condition()

    def put(self, event: Event) -> None:
        with self._changed:
            self._events.append(event)
            self._instants += event.phase == "instant"
            if len(self._events) > self._capacity and self._instants:
                del self._events[next(i for i, each in enumerate(self._events) if each.phase == "instant")]
                self._instants -= 1
                self.dropped += 1
            self._notify()

    def get(self, block: bool = True) -> Event | None:
        """None once it is closed and empty, or at once if it is empty and `block` is false."""
        with self._changed:
            self._changed.wait_for(lambda: self._events or self.closed or not block)
            if not self._events:
                return None
            self._instants -= self._events[0].phase == "instant"
            return self._events.popleft()

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._notify()

    def _notify(self) -> None:
        self._changed.notify_all()
        if wake := self.on_change:
            wake()
