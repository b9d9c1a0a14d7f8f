"""Writes periods of visits as a table for a terminal, as CSV and as a page."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby
from typing import Any

from readroom.core.outputs import FileKind, begins_with
from readroom.reports import charts, html
from readroom.reports.html import Html, tag
from readroom.reports.visits import Period

HEADER = ("Visits", "Engaged", "Median dwell", "Mean dwell", "Total dwell")
NAMES = {"undated": "no time of day", "all": "all"}
COLUMNS = ("period", "start", "visits", "engaged_visits", "dwell_total_s", "dwell_mean_s", "dwell_median_s")
NO_DATA_MEANS = "No data: the logs have no visit in that hour, and don't say whether the camera was on."
VISITS_TABLE = FileKind("a table of visits as readroom writes it", begins_with(f"{','.join(COLUMNS)}\r\n".encode()))
VISITS_PAGE = html.page_kind("a report of visits", '<p class="soft">A visit counts in the hour')


def period_to_dict(period: Period) -> dict[str, Any]:
    """Returns a period as CSV and JSON hold it: an hour with its offset from UTC, and a day as a date."""
    start = period.start and (period.start.date() if period.period == "day" else period.start).isoformat()
    return {name: getattr(period, name) for name in COLUMNS} | {"start": start}


def visits_csv(periods: Sequence[Period]) -> bytes:
    """Returns the periods as CSV."""
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS)
    writer.writeheader()
    writer.writerows(map(period_to_dict, periods))
    return text.getvalue().encode()


def visits_text(periods: Sequence[Period]) -> str:
    """Returns the periods as aligned columns, with an empty line between hours, days and the total."""
    rows = [["", *HEADER], *([_name(each), *_figures(each)] for each in periods)]
    name_width, *widths = (max(map(len, column)) for column in zip(*rows))
    header, *lines = ("  ".join([name.ljust(name_width), *map(str.rjust, figures, widths)]) for name, *figures in rows)
    blocks = groupby(zip(periods, lines), key=lambda pair: pair[0].period)
    return f"{header}\n" + "\n\n".join("\n".join(line for _, line in block) for _, block in blocks)


def visits_page(title: str, periods: Sequence[Period], notes: Sequence[str], zone: str) -> bytes:
    """Returns a self-contained page. The last of `periods` is the total, and `zone` names their time zone."""
    hours, days = ([each for each in periods if each.period == kind] for kind in ("hour", "day"))
    tiles = (tag("div", tag("b", figure), name) for name, figure in zip(HEADER, _figures(periods[-1])))
    parts = [*(tag("p", note, class_="note") for note in notes), tag("div", *tiles, class_="tiles")]
    meaning = (
        f"A visit counts in the hour in which it began, in {zone}. It is engaged if the visitor attended to the device."
    )
    parts.append(tag("p", meaning, class_="soft"))
    if hours:
        parts += [tag("h2", "By hour of the day"), _hours_of_the_day(hours)]
        parts += [tag("h2", "By day"), _table("Day", [(_day(each), each) for each in days])]
        parts += [tag("h2", "By hour"), *_each_days_hours(hours)]
    return html.page(title, *parts)


def _hours_of_the_day(hours: Sequence[Period]) -> Html:
    """Returns a chart of the visits in each hour of the day, summed over all days."""
    visits, engaged = Counter[int](), Counter[int]()
    for each in hours:
        assert each.start
        visits[each.start.hour] += each.visits
        engaged[each.start.hour] += each.engaged_visits
    shown = range(min(visits), max(visits) + 1)
    values = {f"{hour:02}:00": (visits[hour], engaged[hour]) if hour in visits else None for hour in shown}
    chart = charts.counts(values, "visits", "engaged")
    return Html(chart + tag("p", NO_DATA_MEANS, class_="soft")) if None in values.values() else chart


def _each_days_hours(hours: Sequence[Period]) -> Iterator[Html]:
    """Yields a table of hours for each day. Only the last day's is unfolded."""
    days: dict[date, list[tuple[str, Period]]] = {}
    for each in hours:
        assert each.start
        days.setdefault(each.start.date(), []).append((_hour(each), each))
    for day, rows in days.items():
        unfolded = {"open": ""} if day == max(days) else {}
        yield tag("details", tag("summary", f"{day:%a %Y-%m-%d}"), _table("Hour", rows), **unfolded)


def _table(heading: str, rows: Sequence[tuple[str, Period]]) -> Html:
    return html.table([heading, *HEADER], ([name, *_figures(each)] for name, each in rows), "figures")


def _day(period: Period) -> Html:
    return tag("td", f"{period.start:%a} ", tag("time", f"{period.start:%Y-%m-%d}"))


def _name(period: Period) -> str:
    if period.start is None:
        return NAMES[period.period]
    day = f"{period.start:%a %Y-%m-%d}"
    return f"{day} {_hour(period)}" if period.period == "hour" else day


def _hour(period: Period) -> str:
    """Returns the hour at which a period starts. One that comes twice, as clocks go back, is given its time zone."""
    return f"{period.start:%H:%M %Z}" if period.is_repeated_hour else f"{period.start:%H:%M}"


def _figures(period: Period) -> list[str]:
    """Returns a period's cells, in the order of `HEADER`."""
    share = f" ({period.engaged_visits / period.visits:.0%})" if period.visits else ""
    dwells = period.dwell_median_s, period.dwell_mean_s, period.dwell_total_s
    return [str(period.visits), f"{period.engaged_visits}{share}", *map(_duration, dwells)]


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
