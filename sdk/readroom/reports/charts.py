"""Small charts as inline SVG."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from readroom.reports.html import PALETTE, Html, tag

WIDTH, LEFT, RIGHT, ROW = 920, 230, 42, 22
LETTER_PX = 7


def timeline(happenings: Sequence[Mapping[str, Any]], duration_s: float) -> Html:
    """A lane for each person and type of event. The items are as in an answer's evidence."""
    lanes: dict[tuple[int, str], list[Mapping[str, Any]]] = {}
    for each in happenings:
        lanes.setdefault((each["person"] or 0, each["type"]), []).append(each)
    if not lanes:
        return tag("p", "No events.", class_="soft")
    top, marks = max(duration_s, 0.1), []
    for index, ((person, kind), lane) in enumerate(
        sorted(lanes.items(), key=lambda pair: (pair[0][0], pair[0][1] != "presence"))
    ):
        y, colour = index * ROW, PALETTE[(person - 1) % len(PALETTE)]
        marks.append(_name(f"{f'person {person}' if person else 'nobody'} · {kind}", y))
        for each in lane:
            x, end = _x(each["start"] / top), _x(each["end"] / top if duration_s else 1)
            said = " ".join(str(each[name]) for name in ("side", "label", "level", "zone", "text") if name in each)
            hint = tag("title", f"{kind} {said} {each['start']:.2f} to {each['end']:.2f} s")
            marks.append(
                tag(
                    "rect",
                    hint,
                    x=x,
                    y=y + 2,
                    width=max(end - x - 1, 2.0),
                    height=ROW - 4,
                    rx=3,
                    fill=colour,
                    opacity="0.3" if said else "0.85",
                )
            )
            marks.append(tag("text", _fitted(said, end - x - 6), x=x + 4, y=y + 15))
    step = next(
        each * 10 ** math.floor(math.log10(top / 8))
        for each in (1, 2, 5, 10)
        if each * 10 ** math.floor(math.log10(top / 8)) >= top / 8
    )
    ticks = {f"{index * step:g} s": index * step / top for index in range(int(top / step) + 1)}
    return _framed(marks, len(lanes) * ROW, ticks if duration_s else {})


def bars(values: Mapping[str, tuple[float, Sequence[float] | None]]) -> Html:
    """Shares from 0 to 1. Those with an interval are ours, and stand out."""
    marks = []
    for index, (name, (value, interval)) in enumerate(values.items()):
        y, colour = index * ROW, "var(--us)" if interval else "#94a3b8"
        marks += [
            _name(name, y),
            tag("rect", x=LEFT, y=y + 3, width=_x(value) - LEFT, height=ROW - 6, rx=2, fill=colour),
        ]
        if interval:
            marks.append(
                tag(
                    "line",
                    x1=_x(interval[0]),
                    x2=_x(interval[1]),
                    y1=y + 11,
                    y2=y + 11,
                    stroke="var(--ink)",
                    stroke_width=2,
                )
            )
        marks.append(tag("text", 100.0 * value, x=_x(interval[1] if interval else value) + 4, y=y + 15))
    return _framed(marks, len(values) * ROW, {str(each): each / 100 for each in range(0, 101, 20)})


def curves(levels: Sequence[float], series: Mapping[str, Sequence[float]]) -> Html:
    """Shares from 0 to 1, against a level."""
    height, marks = 240, []

    def y(value: float) -> float:
        return 10 + (1 - value) * (height - 10)

    for share in (0.0, 0.25, 0.5, 0.75, 1.0):
        line = tag("line", x1=LEFT, x2=WIDTH - RIGHT, y1=y(share), y2=y(share))
        marks.append(
            tag(
                "g", line, tag("text", round(100 * share), x=LEFT - 6, y=y(share) + 4, text_anchor="end"), class_="axis"
            )
        )
    for index, (name, values) in enumerate(series.items()):
        colour = PALETTE[index % len(PALETTE)]
        points = " ".join(f"{_x(level / levels[-1]):.1f},{y(value):.1f}" for level, value in zip(levels, values))
        marks.append(tag("polyline", points=points, fill="none", stroke=colour, stroke_width=2))
        marks += [
            tag("rect", x=0, y=index * ROW + 12, width=14, height=4, fill=colour),
            tag("text", name, x=20, y=index * ROW + 18),
        ]
    return _framed(marks, height, {f"{level:g}": level / levels[-1] for level in levels})


def _x(share: float) -> float:
    return LEFT + float(min(max(share, 0), 1)) * (WIDTH - LEFT - RIGHT)


def _fitted(text: str, width: float) -> str:
    letters = int(width / LETTER_PX)
    return text if len(text) <= letters else text[: letters - 1] + "…" if letters > 3 else ""


def _name(text: str, y: int) -> Html:
    return tag("text", _fitted(text, LEFT), x=LEFT - 8, y=y + 15, text_anchor="end")


def _framed(marks: Sequence[Html], height: int, ticks: Mapping[str, float]) -> Html:
    axis = [
        each
        for name, share in ticks.items()
        for each in (
            tag("line", x1=_x(share), x2=_x(share), y1=0, y2=height),
            tag("text", name, x=_x(share), y=height + 15, text_anchor="middle"),
        )
    ]
    return tag("svg", tag("g", *axis, class_="axis"), *marks, viewBox=f"0 0 {WIDTH} {height + 22}", role="img")
