"""Reads the JSON Lines that `--json` writes."""

import os
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import msgspec

from readroom.core.errors import InputError, MediaWarning
from readroom.core.events import FORMAT_VERSION, Event, Turn, class_of
from readroom.core.time_of_day import moment_of
from readroom.datasets.text import SAVE_AS_UTF8, open_text

BETWEEN_RUNS_S = 1.0
SAME_START_S = 5.0  # by the time of day, for a run that goes on in the next file
NOT_CLOSED = "its writer had not closed it, so what was going on is ended at the last event"


class EventLog:
    """In `events`, time never goes back and every start has its end, even if the log's writer was killed."""

    def __init__(
        self, path: str | os.PathLike[str], only: Collection[str] | None = None, later: Sequence[Path] = ()
    ) -> None:
        """`only` names the types to keep, which saves memory with a long log. It goes on in the `later` files."""
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"expected the path of an event log, not {type(path).__name__}")
        self.path = Path(path)
        self.events: list[Event] = []
        self.faults: list[tuple[Path, str]] = []
        """What is wrong with which file."""
        self._only = only
        self._last: Event | None = None
        self._open: dict[int, Event] = {}
        bad_lines = {each: list[int]() for each in (self.path, *later)}
        self._join((each, *read) for each, bad in bad_lines.items() for read in enumerate(_read(each, bad)))
        for each, bad in bad_lines.items():
            if bad:
                told = f"left out {len(bad)} of its lines, from line {bad[0]}, which hold no event"
                self.faults.append((each, told))
                warnings.warn(f"{each}: {told} (if they seem right, {SAVE_AS_UTF8})", MediaWarning, stacklevel=3)

    @property
    def damage(self) -> str | None:
        return "; ".join(told for _, told in self.faults) or None

    def _join(self, lines: Iterable[tuple[Path, int, Event]]) -> None:
        """A service that restarts appends to its log. Each run's times, ids and people go on from the last."""
        before: Event | None = None
        last_path, seen_ids = self.path, set[int]()
        after_t, after_id, after_person = 0.0, 0, 0
        top_id = top_person = 0
        for path, place, event in lines:
            is_known = event.phase != "end" and event.id in seen_ids
            if before and (event.t < before.t or is_known or (place == 0 and not _is_same_run(before, event))):
                self._end_open(last_path)
                seen_ids.clear()
                after_t = self._last.t + BETWEEN_RUNS_S if self._last else 0.0
                after_id, after_person = top_id, top_person
            before, last_path = event, path
            seen_ids.add(event.id)
            times = {
                name: round(getattr(event, name) + after_t, 3) for name in ("t", "onset", "end") if name in vars(event)
            }
            if isinstance(event, Turn) and event.person:
                old, new = f"Person {event.person} ", f"Person {event.person + after_person} "
                event = replace(event, context=event.context.replace(old, new, 1))
            event = replace(event, id=event.id + after_id, person=event.person and event.person + after_person, **times)
            if event.phase == "start":
                self._open[event.id] = event
            if event.phase != "end" or self._open.pop(event.id, None) is not None:  # a log may begin in mid-run
                top_id, top_person = max(top_id, event.id), max(top_person, event.person or 0)
                self._keep(event)
        self._end_open(last_path)

    def _end_open(self, path: Path) -> None:
        if self._open and (path, NOT_CLOSED) not in self.faults:
            self.faults.append((path, NOT_CLOSED))
        for start in reversed(self._open.values()):
            last = self._last or start
            self._keep(replace(start, phase="end", t=last.t, onset=last.t, at=last.at))
        self._open.clear()

    def _keep(self, event: Event) -> None:
        self._last = event
        if self._only is None or event.type in self._only:
            self.events.append(event)


def first_moment(path: Path) -> datetime | None:
    """The time of day of a log's first event."""
    return next((moment_of(event.at) for event in _read(path, [])), None)


def _is_same_run(before: Event, after: Event) -> bool:
    began = [moment_of(each.at, -each.t) for each in (before, after)]
    return bool(began[0] and began[1] and abs((began[1] - began[0]).total_seconds()) < SAME_START_S)


def _read(path: Path, bad_lines: list[int]) -> Iterator[Event]:
    has_events = False
    try:
        # JSON has no \x, so a byte that is not text costs only its line.
        with open_text(path, errors="backslashreplace") as file:
            for number, line in enumerate(file, 1):
                if not (text := line.strip(" \t\r\n\0\ufeff")):
                    continue
                if event := _event_of(text, path):
                    has_events = True
                    yield event
                else:
                    bad_lines.append(number)
    except OSError as error:
        raise InputError(f"{path}: can't be read ({error.strerror})") from None
    if bad_lines and not has_events:
        raise InputError(
            f"{path}: not an event log; `readroom watch --json` writes one event on each line. "
            f"If it is one, {SAVE_AS_UTF8}."
        )


def _event_of(line: str, path: Path) -> Event | None:
    try:
        stored = msgspec.json.decode(line)
        is_newer = stored["v"] > FORMAT_VERSION
        event = None if is_newer else msgspec.convert(stored, class_of(stored))
    except (msgspec.DecodeError, LookupError, TypeError, ValueError, AttributeError, RecursionError):
        return None
    if event is None:
        raise InputError(f"{path}: events of version {stored['v']}; upgrade readroom to read them")
    return event if 0 <= event.onset <= event.t else None
