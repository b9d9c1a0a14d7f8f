"""Events by `for` or `async for`."""

import asyncio
from contextlib import suppress

from readroom.core.events import Event
from readroom.sinks.event_queue import EventQueue


class EventStream:
    """The events from its making until the room closes or its sources end. For one consumer."""

    def __init__(self) -> None:
        self._queue = EventQueue()

    @property
    def dropped(self) -> int:
        """Events lost because the consumer fell behind."""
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
