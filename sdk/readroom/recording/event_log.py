"""Reads the JSON Lines that `--json` writes."""

import codecs
import json
import math
import os
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from readroom.core.errors import InputError, MediaWarning
from readroom.core.events import FORMAT_VERSION, Event, event_of

BETWEEN_RUNS_S = 1.0
TEXTS = ("text", "language", "side", "direction", "zone", "level", "name", "state")
OPTIONAL_TEXTS = ("label", "previous", "motion", "face", "voice", "words")


def encoding_of(start: bytes) -> str:
    """PowerShell's `>` writes UTF-16."""
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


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
            raise InputError(f"{self.path}: not an event log; `readroom watch --json` writes one event on each line")
        if self._bad_lines:
            told = f"left out {len(self._bad_lines)} of its lines, from line {self._bad_lines[0]}, which hold no event"
            warnings.warn(f"{self.path}: {told}", MediaWarning, stacklevel=3)

    def _read(self) -> Iterator[Event]:
        with self.path.open("rb") as file:
            encoding = encoding_of(file.read(2))
        with self.path.open(encoding=encoding, errors="replace") as file:
            for number, line in enumerate(file, 1):
                if not (text := line.strip(" \t\r\n\0\ufeff")):
                    continue
                try:
                    stored = json.loads(text)
                    if stored["v"] > FORMAT_VERSION:
                        raise InputError(f"{self.path}: events of version {stored['v']}; upgrade readroom to read them")
                    event = event_of(stored)
                    is_sound = _is_sound(event)
                except InputError:
                    raise
                except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
                    is_sound = False
                if is_sound:
                    yield event
                else:
                    self._bad_lines.append(number)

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


def _is_sound(event: Event) -> bool:
    has = vars(event)
    numbers = [has[name] for name in ("t", "onset", "confidence", "end", "distance_m") if name in has]
    scores = has.get("scores", {})
    return (
        isinstance(scores, Mapping)
        and all(map(_is_number, [*numbers, *has.get("box", ()), *scores.values()]))
        and 0 <= event.onset <= event.t
        and event.phase in ("start", "end", "instant")
        and type(event.id) is int
        and (event.person is None or type(event.person) is int)
        and all(isinstance(has.get(name, ""), str) for name in TEXTS)
        and all(isinstance(has.get(name), str | None) for name in OPTIONAL_TEXTS)
    )


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)
