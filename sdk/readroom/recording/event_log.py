"""Reads the JSON Lines that `--json` writes."""

import os
import warnings
import zlib
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from itertools import zip_longest
from pathlib import Path

import msgspec

from readroom.core.errors import InputError, MediaWarning
from readroom.core.events import FORMAT_VERSION, Event, Focus, Turn, class_of
from readroom.core.time_of_day import moment_of
from readroom.datasets.text import SAVE_AS_UTF8, open_text, read_lines

BETWEEN_RUNS_S = 1.0
SAME_START_S = 5.0  # two files hold one run if their clocks agree this well on when it began
NOT_CLOSED = "its writer had not closed it, so what was going on is ended at the last event"


class EventLog:
    """Holds the events of a log. Their time never goes back and every start has its end, even if the writer was killed.

    A service that restarts appends to its log, and counts from zero again. Here, each such run's times, event ids and
    person ids go on from those of the run before.

    Args:
        path: The log, which may be gzipped.
        only: The types of event to keep, which saves memory with a long log. By default all are kept.
        later: The files in which the log goes on, in order. What they repeat of an earlier file is read once.

    Raises:
        InputError: If a file can't be read, or is no event log.
    """

    def __init__(
        self, path: str | os.PathLike[str], only: Collection[str] | None = None, later: Sequence[Path] = ()
    ) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"expected the path of an event log, not {type(path).__name__}")
        self.path = Path(path)
        self.events: list[Event] = []
        self.faults: list[tuple[Path, str]] = []
        """Each file that something is wrong with, and what."""
        self._only = only
        self._last: Event | None = None
        self._open: dict[int, Event] = {}
        files = [_LogFile(each) for each in (self.path, *later)]
        self._join(self._without_repeats(files))
        for file in files:
            if file.fault:
                self.faults.append((file.path, file.fault))
                warnings.warn(f"{file.path}: {file.fault} (if they seem right, {SAVE_AS_UTF8})", MediaWarning, 3)

    @property
    def damage(self) -> str | None:
        """What is wrong with the log, in words, or None."""
        return "; ".join(fault for _, fault in self.faults) or None

    def _without_repeats(self, files: Sequence["_LogFile"]) -> Iterator[tuple[Path, Event]]:
        """Yields each event with its file, but for those that an earlier file had, as a copy or a snapshot does."""
        seen: set[int] = set()
        for file, following in zip_longest(files, files[1:]):
            # Only what is as late as the next file's start can come again, so a rotated log costs no memory.
            overlap_from = _first_moment(following.path) if following else None
            is_overlapping = False
            for event in file.events():
                key = hash((event.at, event.t, event.id, event.type, event.phase, event.person))
                if key in seen:
                    continue
                if overlap_from and not is_overlapping:
                    is_overlapping = (moment_of(event.at) or overlap_from) >= overlap_from
                if is_overlapping and event.at:
                    seen.add(key)
                yield file.path, event

    def _join(self, events: Iterable[tuple[Path, Event]]) -> None:
        """Keeps the events, with each run's times, ids and people moved past those of the run before."""
        before: Event | None = None
        last_path, seen_ids = self.path, set[int]()
        shift_s = 0.0
        id_shift = person_shift = highest_id = highest_person = 0
        for path, event in events:
            reuses_id = event.phase != "end" and event.id in seen_ids
            if before and (event.t < before.t or reuses_id or (path != last_path and not _is_same_run(before, event))):
                self._end_open(last_path)
                seen_ids.clear()
                shift_s = self._last.t + BETWEEN_RUNS_S if self._last else 0.0
                id_shift, person_shift = highest_id, highest_person
            before, last_path = event, path
            seen_ids.add(event.id)
            event = _shifted(event, shift_s, id_shift, person_shift)
            if event.phase == "start":
                self._open[event.id] = event
            if event.phase != "end" or self._open.pop(event.id, None) is not None:  # a log may begin in mid-run
                highest_id, highest_person = max(highest_id, event.id), max(highest_person, event.person or 0)
                self._keep(event)
        self._end_open(last_path)

    def _end_open(self, path: Path) -> None:
        """Ends what a run left open, at its last event."""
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


