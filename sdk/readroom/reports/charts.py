"""Draws small charts as HTML and SVG. Marks stretch with the page and text does not, so a phone can show them."""

import math
from collections.abc import Container, Mapping, Sequence
from typing import Any

from readroom.reports.episodes import anchor, who
from readroom.reports.html import PALETTE, Html, tag

MAX_TICKS = 6
CLOCK_STEPS_S = (15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200, 86400)
MIN_AXIS_S = 0.1
MIN_CAPTIONED_SHARE = 0.02  # of the axis: a narrower bar has no room for text
CAPTION_FIELDS = ("side", "label", "level", "zone", "text")
GREY = "#94a3b8"
ACCENT = "var(--us)"
Lane = tuple[str, Sequence[Html]]
"""Holds the name of a chart's row, and what is drawn in it."""


def timeline(happenings: Sequence[Mapping[str, Any]], duration_s: float, linked: Container[int] = ()) -> Html:
    """Returns a chart with a lane for each person and type of event.

    Args:
        happenings: What to draw, in the form of an answer's evidence.
        duration_s: The length of the time axis, which is 0 for a still.
        linked: The ids of the events that have a row in the page's table. Their bars lead to it.
    """
    lanes: dict[tuple[int, str], list[Mapping[str, Any]]] = {}
    for each in happenings:
        lanes.setdefault((each["person"] or 0, each["type"]), []).append(each)
    if not lanes:
        return tag("p", "No events.", class_="soft")
    axis_s, rows = max(duration_s, MIN_AXIS_S), list[Lane]()
    for person, kind in sorted(lanes, key=lambda key: (key[0], key[1] != "presence")):
        colour = PALETTE[(person - 1) % len(PALETTE)] if person else GREY
        margins, marks, labels = [], [], []
        for each in lanes[person, kind]:
            start, end = each["start"] / axis_s, each["end"] / axis_s if duration_s else 1
            if kind == "emotion" and "label" not in each:
                caption, look = "unsure", "unknown"
            else:
                caption = " ".join(str(each[name]) for name in CAPTION_FIELDS if name in each)
                look = "said" if caption and end > start else "plain"
            hint = tag("title", f"{kind} {caption} {each['start']:.2f} to {each['end']:.2f} s")
            bar = _bar(start, end, colour, hint, class_=look)
            if each.get("event") in linked:
                link = f"#{anchor(each['event'])}"
                bar = tag("a", bar, href=link)
                if end - start < MIN_CAPTIONED_SHARE:  # too thin to hit, so a wider link lies under all the bars
                    margins.append(tag("a", _bar(start, end, "transparent", class_="margin"), href=link, tabindex=-1))
            marks.append(bar)
            if caption and end - start > MIN_CAPTIONED_SHARE:
                place = f"left: {_percent(start)}; width: {_percent(end - start)}"
                labels.append(tag("div", tag("span", caption), class_=f"label {look}", style=place))
        rows.append((f"{who(person or None)} · {kind}", [tag("svg", *margins, *marks), *labels]))
    return _chart(rows, _time_ticks(axis_s) if duration_s else {})


def bars(values: Mapping[str, tuple[float, Sequence[float] | None]]) -> Html:
    """Returns a bar chart of shares from 0 to 1. A share that comes with an interval is drawn in the accent colour."""
    rows: list[Lane] = []
    for name, (value, interval) in values.items():
        marks = [_bar(0, value, ACCENT if interval else GREY)]
        if interval:
            ends = {"x1": _percent(interval[0]), "x2": _percent(interval[1]), "y1": "50%", "y2": "50%"}
            marks.append(tag("line", **ends, stroke="var(--ink)", stroke_width=2))
        marks.append(_figure(100.0 * value, interval[1] if interval else value))
        rows.append((name, [tag("svg", *marks)]))
    return _chart(rows, {str(each): each / 100 for each in range(0, 101, 20)})


