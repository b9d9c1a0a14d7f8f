"""Holds events for a consumer that may be slower than perception."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from readroom.core.events import Event

CAPACITY = 1024  # events; above it, instants are dropped
LIMIT = 4096  # events; above it, finished events are dropped too


class EventQueue:
    """Queues events within bounds, so that a consumer that gets a start also gets its end.

    Over `capacity` it drops its oldest instants. Over `limit` it drops the oldest events that have ended, start and end
    together. The start of whatever is still going on is never dropped.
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
        """Queues an event. An end must be put even if it is not wanted, since it says that its start may be dropped."""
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
        """Returns the next event, or None if the queue is empty and either it is closed or `block` is false."""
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
        """Removes and returns the oldest event that may go."""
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


class EventStream:
    """Gives events to one `for` or `async for` loop, from its making until the room closes or its input ends."""

    def __init__(self) -> None:
        self._queue = EventQueue()

    @property
    def dropped(self) -> int:
        """How many events were lost because the consumer fell behind."""
        return self._queue.dropped

    def __iter__(self) -> "EventStream":
        return self

    def __next__(self) -> Event:
        if event := self._queue.get():
            return event
        raise StopIteration

    def __aiter__(self) -> "EventStream":
        return self

    async def __anext__(self) -> Event:
        loop, changed = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(changed.set)

        self._queue.on_change = wake
        try:
            while True:
                changed.clear()
                closed = self._queue.closed  # read first: the last events may arrive just before it closes
                if event := self._queue.get(block=False):
                    return event
                if closed:
                    raise StopAsyncIteration
                await changed.wait()
        finally:
            self._queue.on_change = None
