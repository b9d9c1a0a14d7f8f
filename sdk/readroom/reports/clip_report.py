"""One clip's events as a page, or as CSV."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from readroom.core.events import Event
from readroom.reports import charts, html
from readroom.sinks.event_table import details

COLUMNS = ("t", "onset", "type", "phase", "person", "confidence", "id")
FORMULA_STARTS = ("=", "+", "-", "@")


def events_csv(events: Iterable[Event]) -> bytes:
    """With a byte order mark, without which Excel misreads UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*COLUMNS, "details", "payload"])
    for event in events:
        fields = event.to_dict()
        payload = {name: value for name, value in fields.items() if name not in (*COLUMNS, "v")}
        told = fields["text"] if event.type == "transcript" else details(event)
        writer.writerow([*(fields[name] for name in COLUMNS), _inert(told), json.dumps(payload, ensure_ascii=False)])
    return text.getvalue().encode("utf-8-sig", "replace")


def clip_page(
    name: str,
    happenings: Sequence[Mapping[str, Any]],
    duration_s: float,
    summarize: str,
    emotion: Mapping[str, float] | None,
) -> bytes:
    parts = [html.tag("p", line) for line in summarize.splitlines()]
    parts += [html.tag("h2", "Timeline"), charts.timeline(happenings, duration_s)]
    if emotion:
        parts += [
            html.tag("h2", "Emotion over the clip, in percent"),
            charts.bars({k: (p, None) for k, p in emotion.items()}),
        ]
    return html.page(name, *parts)


def _inert(text: str) -> str:
    """A spreadsheet would run it as a formula."""
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
