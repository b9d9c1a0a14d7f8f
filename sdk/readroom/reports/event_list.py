"""Builds a page's table of all events. It is filtered by CSS alone, so the page needs no script."""

import base64
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import cv2

from readroom.core.numeric import Image
from readroom.core.state import Box
from readroom.reports.charts import clock
from readroom.reports.episodes import Episode, anchor, details_of, who
from readroom.reports.html import Html, tag

HEADER = ("Start", "End", "Who", "Event", "Details", "Confidence")
FRAME_AFTER_S = 0.5  # by then a cue is plain to see
FRAME_SIDE_PX = 240
JPEG_QUALITY = 70
BOX_COLOUR_BGR = (120, 230, 80)


def frame_time(episode: Episode) -> float:
    """Returns the stream time of the picture that shows an episode best."""
    return round(episode.start + min(FRAME_AFTER_S, (episode.end - episode.start) / 2), 3)


def thumbnail(bgr: Image, box: Box | None) -> bytes:
    """Returns a picture as a small JPEG, with a box around the person that it is about."""
    scale = min(1.0, FRAME_SIDE_PX / max(bgr.shape[:2]))
    size = [max(1, round(side * scale)) for side in bgr.shape[1::-1]]
    small = cv2.resize(bgr, size, interpolation=cv2.INTER_AREA)
    if box:
        x0, y0, x1, y1 = (round(edge * (side - 1)) for edge, side in zip(box, (*size, *size)))
        cv2.rectangle(small, (x0, y0), (x1, y1), BOX_COLOUR_BGR, 1)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def event_list(episodes: Sequence[Episode], frames: Mapping[int, bytes]) -> Html:
    """Returns the table with its filters. `frames` holds JPEGs by the id of their event."""
    people = sorted({each.event.person for each in episodes}, key=lambda person: (person is None, person))
    kinds = _Filter("type", "Event", sorted(each.event.type for each in episodes))
    persons = _Filter("person", "Who", (who(each.event.person) for each in episodes), map(who, people))
    rows = (
        tag(
            "tr",
            *_cells(each, frames),
            class_=f"{kinds.classes[each.event.type]} {persons.classes[who(each.event.person)]}",
            id=anchor(each.event.id),
        )
        for each in episodes
    )
    header = (*HEADER, "Frame") if frames else HEADER
    head = tag("tr", *(tag("th", name) for name in header))
    return tag(
        "section",
        tag("style", Html(kinds.rules() + persons.rules())),
        tag("div", kinds.control(), persons.control(), class_="filters"),
        tag("div", tag("table", tag("thead", head), tag("tbody", *rows), class_="events"), class_="wide"),
        tag("p", f" of {len(episodes)} shown.", class_="shown soft"),
        id="events",
    )


class _Filter:
    """Builds a drop-down list that hides rows. Its values are users' text, so the CSS knows them only by number."""

    def __init__(self, name: str, title: str, values: Iterable[str], order: Iterable[str] | None = None) -> None:
        self._name, self._title, self._counts = name, title, Counter(values)
        self.classes = {value: f"{name}-{number}" for number, value in enumerate(order or self._counts)}

    def control(self) -> Html:
        options = (
            tag("option", f"{value} ({self._counts[value]})", value=each) for value, each in self.classes.items()
        )
        return tag("label", f"{self._title} ", tag("select", tag("option", "all", value=""), *options, id=self._name))

    def rules(self) -> str:
        """Returns the CSS that hides the rows that are not chosen. A row that a link has led to stays."""
        return "".join(
            f"#events:has([value={each}]:checked) tbody tr:not(.{each}, :target) {{ display: none; }}\n"
            for each in self.classes.values()
        )


def _cells(episode: Episode, frames: Mapping[int, bytes]) -> Iterator[Html]:
    event = episode.event
    yield tag("td", clock(episode.start, 2))
    yield tag("td", clock(episode.end, 2) if episode.end > episode.start else "", class_="until")
    yield tag("td", who(event.person))
    yield tag("td", event.type, class_="kind")
    yield tag("td", details_of(event), class_="told")
    yield tag("td", f"{event.confidence:.2f}", class_="confidence")
    if jpeg := frames.get(event.id):
        source = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
        yield tag("td", tag("img", src=source, alt=f"The frame at {clock(frame_time(episode), 2)}"), class_="frame")
