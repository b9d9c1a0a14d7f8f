"""Events as pages and annotation files show them: a start and its end are one thing."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from readroom.core.events import Event, Transcript
from readroom.sinks.event_table import details


class Episode(NamedTuple):
    event: Event
    """The end, if there is one, since that may correct the start."""
    start: float
    end: float


def episodes_of(events: Iterable[Event], happenings: Iterable[Mapping[str, Any]]) -> list[Episode]:
    """In order of their starts. `happenings`, as in an answer's evidence, say how long each lasted or held."""
    spans = {each["event"]: (each["start"], each["end"]) for each in happenings}
    last = {event.id: event for event in events}.values()
    found = (Episode(event, *spans.get(event.id, (event.onset, event.onset))) for event in last)
    return sorted(found, key=lambda each: each.start)


def told(event: Event) -> str:
    """Its details, with a transcript's words as they are."""
    return event.text if isinstance(event, Transcript) else details(event)


def who(person: int | None) -> str:
    return "nobody" if person is None else f"person {person}"
