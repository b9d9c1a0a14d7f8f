"""How a room is doing now: who is there, and whether it is healthy."""

import math
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from readroom.core.items import Frame, Hop
from readroom.core.state import Person
from readroom.room import Room
from readroom.sinks.attached import Step
from readroom.web.feed import Feed

SENSORS = ("camera", "microphone")
WATCHED = (*SENSORS, "recording")  # a recording reports only that it has failed
NO_INPUT_S = 5.0


class Status:
    def __init__(self, room: Room, feed: Feed) -> None:
        self.room, self.feed = room, feed
        self.t = 0.0
        """The stream time."""
        self.has_ended = False
        self.clients: Counter[str] = Counter(connected=0, dropped=0)
        self._input_at: dict[str, float] = {}
        self._lock = threading.Lock()

    def step(self, step: Step) -> None:
        if self.has_ended:
            self.t, self._input_at = 0.0, {}
        self.has_ended = step.is_last
        if isinstance(step.item, Frame | Hop):
            self.t = max(self.t, step.item.t)
            self._input_at["camera" if isinstance(step.item, Frame) else "microphone"] = time.monotonic()
        if step.events:
            self.t = max(self.t, step.events[-1].t)

    @contextmanager
    def client(self) -> Iterator[None]:
        """Counts a streaming client. A `TimeoutError` is one that was too slow."""
        self._count("connected", 1)
        try:
            yield
        except TimeoutError:
            self._count("dropped", 1)
        finally:
            self._count("connected", -1)

    def health(self) -> dict[str, Any]:
        quiet_s = {name: time.monotonic() - at for name, at in sorted(self._input_at.copy().items())}
        working = [name for name in quiet_s if quiet_s[name] <= NO_INPUT_S and not self.has_ended]
        devices = dict.fromkeys(working, "connected") | self.feed.devices()  # a healthy start gives no event
        problems = [f"{name}: {devices[name]}" for name in WATCHED if devices.get(name, "connected") != "connected"]
        if self.has_ended:
            problems.append("the stream has ended")
        elif not quiet_s:
            problems.append("no input yet")
        elif not working:
            problems.append(f"no input for {min(quiet_s.values()):.0f} s")
        return {
            "healthy": not problems,
            "problems": problems,
            "devices": devices,
            "stats": asdict(self.room.stats),
            "dropped": asdict(self.room.dropped),
        }

    def people(self) -> dict[str, Any]:
        people, speaker = self.room.people, self.room.speaker
        return {
            "t": _number(self.t),
            "people": [_described(person) for person in people],
            "speaker": speaker.id if speaker else None,
            "untracked": people.untracked,
        }

    def _count(self, name: str, change: int) -> None:
        with self._lock:
            self.clients[name] += change


def _described(person: Person) -> dict[str, Any]:
    head, emotion = person.head, person.emotion
    scores = {label: _number(score) for label, score in emotion.scores.items()} if emotion else None
    return {
        "id": person.id,
        "box": [_number(edge) for edge in person.box],
        **{name: _number(getattr(person, name)) for name in ("since", "dwell_s", "distance_m", "bearing_deg")},
        "head": {name: _number(angle) for name, angle in head._asdict().items()} if head else None,
        "active": sorted(person.active),
        "engagement": person.engagement,
        "emotion": {"label": emotion.label, "scores": scores} if emotion else None,
        "signals": {
            name: {"score": _number(each) or 0.0, "threshold": each.threshold, "reason": each.reason}
            for name, each in person.signals.items()
        },
    }


def _number(value: float | None) -> float | None:
    return round(float(value), 3) if value is not None and math.isfinite(value) else None
