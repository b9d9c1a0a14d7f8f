"""Builds timelines and event logs whose content is given."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta

import readroom
from readroom.core.events import Event, class_named
from readroom.language.model_cache import ModelCache
from readroom.questions.log_trace import trace_of


@dataclass(frozen=True, kw_only=True)
class Remark(Event):
    """Is a type that no page or file knows, with the fields of a turn."""

    type = "remark"
    is_instant = True
    end: float
    text: str
    addressed: float
    emotion: str
    cues: tuple[str, ...]
    context: str


TURN = (
    Remark,
    1,
    2.0,
    None,
    {
        "end": 3.5,
        "text": "=1+1",
        "addressed": 0.9,
        "emotion": "happy",
        "cues": ("nod", "smile"),
        "context": "She asks.",
    },
)


def script(*rows):
    """Returns a timeline. Each row is a type, a person, a start, an end or None for an instant, and any payload."""
    events = []
    for number, (kind, person, start, end, *payload) in enumerate(rows, 1):
        kind = class_named(kind, Event) if isinstance(kind, str) else kind
        shared = {"id": number, "person": person, "confidence": 0.9} | dict(*payload)
        phases = {"instant": start} if end is None else {"start": start, "end": end}
        events += [kind(phase=phase, t=max(t, shared.get("end", 0)), onset=t, **shared) for phase, t in phases.items()]
    return readroom.Timeline(trace_of(sorted(events, key=lambda event: event.t)), ModelCache.shared())


def visit(person, start, end, began, engaged=False):
    """Returns one stay's lines of a log, each decided 2 s late. `began` is the time of day of stream time 0, in UTC."""

    def line(kind, phase, onset, number, **payload):
        at = began and (datetime.fromisoformat(began) + timedelta(seconds=onset + 2)).isoformat() + "Z"
        times = {"t": onset + 2, "onset": onset} | ({"at": at} if at else {})
        return {"v": 1, "id": number, "type": kind, "phase": phase, "person": person, "confidence": 1} | times | payload

    number, level = 2 * round(start) + 1, "engaged" if engaged else "engaging"
    return [
        line("presence", "start", start, number, box=[0, 0, 1, 1]),
        line("engagement", "instant", start + 1, number + 1, level=level, previous=None, dwell_s=1),
        line("presence", "end", end, number, box=[0, 0, 1, 1]),
    ]


def write_log(path, *stays):
    """Writes the lines of these stays as an event log, and returns its path."""
    path.write_text("".join(json.dumps(line) + "\n" for lines in stays for line in lines))
    return path
