"""Small charts. Marks stretch with the page and text does not, so they can be read on a phone."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from readroom.reports.episodes import who
from readroom.reports.html import PALETTE, Html, tag

MOST_TICKS = 6
CLOCK_STEPS_S = (15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200, 86400)
DETAILS = ("side", "label", "level", "zone", "text")
GREY = "#94a3b8"
Row = tuple[str, Sequence[Html]]


def timeline(happenings: Sequence[Mapping[str, Any]], duration_s: float) -> Html:
    """A lane for each person and type of event. The items are as in an answer's evidence."""
    lanes: dict[tuple[int, str], list[Mapping[str, Any]]] = {}
    for each in happenings:
        lanes.setdefault((each["person"] or 0, each["type"]), []).append(each)
    if not lanes:
        return tag("p", "No events.", class_="soft")
    top, rows = max(duration_s, 0.1), list[Row]()
    for person, kind in sorted(lanes, key=lambda key: (key[0], key[1] != "presence")):
        colour, marks, labels = PALETTE[(person - 1) % len(PALETTE)] if person else GREY, [], []
        for each in lanes[person, kind]:
            start, end = each["start"] / top, each["end"] / top if duration_s else 1
            said = " ".join(str(each[name]) for name in DETAILS if name in each)
            is_unknown = "label" not in each and kind == "emotion"
            said = "unsure" if is_unknown else said
            hint = tag("title", f"{kind} {said} {each['start']:.2f} to {each['end']:.2f} s")
            look = "unknown" if is_unknown else "said" if said and end > start else "plain"
            marks.append(_bar(start, end, colour, hint, class_=look))
            if said and end - start > 0.02:
                place = f"left: {_percent(start)}; width: {_percent(end - start)}"
                labels.append(tag("div", tag("span", said), class_=f"label {look}", style=place))
        rows.append((f"{who(person or None)} · {kind}", [tag("svg", *marks, aria_hidden="true"), *labels]))
    return _chart(rows, _time_ticks(top) if duration_s else {})


def bars(values: Mapping[str, tuple[float, Sequence[float] | None]]) -> Html:
    """Shares from 0 to 1. Those with an interval are ours, and stand out."""
    rows: list[Row] = []
    for name, (value, interval) in values.items():
        marks = [_bar(0, value, "var(--us)" if interval else GREY)]
        if interval:
            ends = {"x1": _percent(interval[0]), "x2": _percent(interval[1]), "y1": "50%", "y2": "50%"}
            marks.append(tag("line", **ends, stroke="var(--ink)", stroke_width=2))
        marks.append(_figure(100.0 * value, interval[1] if interval else value))
        rows.append((name, [tag("svg", *marks)]))
    return _chart(rows, {str(each): each / 100 for each in range(0, 101, 20)})


def counts(values: Mapping[str, tuple[int, int]], whole: str, part: str) -> Html:
    """Each is a number of `whole`, and how many of those are `part`."""
    top, rows = max(1, *(total for total, _ in values.values())), list[Row]()
    for name, (total, some) in values.items():
        hint = tag("title", f"{total} {whole}, {some} {part}")
        marks = [_bar(0, count / top, colour, hint) for count, colour in ((total, GREY), (some, "var(--us)")) if count]
        rows.append((name, [tag("svg", *marks, _figure(total, total / top))]))
    return Html(_legend({whole: GREY, part: "var(--us)"}) + _chart(rows, {}, "short"))


def curves(levels: Sequence[float], series: Mapping[str, Sequence[float]]) -> Html:
    """Shares from 0 to 1, against a level."""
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
    ticks = {f"{level:g}": level / levels[-1] for level in levels[:: math.ceil(len(levels) / MOST_TICKS)]}
    return Html(_legend(colours) + _chart([("", [tag("svg", *marks)])], ticks, "short tall"))


def clock(seconds: float, decimals: int = 0) -> str:
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    return (
        f"{hours}:{minutes:02}" if hours else str(minutes)
    ) + f":{rest:0{2 + decimals + bool(decimals)}.{decimals}f}"


def _time_ticks(top_s: float) -> dict[str, float]:
    least_s = top_s / MOST_TICKS
    power = 10 ** math.floor(math.log10(least_s))
    steps = [*(CLOCK_STEPS_S if least_s > 10 else ()), *(each * power for each in (1, 2, 5, 10))]
    step = next(each for each in steps if each >= least_s)
    times = [index * step for index in range(int(top_s / step) + 1)]
    return {clock(t) if least_s > 10 else f"{t:g} s": t / top_s for t in times}


def _percent(share: float) -> str:
    return f"{100 * min(max(share, 0), 1):.3f}%"


def _bar(start: float, end: float, colour: str, *hint: Html, class_: str = "plain") -> Html:
    """Its outline shows one that has no width."""
    place = {"x": _percent(start), "width": _percent(max(end - start, 0.0001)), "y": 3, "height": 16, "rx": 2}
    return tag("rect", *hint, **place, fill=colour, stroke=colour, class_=class_)


def _figure(value: float, share: float) -> Html:
    return tag("text", value, x=_percent(share), dx=6, y=15)


def _legend(colours: Mapping[str, str]) -> Html:
    keys = (tag("span", tag("i", style=f"background: {colour}"), name) for name, colour in colours.items())
    return tag("p", *keys, class_="legend")


def _chart(rows: Sequence[Row], ticks: Mapping[str, float], looks: str = "") -> Html:
    cells = [
        each for name, marks in rows for each in (tag("div", name, class_="name"), tag("div", *marks, class_="lane"))
    ]
    names = (tag("text", name, x=_percent(share), y=15, text_anchor="middle") for name, share in ticks.items())
    axis = [tag("div", tag("svg", *names), class_="lane axis")] if ticks else []
    step = _percent([*ticks.values()][1]) if len(ticks) > 1 else "0"
    return tag("div", *cells, *axis, class_=f"chart {looks}".strip(), style=f"--step: {step}")
