"""One clip's events as a page, or as CSV."""

import csv
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from readroom.core.events import Event
from readroom.reports import charts, html
from readroom.reports.episodes import Episode, told, who
from readroom.reports.event_list import event_list
from readroom.reports.html import Html, tag
from readroom.sinks.columns import inert

COLUMNS = ("t", "onset", "type", "phase", "person", "confidence", "id")


def events_csv(events: Sequence[Event]) -> bytes:
    """With a byte order mark, without which Excel misreads UTF-8. The last column is `at`, if any event has one."""
    text, has_times = io.StringIO(), any(event.at for event in events)
    writer = csv.writer(text)
    writer.writerow([*COLUMNS, "details", "payload", *["at"] * has_times])
    for event in events:
        fields = event.to_dict()
        payload = {name: value for name, value in fields.items() if name not in (*COLUMNS, "v", "at")}
        cells = [*(fields[name] for name in COLUMNS), told(event), json.dumps(payload, ensure_ascii=False)]
        writer.writerow(inert(each) if isinstance(each, str) else each for each in cells + [event.at] * has_times)
    return text.getvalue().encode("utf-8-sig", "replace")


def clip_page(
    title: str,
    *,
    summary: str,
    duration_s: float,
    damage: str | None,
    happenings: Sequence[Mapping[str, Any]],
    episodes: Sequence[Episode],
    emotions: Mapping[int | None, Mapping[str, float]],
    frames: Mapping[int, bytes],
) -> bytes:
    """`emotions` are by person, the main one first."""
    parts = [tag("p", line) for line in summary.splitlines()]
    if damage:
        warning = (
            f"This file is damaged or cut off ({damage}). Only the {duration_s:.1f} s that could be read are here."
        )
        parts.insert(0, tag("p", warning, class_="note"))
    parts += [tag("h2", "Timeline"), charts.timeline(happenings, duration_s), *_emotions(emotions)]
    if episodes:
        parts += [tag("h2", "Events"), event_list(episodes, frames)]
    return html.page(title, *parts)


def _emotions(emotions: Mapping[int | None, Mapping[str, float]]) -> Iterator[Html]:
    if emotions:
        yield tag("h2", "Emotion over the clip, in percent")
    for place, (person, scores) in enumerate(emotions.items()):
        name = "The voice, of nobody in view" if person is None else who(person).capitalize()
        chart = charts.bars({label: (share, None) for label, share in scores.items()})
        if place == 0:
            yield from (tag("h3", name + ", the main person" * (person is not None and len(emotions) > 1)), chart)
        else:
            yield tag(
                "details", tag("summary", tag("b", name), f": mostly {max(scores, key=scores.__getitem__)}"), chart
            )
