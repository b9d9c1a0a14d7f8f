"""The latest events, which each client reads at its own pace, and those that still hold."""

import itertools
import secrets
import threading
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass

from readroom.events import Device, Emotion, Engagement, Event, Presence, Proximity

BACKLOG = 1024
"""Events. A client that is further behind has been dropped."""
HOLD_UNTIL_NEXT = (Engagement, Proximity, Emotion)


@dataclass(frozen=True)
class EventBatch:
    events: Sequence[Event | None]
    """None says that a client must forget what it knows: a stream begins, or the client has missed too much."""
    cursor: int
    """How many entries there had been, up to the last of these."""
    is_last: bool = False


class Feed:
    """The lock is held only to add or copy references, so that no client can hold up perception."""

    def __init__(self) -> None:
        self.name = secrets.token_hex(4)
        """Tells our cursors from those of a server that has since been restarted."""
        self._changed = threading.Condition()
        self._backlog: deque[Event | None] = deque(maxlen=BACKLOG)
        self._cursor = 0
        self._standing: dict[object, Event] = {}
        self._counts: Counter[str] = Counter()
        self._closed = False

    def add(self, events: Sequence[Event]) -> None:
        with self._changed:
            for event in events:
                self._note(event)
            self._append(events)

    def begin_stream(self) -> None:
        with self._changed:
            self._standing.clear()
            self._append([None])

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def join(self, cursor: int | None, with_history: bool = False) -> EventBatch:
        """What a client has missed since `cursor` or, if that is not known, what it needs to start afresh."""
        with self._changed:
            if cursor is not None and (missed := self.after(cursor, 0)):
                return missed
            standing, backlog, now = list(self._standing.values()), list(self._backlog), self._cursor
        backlog = backlog if with_history else []
        history = [each for each in itertools.takewhile(bool, reversed(backlog)) if each]
        earlier_streams = backlog[: len(backlog) - len(history)]
        events = {(event.id, event.phase): event for event in [*standing, *history]}.values()
        in_order = sorted(events, key=lambda event: (event.t, event.phase == "end", event.id))
        return EventBatch([None, *earlier_streams, *in_order], now)

    def after(self, cursor: int, wait_s: float) -> EventBatch | None:
        """None if some of them are no longer kept."""
        with self._changed:
            self._changed.wait_for(lambda: self._cursor != cursor or self._closed, wait_s)
            if not 0 <= (behind := self._cursor - cursor) <= len(self._backlog):
                return None
            return EventBatch(list(itertools.islice(reversed(self._backlog), behind))[::-1], self._cursor, self._closed)

    def devices(self) -> dict[str, str]:
        with self._changed:
            return {each.name: each.state for each in self._standing.values() if isinstance(each, Device)}

    def counts(self) -> dict[str, int]:
        """Starts and instants so far, by type."""
        with self._changed:
            return dict(self._counts)

    def _append(self, entries: Sequence[Event | None]) -> None:
        self._backlog.extend(entries)
        self._cursor += len(entries)
        self._changed.notify_all()

    def _note(self, event: Event) -> None:
        if event.phase == "end":
            self._standing.pop(event.id, None)
            if isinstance(event, Presence):
                for kind in HOLD_UNTIL_NEXT:
                    self._standing.pop((kind.type, event.person), None)
            return
        self._counts[event.type] += 1
        if event.phase == "start":
            self._standing[event.id] = event
        elif isinstance(event, Device):
            self._standing[event.type, event.name] = event
        elif isinstance(event, HOLD_UNTIL_NEXT) and (event.person is None or self._is_present(event.person)):
            self._standing[event.type, event.person] = event

    def _is_present(self, person: int) -> bool:
        return any(isinstance(each, Presence) and each.person == person for each in self._standing.values())