def counts(values: Mapping[str, tuple[int, int] | None], whole: str, part: str) -> Html:
    """Returns a bar chart of counts. Each value is a number of `whole` and how many of those are `part`, or unknown."""
    largest = max([1, *(each[0] for each in values.values() if each)])
    rows: list[Lane] = []
    for name, value in values.items():
        if value is None:
            rows.append((name, [tag("i", "no data", class_="soft")]))
            continue
        total, some = value
        hint = tag("title", f"{total} {whole}, {some} {part}")
        marks = [_bar(0, count / largest, colour, hint) for count, colour in ((total, GREY), (some, ACCENT)) if count]
        rows.append((name, [tag("svg", *marks, _figure(total, total / largest))]))
    return Html(_legend({whole: GREY, part: ACCENT}) + _chart(rows, {}, "short"))


def curves(levels: Sequence[float], series: Mapping[str, Sequence[float]]) -> Html:
    """Returns a line chart with a curve for each series, which holds a share from 0 to 1 for each level."""
    colours = {name: PALETTE[index % len(PALETTE)] for index, name in enumerate(series)}
    marks = []
    for share in (0.0, 0.25, 0.5, 0.75, 1.0):
        y = _percent(1 - share)
        marks.append(tag("line", x1=0, x2="100%", y1=y, y2=y, stroke="var(--line)"))
        marks.append(tag("text", round(100 * share), x=-8, y=y, dy=4, text_anchor="end"))
    for name, values in series.items():
        points = " ".join(f"{level / levels[-1]:.3f},{1 - value:.3f}" for level, value in zip(levels, values))
        line = tag("polyline", points=points, fill="none", stroke=colours[name], stroke_width=2)
        marks.append(tag("svg", line, viewBox="0 0 1 1", preserveAspectRatio="none"))
    ticks = {f"{level:g}": level / levels[-1] for level in levels[:: math.ceil(len(levels) / MAX_TICKS)]}
    return Html(_legend(colours) + _chart([("", [tag("svg", *marks)])], ticks, "short tall"))


def clock(seconds: float, decimals: int = 0) -> str:
    """Returns a time as m:ss or h:mm:ss, with this many decimals of a second."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    width = 3 + decimals if decimals else 2
    hours_and_minutes = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{hours_and_minutes}:{rest:0{width}.{decimals}f}"


def _time_ticks(axis_s: float) -> dict[str, float]:
    """Returns the labels of round times, each with its place on the axis from 0 to 1."""
    min_step_s = axis_s / MAX_TICKS
    power = 10 ** math.floor(math.log10(min_step_s))
    steps = [*(CLOCK_STEPS_S if min_step_s > 10 else ()), *(each * power for each in (1, 2, 5, 10))]
    step = next(each for each in steps if each >= min_step_s)
    times = [index * step for index in range(int(axis_s / step) + 1)]
    return {clock(t) if min_step_s > 10 else f"{t:g} s": t / axis_s for t in times}


def _percent(share: float) -> str:
    return f"{100 * min(max(share, 0), 1):.3f}%"


def _bar(start: float, end: float, colour: str, *hint: Html, class_: str = "plain") -> Html:
    """Returns a bar between two places from 0 to 1. Its outline keeps one that has no width visible."""
    place = {"x": _percent(start), "width": _percent(max(end - start, 0.0001)), "y": 3, "height": 16, "rx": 2}
    return tag("rect", *hint, **place, fill=colour, stroke=colour, class_=class_)


def _figure(value: float, share: float) -> Html:
    """Returns a number, placed just after the end of its bar."""
    return tag("text", value, x=_percent(share), dx=6, y=15)


def _legend(colours: Mapping[str, str]) -> Html:
    keys = (tag("span", tag("i", style=f"background: {colour}"), name) for name, colour in colours.items())
    return tag("p", *keys, class_="legend")


def _chart(rows: Sequence[Lane], ticks: Mapping[str, float], looks: str = "") -> Html:
    """Lays out named lanes above an axis. `looks` holds extra CSS classes."""
    cells = [
        each for name, marks in rows for each in (tag("div", name, class_="name"), tag("div", *marks, class_="lane"))
    ]
    names = (tag("text", name, x=_percent(share), y=15, text_anchor="middle") for name, share in ticks.items())
    axis = [tag("div", tag("svg", *names), class_="lane axis")] if ticks else []
    step = _percent([*ticks.values()][1]) if len(ticks) > 1 else "0"
    return tag("div", *cells, *axis, class_=f"chart {looks}".strip(), style=f"--step: {step}")
