"""Counts the visits in an event log: how many came, how many engaged, and how long they stayed."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, tzinfo
from typing import Literal

from readroom.core.events import Event
from readroom.core.time_of_day import moment_of

TYPES = ("presence", "engagement")
PeriodKind = Literal["hour", "day", "undated", "all"]
YEARS = range(1970, 9999)  # every system can give a local time for these


@dataclass
class Visit:
    """Holds one person's stay, until they were last seen. Someone who is back under the same id has not left."""

    arrived: datetime | None
    start_t: float
    end_t: float
    is_engaged: bool = False

    @property
    def dwell_s(self) -> float:
        return self.end_t - self.start_t


@dataclass(frozen=True)
class Period:
    """Sums up the visits that began in an hour or a day, those with no time of day, or all of them."""

    period: PeriodKind
    start: datetime | None
    visits: int
    engaged_visits: int
    dwell_total_s: float
    dwell_mean_s: float | None
    dwell_median_s: float | None
    is_repeated_hour: bool = False
    """True for an hour that the clocks show twice on its day."""


def visits_of(events: Iterable[Event], began: str | None = None) -> list[Visit]:
    """Returns a visit for each person. `began` is the time of day of stream time 0, for events that have no `at`."""
    visits: dict[int, Visit] = {}
    for event in events:
        if event.person is None:
            continue
        if event.type == "presence" and event.person not in visits:
            arrived = moment_of(event.at, event.onset - event.t) or moment_of(began, event.onset)
            visits[event.person] = Visit(
                arrived if arrived and arrived.year in YEARS else None, event.onset, event.onset
            )
        elif (visit := visits.get(event.person)) and event.type == "presence":
            visit.end_t = max(visit.end_t, event.onset)
        elif visit and getattr(event, "level", None) == "engaged":
            visit.is_engaged = True
    return list(visits.values())


def periods(visits: Sequence[Visit], zone: tzinfo | None) -> list[Period]:
    """Returns the hours that had a visit, then the days, then the total. Without a zone, times are this machine's."""
    hours: dict[tuple[float, datetime], list[Visit]] = {}
    days: dict[datetime, list[Visit]] = {}
    for visit in visits:
        if visit.arrived:
            local = visit.arrived.astimezone(zone)
            hour = local.replace(minute=0, second=0, microsecond=0)
            hours.setdefault((hour.timestamp(), hour), []).append(visit)  # an hour comes twice when clocks go back
            days.setdefault(datetime.combine(local.date(), time()), []).append(visit)
    undated = [visit for visit in visits if visit.arrived is None]
    return [
        *(
            replace(_summed("hour", hour, found), is_repeated_hour=_is_repeated(hour, zone))
            for (_, hour), found in sorted(hours.items())
        ),
        *(_summed("day", day, found) for day, found in sorted(days.items())),
        *([_summed("undated", None, undated)] if undated else []),
        _summed("all", None, visits),
    ]


def _is_repeated(hour: datetime, zone: tzinfo | None) -> bool:
    """Returns whether the clocks show this hour twice, which they do when they are put back."""
    first, second = (hour.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
    return first < second


def _summed(kind: PeriodKind, start: datetime | None, visits: Sequence[Visit]) -> Period:
    dwells = [visit.dwell_s for visit in visits]
    mean, median = (round(average(dwells), 1) if dwells else None for average in (statistics.fmean, statistics.median))
    return Period(
        kind, start, len(visits), sum(each.is_engaged for each in visits), round(sum(dwells), 1), mean, median
    )
