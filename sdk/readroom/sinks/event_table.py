"""Events as lines for people to read."""

import json

from readroom.core.events import Event

HEADER = f"{'time':>8}  {'person':<6}  {'event':<13} {'phase':<5}  {'conf':<4}  details"


def row(event: Event) -> str:
    phase = "" if event.phase == "instant" else event.phase
    who = "-" if event.person is None else event.person
    return f"{event.t:8.2f}  {who:<6}  {event.type:<13} {phase:<5}  {event.confidence:.2f}  {details(event)}".rstrip()


def details(event: Event) -> str:
    fields = event.to_dict()
    match event.type:
        case "emotion":
            return f"{fields['label']} (from {', '.join(fields['evidence'])})" if fields["label"] else "unsure"
        case "proximity":
            return f"{fields['zone']}, {fields['distance_m']} m"
        case "incongruence":
            return ", ".join(f"{source} {fields[source]}" for source in ("face", "voice", "words") if fields[source])
        case "yes_no" if "by" in fields:
            return f"{fields['value']}, by {fields['by']}"
        case "nod" | "head_shake" if "count" in fields:
            return f"count {fields['count']}"
        case "transcript":
            return json.dumps(fields["text"], ensure_ascii=False)
    return " ".join(fields[name] for name in ("side", "direction", "level", "label", "name", "state") if name in fields)
