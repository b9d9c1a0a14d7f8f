"""Reads and writes an event's `at`: the time of day in UTC, as RFC 3339 text."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

import msgspec


def now() -> str:
    """Returns the time of day as text."""
    return written(datetime.now(timezone.utc))


def written(moment: datetime) -> str:
    """Returns a moment as text, such as "2026-03-01T14:05:09.120Z"."""
    return moment.astimezone(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def moment_of(at: str | None, later_s: float = 0.0) -> datetime | None:
    """Returns the moment `later_s` after `at`, or None if `at` is no time. One without an offset is in UTC."""
    with suppress(msgspec.ValidationError, OverflowError):
        moment = msgspec.convert(at, datetime)
        moment = moment.astimezone(timezone.utc) if moment.tzinfo else moment.replace(tzinfo=timezone.utc)
        return moment + timedelta(seconds=later_s)
    return None


@dataclass(frozen=True)
class ClockReading:
    """Holds the time of day at the stream time `t`, as a recording keeps it."""

    t: float
    at: str


class RecordedClock:
    """Tells the time from a recording's last reading, so that every replay of it tells the same."""

    def __init__(self) -> None:
        self.reading: ClockReading | None = None

    def __call__(self, t: float) -> str | None:
        moment = moment_of(self.reading.at, t - self.reading.t) if self.reading else None
        return written(moment) if moment else None
