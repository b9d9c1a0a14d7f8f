"""Count visits, engaged visits and dwell time in event logs, by hour and by day."""

import json
import math
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from readroom.cli import outputs
from readroom.core.errors import InputError
from readroom.core.time_of_day import written
from readroom.recording.event_log import EventLog, open_logs
from readroom.replays.inputs import is_clip
from readroom.reports.visits import TYPES, Visit, periods, visits_of
from readroom.reports.visits_report import (
    VISITS_PAGE,
    VISITS_TABLE,
    period_to_dict,
    visits_csv,
    visits_page,
    visits_text,
)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("logs", nargs="+", metavar="LOG", type=Path, help="as `readroom watch --json` writes it; it may be gzipped")
    add("--by", choices=["hour", "day"], help="only those rows, and in CSV no total, so that it can be summed")
    add("--timezone", metavar="NAME", help="of the hours and days, such as Europe/Berlin or UTC (this machine's)")
    add("--min-dwell", metavar="SECONDS", type=float, default=0.0, help="leave out shorter visits, such as passers-by")
    add("--start", metavar="TIME", help="when a log without times of day began, such as '2026-03-01 09:00'")
    add("--csv", metavar="OUT.csv", type=Path, help="write the table")
    add("--report", metavar="OUT.html", type=Path, help="write it as a page")
    outputs.add_force_argument(parser)


def run(arguments: Namespace) -> None:
    zone, zone_name = _zone(arguments.timezone), arguments.timezone or "local time"
    began = _began(arguments.start, zone)
    if not 0 <= arguments.min_dwell < math.inf:
        raise InputError(f"--min-dwell must be 0 or more seconds, not {arguments.min_dwell}")
    paths = arguments.logs
    files = outputs.checked_outputs(arguments, {"csv": VISITS_TABLE, "report": VISITS_PAGE}, paths)
    if clip := next(filter(is_clip, paths), None):
        raise InputError(f"{clip}: not an event log; `readroom replay CLIP --json > events.jsonl` makes one of a clip")
    logs = open_logs(paths, TYPES)
    everyone = [visit for log in logs for visit in visits_of(log.events, began)]
    visits = [visit for visit in everyone if visit.dwell_s >= arguments.min_dwell]
    found, notes = periods(visits, zone), list(_notes(logs, visits, len(everyone) - len(visits)))
    rows = [each for each in found if not arguments.by or each.period in (arguments.by, "undated", "all")]
    if "csv" in files:
        files["csv"].write(visits_csv(rows[:-1] if arguments.by else rows))
    if "report" in files:
        title = f"Visits in {paths[0].name}" + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
        files["report"].write(visits_page(title, found, notes, zone_name))
    if arguments.json:
        print(json.dumps({"timezone": arguments.timezone, "periods": list(map(period_to_dict, rows)), "notes": notes}))
    else:
        print(visits_text(rows))
        print(f"Hours and days are in {zone_name}.", *notes, sep="\n", file=sys.stderr)


def _notes(logs: Sequence[EventLog], visits: Sequence[Visit], too_short: int) -> Iterator[str]:
    """Yields a sentence for each thing that a reader of the counts should know."""
    yield from (f"{path.name}: {fault}." for log in logs for path, fault in log.faults)
    if undated := sum(visit.arrived is None for visit in visits):
        yield f"Visits without a time of day (`at`), as in a clip's log: {undated}. --start says when the log began."
    if visits and not any(event.type == "engagement" for log in logs for event in log.events):
        yield "There is no engagement event, so that cue may have been off."
    if too_short:
        yield f"Visits left out as too short: {too_short}."


def _zone(name: str | None) -> tzinfo | None:
    """Returns the time zone of this name, or None for this machine's."""
    if name is None or name.upper() == "UTC":
        return None if name is None else timezone.utc
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"there is no time zone {name!r} on this machine; give a name such as Europe/Berlin") from None


def _began(text: str | None, zone: tzinfo | None) -> str | None:
    """Returns `--start` in the form of an event's `at`."""
    if text is None:
        return None
    try:
        began = datetime.fromisoformat(text.replace("Z", "+00:00"))
        return written(began.replace(tzinfo=began.tzinfo or zone))
    except (ValueError, OverflowError):
        raise InputError(f"--start must be a date and a time, such as '2026-03-01 09:00', not {text!r}") from None
