"""Writes one clip's events as a page, or as CSV."""

import csv
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from readroom.core.events import Event
from readroom.core.outputs import FileKind, begins_with
from readroom.reports import charts, html
from readroom.reports.episodes import Episode, details_of, who
from readroom.reports.event_list import event_list
from readroom.reports.html import Html, tag
from readroom.sinks.table_files import escape_formula

COLUMNS = ("t", "onset", "type", "phase", "person", "confidence", "id")
EVENTS_TABLE = FileKind(
    "a table of events as readroom writes it",
    begins_with(f"\ufeff{','.join(COLUMNS)},details,payload(,at)?\r\n".encode()),
)
HOW_TO_GET_FRAMES = (
    "This report holds no pictures. For a frame of each event, make it from a video or a recording "
    "with --frames, or with to_html(frames=True)."
)
CLIP_PAGE = html.page_kind("a clip's report", "<h2>Timeline</h2>")


def events_csv(events: Sequence[Event]) -> bytes:
    """Returns the events as CSV. The last column is `at`, if any event has a time of day.

    It begins with a byte order mark, without which Excel misreads UTF-8.
    """
    time_of_day = ["at"] if any(event.at for event in events) else []
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*COLUMNS, "details", "payload", *time_of_day])
    for event in events:
        fields = event.to_dict()
        payload = {name: value for name, value in fields.items() if name not in (*COLUMNS, "v", "at")}
        cells = [*(fields[name] for name in COLUMNS), details_of(event), json.dumps(payload, ensure_ascii=False)]
        if time_of_day:
            cells.append(event.at)
        writer.writerow(escape_formula(each) if isinstance(each, str) else each for each in cells)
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
    """Returns a clip's report as one self-contained page.

    Args:
        title: The page's heading.
        summary: Lines of text to open with.
        duration_s: The clip's length.
        damage: What was wrong with the file, if anything.
        happenings: The timeline's bars, in the form of an answer's evidence.
        episodes: The rows of the table of events.
        emotions: Each person's share of each label, the main person first.
        frames: JPEGs by the id of their event.
    """
    parts = [tag("p", line) for line in summary.splitlines()]
    if damage:
        warning = (
            f"This file is damaged or cut off ({damage}). Only the {duration_s:.1f} s that could be read are here."
        )
        parts.insert(0, tag("p", warning, class_="note"))
    parts += [
        tag("h2", "Timeline"),
        charts.timeline(happenings, duration_s, {each.event.id for each in episodes}),
        *_emotions(emotions),
    ]
    if episodes:
        parts.append(tag("h2", "Events"))
        if not frames:
            parts.append(tag("p", HOW_TO_GET_FRAMES, class_="soft"))
        parts.append(event_list(episodes, frames))
    return html.page(title, *parts)


def _emotions(emotions: Mapping[int | None, Mapping[str, float]]) -> Iterator[Html]:
    """Yields a chart for each person. All but the first are folded away."""
    if emotions:
        yield tag("h2", "Emotion over the clip, in percent")
    for place, (person, scores) in enumerate(emotions.items()):
        name = "The voice, of nobody in view" if person is None else who(person).capitalize()
        chart = charts.bars({label: (share, None) for label, share in scores.items()})
        if place == 0:
            is_one_of_several = person is not None and len(emotions) > 1
            yield tag("h3", f"{name}, the main person" if is_one_of_several else name)
            yield chart
        else:
            yield tag(
                "details", tag("summary", tag("b", name), f": mostly {max(scores, key=scores.__getitem__)}"), chart
            )
