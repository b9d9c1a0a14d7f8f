"""Derives the JSON Schema of an event from the event classes."""

from dataclasses import MISSING, fields
from typing import Any, get_type_hints

import msgspec

from readroom.core import events
from readroom.core.events import Event
from readroom.core.state import Box

BOX_SCHEMA = {"type": "array", "items": {"type": "number"}, "minItems": 4, "maxItems": 4}
COMMON_FIELDS: dict[str, dict[str, Any]] = {
    "v": {"const": events.FORMAT_VERSION},
    "type": {"type": "string", "description": "Readers should ignore types and fields that they don't know."},
    "id": {"description": "Shared by a start and its end."},
    "t": {"minimum": 0, "description": "Seconds from the start of the stream at which it was decided."},
    "onset": {"minimum": 0, "description": "When the thing itself began or ended."},
    "person": {"description": "Null for a device, or a voice that belongs to no face in view."},
    "confidence": {"minimum": 0, "maximum": 1},
    "at": {"description": "When it was decided, in UTC, as RFC 3339. A clip's events have none."},
    "earlier": {"type": "boolean", "description": "Only in the server's stream: it happened before you connected."},
}


def event_schema() -> dict[str, Any]:
    """Returns the JSON Schema of an event.

    It describes `Event.to_dict()`, a line of `--json` and a message of `/events`. It also accepts your own event types,
    and fields that a later release adds.

    Returns:
        A schema of draft 2020-12, with each built-in type's payload under `$defs`.

    Example:
        >>> jsonschema.validate(event.to_dict(), event_schema())
    """
    common = _properties(Event)
    payloads = {}
    for kind in events.BUILT_IN.values():
        own = {name: each for name, each in _properties(kind).items() if name not in common}
        required = [each.name for each in fields(kind) if each.name in own and each.default is MISSING]
        payloads[kind.type] = {"description": kind.__doc__, "properties": own, "required": required}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "readroom event",
        "type": "object",
        "properties": {name: common.get(name, {}) | COMMON_FIELDS.get(name, {}) for name in COMMON_FIELDS | common},
        "required": ["v", "type", *(each.name for each in fields(Event) if each.default is MISSING)],
        "allOf": [{"if": _built_in_condition(name), "then": {"$ref": f"#/$defs/{name}"}} for name in payloads],
        "$defs": payloads,
    }


def _built_in_condition(name: str) -> dict[str, Any]:
    """Returns a schema that matches the built-in events of this type, and not a user's own that share its name."""
    distinguishing_fields = [events.UNRESERVED[name]] if name in events.UNRESERVED else []
    return {"properties": {"type": {"const": name}}, "required": ["type", *distinguishing_fields]}


def _properties(kind: type[Event]) -> dict[str, dict[str, Any]]:
    """Returns the schema of each field of an event class."""
    hints = {field.name: get_type_hints(kind)[field.name] for field in fields(kind)}
    return {name: BOX_SCHEMA.copy() if hint is Box else msgspec.json.schema(hint) for name, hint in hints.items()}
