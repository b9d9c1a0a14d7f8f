"""Writes events as lines for people to read."""

import json

from readroom.core.events import Event

HEADER = f"{'time':>8}  {'person':<6}  {'event':<13} {'phase':<5}  {'conf':<4}  details"
SELF_EVIDENT = ("side", "direction", "level", "label", "name", "state")  # these values need no name beside them
NOT_IN_DETAILS = {"v", "type", *Event.__dataclass_fields__, "box", "end", "text", "language", "context"}


def row(event: Event) -> str:
    """Returns an event as a line whose columns match `HEADER`."""
    phase = "" if event.phase == "instant" else event.phase
    who = "-" if event.person is None else event.person
    return f"{event.t:8.2f}  {who:<6}  {event.type:<13} {phase:<5}  {event.confidence:.2f}  {details(event)}".rstrip()


def details(event: Event) -> str:
    """Returns what is particular to an event's type, in a few words."""
    fields = event.to_dict()
    match event.type:
        case "emotion":
            return f"{fields['label']} (from {', '.join(fields['evidence'])})" if fields["label"] else "unsure"
        case "proximity":
            return f"{fields['zone']}, {fields['distance_m']} m"
        case "incongruence":
            return ", ".join(f"{source} {fields[source]}" for source in ("face", "voice", "words") if fields[source])
        case "turn" if "context" in fields:
            return fields["context"] + (f" {json.dumps(fields['text'], ensure_ascii=False)}" if fields["text"] else "")
        case "focus" if "previous" in fields:
            now = "nobody" if event.person is None else f"person {event.person}"
            return now if fields["previous"] is None else f"{now}, after person {fields['previous']}"
        case "yes_no" if "by" in fields:
            return f"{fields['value']}, by {fields['by']}"
        case "nod" | "head_shake" if "count" in fields:
            return f"count {fields['count']}"
    if named := [str(fields[name]) for name in SELF_EVIDENT if fields.get(name) is not None]:
        return " ".join(named)
    words = [json.dumps(fields["text"], ensure_ascii=False)] if fields.get("text") else []
    rest = {name: _short(value) for name, value in fields.items() if name not in NOT_IN_DETAILS}
    return ", ".join([*words, *(f"{name} {value}" for name, value in rest.items() if value)])


def _short(value: object) -> str:
    """Returns a field's value as text, or an empty text for what does not fit in a line."""
    if isinstance(value, list):
        return " ".join(map(_short, value))
    if value is None or isinstance(value, dict):
        return ""
    return f"{value:.2f}" if isinstance(value, float) else str(value)
