"""Reads the JSON Lines that `--json` writes."""

import os
import warnings
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from readroom.core.errors import InputError, MediaWarning
from readroom.core.events import FORMAT_VERSION, Event, Turn, class_of
from readroom.datasets.text import SAVE_AS_UTF8, open_text

BETWEEN_RUNS_S = 1.0


class EventLog:
    """In `events`, time never goes back and every start has its end, even if the log's writer was killed."""

    def __init__(self, path: str | os.PathLike[str], only: Collection[str] | None = None) -> None:
        """`only` names the types to keep, which saves memory with a long log."""
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"expected the path of an event log, not {type(path).__name__}")
        self.path = Path(path)
        self.events: list[Event] = []
        self.damage: str | None = None
        self._only = only
        self._last: Event | None = None
        self._bad_lines: list[int] = []
        self._open: dict[int, Event] = {}
        try:
            self._join(self._read())
        except OSError as error:
            raise InputError(f"{self.path}: can't be read ({error.strerror})") from None
        if self._bad_lines and not self._last:
            raise InputError(
                f"{self.path}: not an event log; `readroom watch --json` writes one event on each line. "
                f"If it is one, {SAVE_AS_UTF8}."
            )
        if self._bad_lines:
            told = f"left out {len(self._bad_lines)} of its lines, from line {self._bad_lines[0]}, which hold no event"
            self.damage = told
            warnings.warn(f"{self.path}: {told} (if they seem right, {SAVE_AS_UTF8})", MediaWarning, stacklevel=3)

    def _read(self) -> Iterator[Event]:
        # JSON has no \x, so a byte that is not text costs only its line.
        with open_text(self.path, errors="backslashreplace") as file:
            for number, line in enumerate(file, 1):
                if not (text := line.strip(" \t\r\n\0\ufeff")):
                    continue
                try:
                    stored = msgspec.json.decode(text)
                    if stored["v"] > FORMAT_VERSION:
                        raise InputError(f"{self.path}: events of version {stored['v']}; upgrade readroom to read them")
                    event = msgspec.convert(stored, class_of(stored))
                    if not 0 <= event.onset <= event.t:
                        raise ValueError("it was decided before it began")
                except InputError:
                    raise
                except (msgspec.DecodeError, LookupError, TypeError, ValueError, AttributeError, RecursionError):
                    self._bad_lines.append(number)
                else:
                    yield event

    def _join(self, events: Iterator[Event]) -> None:
        """A service that restarts appends to its log. Each run's times, ids and people go on from the last."""
        last_t, seen_ids = 0.0, set[int]()
        after_t, after_id, after_person = 0.0, 0, 0
        top_id = top_person = 0
        for event in events:
            if event.t < last_t or (event.phase != "end" and event.id in seen_ids):
                self._end_open()
                seen_ids.clear()
                after_t = self._last.t + BETWEEN_RUNS_S if self._last else 0.0
                after_id, after_person = top_id, top_person
            last_t = event.t
            seen_ids.add(event.id)
            times = {
                name: round(getattr(event, name) + after_t, 3) for name in ("t", "onset", "end") if name in vars(event)
            }
            if isinstance(event, Turn) and event.person:
                before, after = f"Person {event.person} ", f"Person {event.person + after_person} "
                event = replace(event, context=event.context.replace(before, after, 1))
            event = replace(event, id=event.id + after_id, person=event.person and event.person + after_person, **times)
            if event.phase == "start":
                self._open[event.id] = event
            if event.phase != "end" or self._open.pop(event.id, None) is not None:  # a log may begin in mid-run
                top_id, top_person = max(top_id, event.id), max(top_person, event.person or 0)
                self._keep(event)
        self._end_open()

    def _end_open(self) -> None:
        for start in reversed(self._open.values()):
            last = self._last or start
            self._keep(replace(start, phase="end", t=last.t, onset=last.t, at=last.at))
            self.damage = "its writer had not closed it, so what was going on is ended at the last event"
        self._open.clear()

    def _keep(self, event: Event) -> None:
        self._last = event
        if self._only is None or event.type in self._only:
            self.events.append(event)
