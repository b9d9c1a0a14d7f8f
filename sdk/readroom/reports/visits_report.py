"""Periods of visits as a table for a terminal, as CSV and as a page."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import fields
from datetime import date
from typing import Any

from readroom.reports import charts, html
from readroom.reports.html import Html, tag
from readroom.reports.visits import Period

HEADER = ("Visits", "Engaged", "Median dwell", "Mean dwell", "Total dwell")
NAMES = {"undated": "no time of day", "all": "all"}


def plain(period: Period) -> dict[str, Any]:
    """For CSV and JSON: an hour with its offset from UTC, and a day as a date."""
    start = period.start and (period.start.date() if period.period == "day" else period.start).isoformat()
    return vars(period) | {"start": start}


def visits_csv(periods: Sequence[Period]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, [each.name for each in fields(Period)])
    writer.writeheader()
    writer.writerows(map(plain, periods))
    return text.getvalue().encode()


def visits_text(periods: Sequence[Period]) -> str:
    rows = [["", *HEADER], *([_name(each), *_figures(each)] for each in periods)]
    first, *widths = (max(map(len, column)) for column in zip(*rows))
    lines = ["  ".join([name.ljust(first), *map(str.rjust, figures, widths)]) for name, *figures in rows]
    gaps = ["", *("\n" * (a.period != b.period) for a, b in zip([periods[0], *periods], periods))]
    return "\n".join(gap + line for gap, line in zip(gaps, lines))


def visits_page(title: str, periods: Sequence[Period], notes: Sequence[str], zone: str) -> bytes:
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
    visits, engaged = Counter[int](), Counter[int]()
    for each in hours:
        assert each.start
        visits[each.start.hour] += each.visits
        engaged[each.start.hour] += each.engaged_visits
    shown = range(min(visits), max(visits) + 1)
    return charts.counts({f"{hour:02}:00": (visits[hour], engaged[hour]) for hour in shown}, "visits", "engaged")


def _each_days_hours(hours: Sequence[Period]) -> Iterator[Html]:
    """Only the last day is unfolded."""
    days: dict[date, list[tuple[str, Period]]] = {}
    for each in hours:
        assert each.start
        days.setdefault(each.start.date(), []).append((f"{each.start:%H:%M}", each))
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
    return f"{period.start:%a %Y-%m-%d}" + f" {period.start:%H:%M}" * (period.period == "hour")


def _figures(period: Period) -> list[str]:
    share = f" ({period.engaged_visits / period.visits:.0%})" if period.visits else ""
    dwells = period.dwell_median_s, period.dwell_mean_s, period.dwell_total_s
    return [str(period.visits), f"{period.engaged_visits}{share}", *map(_duration, dwells)]


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
