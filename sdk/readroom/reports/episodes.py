"""Joins each event's start and end into one episode, as pages and annotation files show them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from readroom.core.events import Event, Transcript
from readroom.sinks.event_table import details


class Episode(NamedTuple):
    """Holds an event, and the stream times in seconds between which it lasted or held."""

    event: Event
    """The event's end if it has one, since that may correct what the start said."""
    start: float
    end: float


def episodes_of(events: Iterable[Event], happenings: Iterable[Mapping[str, Any]]) -> list[Episode]:
    """Returns the episodes in order of their starts. `happenings`, as in an answer's evidence, give their spans."""
    spans = {each["event"]: (each["start"], each["end"]) for each in happenings}
    last = {event.id: event for event in events}.values()
    found = (Episode(event, *spans.get(event.id, (event.onset, event.onset))) for event in last)
    return sorted(found, key=lambda each: each.start)


def details_of(event: Event) -> str:
    """Returns an event's details as text, or a transcript's words as they are."""
    return event.text if isinstance(event, Transcript) else details(event)


def who(person: int | None) -> str:
    """Returns "person N", or "nobody"."""
    return "nobody" if person is None else f"person {person}"


def anchor(event_id: int) -> str:
    """Returns the HTML id of an event's row in a page."""
    return f"event-{event_id}"