class _LogFile:
    """Reads the events of one file, and notes what could not be read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._bad_lines = 0
        self._first_bad_line = 0

    def events(self) -> Generator[Event, None, None]:
        has_events = False
        try:
            # JSON has no \x, so a byte that is not text costs only its line.
            with open_text(self.path, errors="backslashreplace") as file:
                for number, line in enumerate(read_lines(file, self.path), 1):
                    if not (text := line.strip(" \t\r\n\0\ufeff")):
                        continue
                    if event := _event_of(text, self.path):
                        has_events = True
                        yield event
                    else:
                        self._bad_lines += 1
                        self._first_bad_line = self._first_bad_line or number
        except (EOFError, zlib.error, UnicodeError) as error:
            raise InputError(f"{self.path}: damaged or cut off ({error}); if it is gzipped, unpack it first") from None
        except OSError as error:
            raise InputError(f"{self.path}: can't be read ({error.strerror or error})") from None
        if self._bad_lines and not has_events:
            raise InputError(
                f"{self.path}: not an event log; `readroom watch --json` writes one event on each line. "
                f"If it is one, {SAVE_AS_UTF8}."
            )

    @property
    def fault(self) -> str | None:
        """Which lines were left out, once the file has been read."""
        if not self._bad_lines:
            return None
        return f"left out {self._bad_lines} of its lines, from line {self._first_bad_line}, which hold no event"


def open_logs(paths: Sequence[Path], only: Collection[str] | None = None) -> list[EventLog]:
    """Opens files that may be copies, snapshots or rotated parts of each other, so that each event is read once.

    Files with times of day are read as one log, since a log may have been rotated while someone was there. Each of the
    others is a log of its own, unless it is a copy of another or of its beginning.
    """
    paths = list({each.resolve(): each for each in paths}.values())
    firsts = {path: _first_event(path) for path in paths if path.is_file()}  # a pipe can be read only once
    began = {path: moment for path, first in firsts.items() if first and (moment := moment_of(first.at))}
    dated = sorted(began, key=began.__getitem__)
    undated = [path for path in paths if path not in began]
    for path in list(undated):
        alike = (each for each in undated if each != path and firsts.get(path) and firsts.get(each) == firsts[path])
        if any(_is_beginning_of(path, other) for other in alike):
            undated.remove(path)
    joined = [EventLog(dated[0], only, dated[1:])] if dated else []
    return joined + [EventLog(path, only) for path in undated]


def _first_event(path: Path) -> Event | None:
    with closing(_LogFile(path).events()) as events:
        return next(events, None)


def _first_moment(path: Path) -> datetime | None:
    first = _first_event(path)
    return moment_of(first.at) if first else None


def _is_beginning_of(path: Path, other: Path) -> bool:
    """Returns whether `other` begins with all of the events of `path`."""
    with closing(_LogFile(path).events()) as events, closing(_LogFile(other).events()) as others:
        return all(event == next(others, None) for event in events)


def _is_same_run(before: Event, after: Event) -> bool:
    """Returns whether two events agree on the time of day at which their stream began."""
    first, second = (moment_of(each.at, -each.t) for each in (before, after))
    return bool(first and second and abs((second - first).total_seconds()) < SAME_START_S)


def _shifted(event: Event, shift_s: float, id_shift: int, person_shift: int) -> Event:
    """Returns the event with these amounts added to its times, its id and its person."""
    times = {name: round(getattr(event, name) + shift_s, 3) for name in ("t", "onset", "end") if name in vars(event)}
    person = event.person and event.person + person_shift
    if isinstance(event, Turn) and person:
        event = replace(event, context=event.context.replace(f"Person {event.person} ", f"Person {person} ", 1))
    if isinstance(event, Focus) and event.previous:
        event = replace(event, previous=event.previous + person_shift)
    return replace(event, id=event.id + id_shift, person=person, **times)


def _event_of(line: str, path: Path) -> Event | None:
    """Returns the event on a line, or None if it holds none. Raises `InputError` for one of a newer format."""
    try:
        stored = msgspec.json.decode(line)
        is_newer = stored["v"] > FORMAT_VERSION
        event = None if is_newer else msgspec.convert(stored, class_of(stored))
    except (msgspec.DecodeError, LookupError, TypeError, ValueError, AttributeError, RecursionError):
        return None
    if event is None:
        raise InputError(f"{path}: events of version {stored['v']}; upgrade readroom to read them")
    return event if 0 <= event.onset <= event.t else None
