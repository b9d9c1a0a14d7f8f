"""Reports how a room is doing now: who is there, and whether it is healthy."""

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
HEALTH_DEVICES = (*SENSORS, "recording", "output")  # the room is unhealthy while one of these is not connected
INPUT_TIMEOUT_S = 5.0


class RoomStatus:
    """Follows a room's steps, and builds the bodies of `/health` and `/people`."""

    def __init__(self, room: Room, feed: Feed) -> None:
        self.room = room
        self.feed = feed
        self.t = 0.0
        """The stream time of the latest step."""
        self.has_ended = False
        self.clients: Counter[str] = Counter(connected=0, dropped=0)
        self._last_input_at: dict[str, float] = {}  # by sensor, on `time.monotonic`
        self._lock = threading.Lock()

    def step(self, step: Step) -> None:
        """Notes the step's time, and which sensor it came from."""
        if self.has_ended:
            self.t = 0.0
            self._last_input_at = {}
        self.has_ended = step.is_last
        if isinstance(step.item, Frame | Hop):
            self.t = max(self.t, step.item.t)
            self._last_input_at["camera" if isinstance(step.item, Frame) else "microphone"] = time.monotonic()
        if step.events:
            self.t = max(self.t, step.events[-1].t)

    @contextmanager
    def counting_client(self) -> Iterator[None]:
        """Counts a streaming client while the block runs. A `TimeoutError` ends it, and counts it as dropped."""
        self._count("connected", 1)
        try:
            yield
        except TimeoutError:
            self._count("dropped", 1)
        finally:
            self._count("connected", -1)

    def health(self) -> dict[str, Any]:
        """Returns the body of `/health`."""
        quiet_s = {name: time.monotonic() - at for name, at in sorted(self._last_input_at.copy().items())}
        working = [name for name in quiet_s if quiet_s[name] <= INPUT_TIMEOUT_S and not self.has_ended]
        devices = dict.fromkeys(working, "connected") | self.feed.devices()  # a healthy start gives no event
        failed = [name for name in HEALTH_DEVICES if devices.get(name, "connected") != "connected"]
        problems = [f"{name}: {devices[name]}" for name in failed]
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
        """Returns the body of `/people`."""
        people = self.room.people
        speaker = self.room.speaker
        return {
            "t": json_number(self.t),
            "people": [_person_json(person) for person in people],
            "speaker": speaker.id if speaker else None,
            "untracked": people.untracked,
        }

    def _count(self, name: str, change: int) -> None:
        with self._lock:
            self.clients[name] += change


def json_number(value: float | None) -> float | None:
    """Returns the value to three decimals, or None where JSON has no number for it."""
    return round(float(value), 3) if value is not None and math.isfinite(value) else None


def _person_json(person: Person) -> dict[str, Any]:
    head = person.head
    emotion = person.emotion
    scores = {label: json_number(score) for label, score in emotion.scores.items()} if emotion else None
    return {
        "id": person.id,
        "box": [json_number(edge) for edge in person.box],
        **{name: json_number(getattr(person, name)) for name in ("since", "dwell_s", "distance_m", "bearing_deg")},
        "head": {name: json_number(angle) for name, angle in head._asdict().items()} if head else None,
        "active": sorted(person.active),
        "engagement": person.engagement,
        "emotion": {"label": emotion.label, "scores": scores} if emotion else None,
        "signals": {
            name: {"score": json_number(each) or 0.0, "threshold": each.threshold, "reason": each.reason}
            for name, each in person.signals.items()
        },
    }
