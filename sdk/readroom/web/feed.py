"""Keeps a room's latest events, so that each client can read them at its own pace."""

import itertools
import secrets
import threading
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass

from readroom.core.events import Device, Emotion, Event, Focus, Presence
from readroom.cues.engagement import Engagement
from readroom.cues.proximity import Proximity

MAX_BACKLOG_EVENTS = 1024  # a client that falls further behind is dropped
PERSON_STATE_EVENTS = (Engagement, Proximity, Emotion)  # instants that stay true until the next one of their type


@dataclass(frozen=True)
class EventBatch:
    """Holds the events that a client is sent in one write."""

    events: Sequence[Event | None]
    """None is a reset: the client must forget what it knows, since a stream begins or it has missed too much."""
    cursor: int
    """The number of entries that the feed had taken, up to the last of these."""
    is_last: bool = False


class Feed:
    """Holds a backlog of events, and the standing ones: those that are still true, such as a start without an end.

    The lock is held only to add or copy references, so that no client can hold up perception.
    """

    def __init__(self) -> None:
        self.name = secrets.token_hex(4)
        """Tells this feed's cursors from those of a server that has since been restarted."""
        self._changed = threading.Condition()
        self._backlog: deque[Event | None] = deque(maxlen=MAX_BACKLOG_EVENTS)
        self._cursor = 0
        self._standing: dict[object, Event] = {}
        self._counts: Counter[str] = Counter()
        self._is_closed = False

    def add(self, events: Sequence[Event]) -> None:
        """Appends events, and wakes the clients that wait for them."""
        with self._changed:
            for event in events:
                self._update_standing(event)
            self._counts.update(event.type for event in events if event.phase != "end")
            self._append(events)

    def begin_stream(self) -> None:
        """Forgets the standing events, and sends clients a reset."""
        with self._changed:
            self._standing.clear()
            self._append([None])

    def close(self) -> None:
        """Marks the next batch of every client as its last."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def first_batch(self, cursor: int | None, with_history: bool = False) -> EventBatch:
        """Returns what a client has missed since `cursor` or, failing that, a reset and the standing events.

        `with_history` adds the whole backlog after the reset.
        """
        with self._changed:
            if cursor is not None and (missed := self.batch_after(cursor, 0)):
                return missed
            standing = list(self._standing.values())
            backlog = list(self._backlog) if with_history else []
            newest_cursor = self._cursor
        this_stream = [each for each in itertools.takewhile(bool, reversed(backlog)) if each]
        earlier_streams = backlog[: len(backlog) - len(this_stream)]
        unique = {(event.id, event.phase): event for event in [*standing, *this_stream]}.values()
        in_order = sorted(unique, key=lambda event: (event.t, event.phase == "end", event.id))
        return EventBatch([None, *earlier_streams, *in_order], newest_cursor)

    def batch_after(self, cursor: int, wait_s: float) -> EventBatch | None:
        """Returns the entries after `cursor`, waiting up to `wait_s` for one. Returns None if some are gone."""
        with self._changed:
            self._changed.wait_for(lambda: self._cursor != cursor or self._is_closed, wait_s)
            missed_count = self._cursor - cursor
            if not 0 <= missed_count <= len(self._backlog):
                return None
            newest_first = list(itertools.islice(reversed(self._backlog), missed_count))
            return EventBatch(newest_first[::-1], self._cursor, self._is_closed)

    def devices(self) -> dict[str, str]:
        """Returns the last reported state of each device, by its name."""
        with self._changed:
            return {each.name: each.state for each in self._standing.values() if isinstance(each, Device)}

    def counts(self) -> dict[str, int]:
        """Returns how many starts and instants there have been, by type."""
        with self._changed:
            return dict(self._counts)

    def _append(self, entries: Sequence[Event | None]) -> None:
        self._backlog.extend(entries)
        self._cursor += len(entries)
        self._changed.notify_all()

    def _update_standing(self, event: Event) -> None:
        if event.phase == "start":
            self._standing[event.id] = event
        elif event.phase == "end":
            self._standing.pop(event.id, None)
            if isinstance(event, Presence):
                for kind in PERSON_STATE_EVENTS:
                    self._standing.pop((kind.type, event.person), None)
        elif isinstance(event, Device):
            self._standing[event.type, event.name] = event
        elif isinstance(event, Focus):
            self._standing[event.type] = event
        elif isinstance(event, PERSON_STATE_EVENTS) and (event.person is None or self._is_present(event.person)):
            self._standing[event.type, event.person] = event

    def _is_present(self, person: int) -> bool:
        return any(isinstance(each, Presence) and each.person == person for each in self._standing.values())
