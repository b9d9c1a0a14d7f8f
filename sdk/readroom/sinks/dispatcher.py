"""Hands events to callbacks, on a thread of its own, and to iterators."""

import asyncio
import inspect
import logging
import threading
import weakref
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from readroom.core.events import Event
from readroom.sinks.event_queue import EventQueue
from readroom.sinks.event_stream import EventStream

Callback = Callable[[Any], object]
log = logging.getLogger("readroom")


@dataclass(frozen=True)
class Selection:
    types: frozenset[str]
    """Empty for all."""
    phases: frozenset[str]

    def __contains__(self, event: Event) -> bool:
        return event.phase in self.phases and (not self.types or event.type in self.types)


class Dispatcher:
    def __init__(self) -> None:
        self._queue = EventQueue()
        self._callbacks: list[tuple[Callback, Selection, asyncio.AbstractEventLoop | None]] = []
        # Weak, so that an iterator that was abandoned stops collecting.
        self._streams: weakref.WeakKeyDictionary[EventStream, tuple[EventQueue, Selection]] = (
            weakref.WeakKeyDictionary()
        )
        self._progress = threading.Condition()
        self._queued = self._delivered = 0
        self._thread: threading.Thread | None = None

    @property
    def dropped(self) -> int:
        return self._queue.dropped

    @property
    def in_callback(self) -> bool:
        return threading.current_thread() is self._thread

    def subscribe(self, callback: Callback, selection: Selection) -> None:
        loop = None
        with suppress(RuntimeError):
            loop = asyncio.get_running_loop()
        with self._progress:
            self._callbacks = [*self._callbacks, (callback, selection, loop)]

    def unsubscribe(self, callback: Callback) -> None:
        with self._progress:
            self._callbacks = [each for each in self._callbacks if each[0] != callback]

    def stream(self, selection: Selection) -> EventStream:
        queue = EventQueue()
        stream = EventStream(queue)
        with self._progress:
            self._streams[stream] = queue, selection
            if self._queue.closed:
                queue.close()
        return stream

    def publish(self, events: Iterable[Event]) -> None:
        for event in events:
            with self._progress:
                for queue, selection in self._streams.values():
                    if event in selection:
                        queue.put(event)
                if not self._queue.closed and any(event in selection for _, selection, _ in self._callbacks):
                    self._queued += 1
                    self._queue.put(event)
                    if self._thread is None:
                        self._thread = threading.Thread(target=self._run, name="readroom callbacks", daemon=True)
                        self._thread.start()

    def wait(self) -> None:
        """Until what has been published so far is delivered. A callback can't wait for itself."""
        with self._progress:
            goal = 0 if self.in_callback else self._queued
            self._progress.wait_for(lambda: self._delivered + self._queue.dropped >= goal)

    def end_streams(self) -> None:
        with self._progress:
            for queue, _ in self._streams.values():
                queue.close()
            self._streams.clear()

    def close(self) -> None:
        with self._progress:
            self._queue.close()
            self.end_streams()
        if self._thread and not self.in_callback:
            self._thread.join()

    def _run(self) -> None:
        while event := self._queue.get():
            for callback, selection, loop in self._callbacks:
                if event in selection:
                    _call(callback, event, loop)
            with self._progress:
                self._delivered += 1
                self._progress.notify_all()


def _call(callback: Callback, event: Event, loop: asyncio.AbstractEventLoop | None) -> None:
    def complain() -> None:
        log.exception("the callback %s raised on a %s event", getattr(callback, "__name__", callback), event.type)

    async def awaited(result: Awaitable[object]) -> None:
        try:
            await result
        except Exception:
            complain()

    try:
        if inspect.isawaitable(result := callback(event)):
            if loop and loop.is_running():
                asyncio.run_coroutine_threadsafe(awaited(result), loop)
            else:
                asyncio.run(awaited(result))
    except BaseException:  # even sys.exit(), which would end this thread and leave the room waiting for it
        complain()
