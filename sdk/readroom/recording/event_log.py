"""Reads the JSON Lines that `--json` writes."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from readroom.core.errors import InputError, MediaWarning
from readroom.core.events import FORMAT_VERSION, Event, class_of
from readroom.datasets.text import SAVE_AS_UTF8, open_text

BETWEEN_RUNS_S = 1.0


class EventLog:
    """In `events`, time never goes back and every start has its end, even if the log's writer was killed."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"expected the path of an event log, not {type(path).__name__}")
        self.path = Path(path)
        self.events: list[Event] = []
        self._bad_lines: list[int] = []
        self._open: dict[int, Event] = {}
        try:
            self._join(self._read())
        except OSError as error:
            raise InputError(f"{self.path}: can't be read ({error.strerror})") from None
        if self._bad_lines and not self.events:
            raise InputError(
                f"{self.path}: not an event log; `readroom watch --json` writes one event on each line. "
                f"If it is one, {SAVE_AS_UTF8}."
            )
        if self._bad_lines:
            told = f"left out {len(self._bad_lines)} of its lines, from line {self._bad_lines[0]}, which hold no event"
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
        for event in events:
            if event.t < last_t or (event.phase != "end" and event.id in seen_ids):
                self._end_open()
                seen_ids.clear()
                after_t = self.events[-1].t + BETWEEN_RUNS_S if self.events else 0.0
                after_id = max((each.id for each in self.events), default=0)
                after_person = max((each.person or 0 for each in self.events), default=0)
            last_t = event.t
            seen_ids.add(event.id)
            times = {
                name: round(getattr(event, name) + after_t, 3) for name in ("t", "onset", "end") if name in vars(event)
            }
            event = replace(event, id=event.id + after_id, person=event.person and event.person + after_person, **times)
            if event.phase == "start":
                self._open[event.id] = event
            if event.phase != "end" or self._open.pop(event.id, None) is not None:  # a log may begin in mid-run
                self.events.append(event)
        self._end_open()

    def _end_open(self) -> None:
        for start in reversed(self._open.values()):
            t = self.events[-1].t
            self.events.append(replace(start, phase="end", t=t, onset=t))
        self._open.clear()
