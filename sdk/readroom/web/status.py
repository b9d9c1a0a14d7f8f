"""Reports how a room is doing now: who is there, and whether it is healthy."""

import math
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from readroom.core.items import Frame, Hop, HostState
from readroom.core.state import Outsider, People, Person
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
        elif isinstance(step.item, HostState) and step.item.name == "paused":  # a pause is no lack of input
            self._last_input_at = dict.fromkeys(self._last_input_at, time.monotonic())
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
        is_paused = self.room.paused
        quiet_s = {name: time.monotonic() - at for name, at in sorted(self._last_input_at.copy().items())}
        working = [name for name in quiet_s if (is_paused or quiet_s[name] <= INPUT_TIMEOUT_S) and not self.has_ended]
        devices = dict.fromkeys(working, "connected") | self.feed.devices()  # a healthy start gives no event
        failed = [name for name in HEALTH_DEVICES if devices.get(name, "connected") != "connected"]
        problems = [f"{name}: {devices[name]}" for name in failed]
        if self.has_ended:
            problems.append("the stream has ended")
        elif not working and not is_paused:  # a watchdog that restarted a paused room would undo the pause
            problems.append(f"no input for {min(quiet_s.values()):.0f} s" if quiet_s else "no input yet")
        return {
            "healthy": not problems,
            "paused": is_paused,
            "problems": problems,
            "devices": devices,
            "stats": asdict(self.room.stats),
            "dropped": asdict(self.room.dropped),
        }

    def people(self) -> dict[str, Any]:
        """Returns the body of `/people`."""
        return self._people_json(self.served_people())

    def people_on_screen(self) -> dict[str, Any]:
        """Returns the people for the dashboard, with those whom the zone keeps out.

        Once frames have stopped there are none, although the room, whose time has stopped too, still has them.
        """
        has_camera_stopped = time.monotonic() - self._last_input_at.get("camera", math.inf) > INPUT_TIMEOUT_S
        people = People() if has_camera_stopped else self.served_people()
        return self._people_json(people) | {"outside": [_outsider_json(each) for each in people.outside]}

    def served_people(self) -> People:
        """Returns the room's people, or nobody from the moment that it is paused."""
        return People() if self.room.paused else self.room.people

    def _people_json(self, people: People) -> dict[str, Any]:
        speaker = self.room.speaker if people else None
        focus = self.room.focus if people else None
        return {
            "t": _json_number(self.t),
            "people": [_person_json(person) for person in people],
            "speaker": speaker.id if speaker else None,
            "focus": focus.id if focus else None,
            "untracked": people.untracked,
        }

    def _count(self, name: str, change: int) -> None:
        with self._lock:
            self.clients[name] += change


def _json_number(value: float | None) -> float | None:
    """Returns the value to three decimals, or None where JSON has no number for it."""
    return round(float(value), 3) if value is not None and math.isfinite(value) else None


def _outsider_json(outsider: Outsider) -> dict[str, Any]:
    return {
        "box": [_json_number(edge) for edge in outsider.box],
        "head": [_json_number(each) for each in outsider.head],
        "distance_m": _json_number(outsider.distance_m),
        "reason": outsider.reason,
    }


def _person_json(person: Person) -> dict[str, Any]:
    head = person.head
    emotion = person.emotion
    scores = {label: _json_number(score) for label, score in emotion.scores.items()} if emotion else None
    return {
        "id": person.id,
        "box": [_json_number(edge) for edge in person.box],
        "in_view": person.in_view,
        "group": person.group,
        **{name: _json_number(getattr(person, name)) for name in ("since", "dwell_s", "distance_m", "bearing_deg")},
        "head": {name: _json_number(angle) for name, angle in head._asdict().items()} if head else None,
        "active": sorted(person.active),
        "engagement": person.engagement,
        "emotion": {"label": emotion.label, "scores": scores} if emotion else None,
        "signals": {
            name: {"score": _json_number(each) or 0.0, "threshold": each.threshold, "reason": each.reason}
            for name, each in person.signals.items()
        },
    }
