"""Lets you test your own callbacks on scripted events, with no network loaded and no device opened."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import MISSING, fields, replace
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NoReturn, cast, get_args, get_type_hints

from readroom.core import events
from readroom.core.emitter import Emitter
from readroom.core.errors import InputError
from readroom.core.events import Event
from readroom.core.items import Command, FocusChoice, HostState
from readroom.core.keywords import OptionKeywords, shows_options
from readroom.core.state import Box, Head, People, Person, Reading
from readroom.cues.engagement import Engagement
from readroom.engine.focus import FocusKeeper
from readroom.engine.models import Models
from readroom.engine.plan import EventType, Plan
from readroom.engine.turns import NOT_CUES
from readroom.room import Room
from readroom.sinks.attached import Step

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["SAMPLE", "ScriptedRoom"]

SAMPLE = Path(__file__).with_name("synthetic_sample.mp4")
"""Twelve synthetic seconds in which someone arrives, speaks, nods, shakes her head and leaves."""

IN_FRONT: dict[str, Any] = {
    "box": Box(0.35, 0.2, 0.65, 1),
    "distance_m": 1.0,
    "bearing_deg": 0.0,
    "head": Head(0, 0, 0),
}
FROM_EVENTS = ("id", "since", "dwell_s", "active", "engagement", "emotion")


class ScriptedRoom(Room):
    """Is a `Room` in which things happen when you say so. It has no input, and answers no `ask` or `describe`.

    Each call returns once the callbacks have run or are waiting for an answer, and raises what they raised, where a
    real room would only log it. The focus follows from the `engagement` events that you emit.

    Args:
        **options: The same as for `Room`.

    Example:
        >>> with ScriptedRoom() as room:
        ...     room.on("focus")(greet)
        ...     ann = room.arrive(distance_m=1.5)
        ...     room.emit("engagement", ann, level="engaged")
        ...     room.emit("yes_no", ann, value="yes", by="nod")
    """

    @shows_options
    def __init__(self, **options: "Unpack[OptionKeywords]") -> None:
        super().__init__(**options)
        self.is_speaking = self.is_moving = False
        """What the code under test last told `set_speaking` and `set_moving`."""
        self._script = Emitter(cast("frozenset[str]", _Everything()))
        self._present: dict[int, Person] = {}
        self._left: set[int] = set()
        self._open_events: dict[int, Event] = {}
        self._last_instants: dict[tuple[str, int | None], Any] = {}
        self._failures: list[BaseException] = []
        self._dispatcher.failures = self._failures
        self._focus_keeper = FocusKeeper(self._script)
        self._answers.is_lockstep = True

    @property
    def t(self) -> float:
        """The stream time. Only `wait` moves it."""
        return self._script.t

    def wait(self, seconds: float) -> None:
        """Lets stream time pass, without sleeping. Answers that are due by then time out.

        Args:
            seconds: How much time passes.

        Raises:
            InputError: It is negative or not finite.
        """
        if not 0 <= seconds < math.inf:
            raise InputError(f"seconds must be 0 or more, not {seconds!r}")
        until_t = self.t + seconds
        # A timeout on the way may lead a callback to ask again, and that question counts from then.
        while (due_t := self._answers.next_deadline_t) < until_t:
            with self._acting():
                self._script.advance(due_t)
        with self._acting():
            self._script.advance(until_t)

    def arrive(self, **state: Any) -> int:
        """Starts someone's `presence`. By default they face the camera from 1 m.

        Args:
            **state: Fields of `Person`, such as `distance_m` or `group`. Those that follow from events can't be given.

        Returns:
            Their id.

        Raises:
            InputError: A field can't be set, or the room is paused.
        """
        with self._acting():
            state = _checked_state(IN_FRONT | state)
            self._enter(person := Person(id=next(self._script.person_ids), since=self.t, **state))
        return person.id

    def come_back(self, person: int, **state: Any) -> None:
        """Starts a new `presence` for someone who has left, as when they were hidden for some seconds.

        Args:
            person: An id that was given to `leave`.
            **state: Fields of `Person`, as for `arrive`.

        Raises:
            InputError: They have not left.
        """
        with self._acting():
            if not isinstance(person, int) or person not in self._left:
                raise InputError(f"person {person!r} has not left: give an id that was given to `leave`")
            self._enter(Person(id=person, since=self.t, **_checked_state(IN_FRONT | state)))

    def update(self, person: int, **state: Any) -> None:
        """Changes what `room.people` says of someone.

        Args:
            person: Their id.
            **state: Fields of `Person`, as for `arrive`.

        Raises:
            InputError: They are not in the room, or a field can't be set.
        """
        with self._acting():
            self._present[person] = replace(self._person(person), **_checked_state(state))

    def leave(self, person: int) -> None:
        """Ends someone's open events, and then their `presence`.

        Args:
            person: Their id.

        Raises:
            InputError: They are not in the room.
        """
        with self._acting():
            self._dismiss(self._person(person))

    def emit(self, type: EventType, person: int | None = None, *, confidence: float = 1.0, **payload: Any) -> Event:
        """Gives an instant, or a start that ends at once.

        Args:
            type: An event class or its name.
            person: The id of the person whom it is about.
            confidence: From 0 to 1.
            **payload: The type's own fields. One that is left out gets a plain value, where there is one.

        Returns:
            The instant or the start.

        Raises:
            InputError: The type is off, the person is not in the room, or the payload is wrong.

        Example:
            >>> room.emit("transcript", ann, text="Tea, please.")
        """
        return self._begin(type, person, confidence, payload, lasts=False)

    def start(self, type: EventType, person: int | None = None, *, confidence: float = 1.0, **payload: Any) -> Event:
        """Starts an event that lasts until `end`, `leave` or `close`.

        Args:
            type: An event class or its name.
            person: The id of the person whom it is about.
            confidence: From 0 to 1.
            **payload: The type's own fields, as for `emit`.

        Returns:
            The start.

        Raises:
            InputError: As for `emit`, or the type is an instant.
        """
        return self._begin(type, person, confidence, payload, lasts=True)

    def end(self, start: Event) -> None:
        """Ends an event.

        Args:
            start: What `start` returned.

        Raises:
            InputError: It has already ended.
        """
        with self._acting():
            if not self._script.is_open(start.id):
                raise InputError(f"this {start.type!r} is not going on: give what `start` returned, once")
            self._script.end(start.id, self.t)

    def set_speaking(self, speaking: bool) -> None:
        """Sets `is_speaking`, for your test to read."""
        self.is_speaking = bool(speaking)

    def push_playback(self, samples: Any, rate: int, t: float) -> None:
        """Does nothing, since nothing listens. An `interruption` must be scripted."""

    def set_moving(self, moving: bool) -> None:
        """Sets `is_moving`, for your test to read."""
        self.is_moving = bool(moving)

    def close(self) -> None:
        with self._lock:
            if not self._closed:
                self._end_everything()
                self._play(is_last=True)
        super().close()
        self._raise_failure()

    def _unscripted(self, *_: Any, **__: Any) -> NoReturn:
        """Raises `InputError`: a scripted room has no input."""
        raise InputError("a ScriptedRoom perceives nothing; use a Room, with readroom.testing.SAMPLE as its clip")

    watch = replay = record = push_frame = push_audio = push_landmarks = push_direction = ask = describe = _unscripted

    def _send(self, command: Command) -> None:
        """Acts on the host's command at once, as the engine would after the input so far."""
        if self._closed:
            return
        if isinstance(command, FocusChoice):
            self._focus_keeper.choose(command, self.people)
        elif isinstance(command, HostState) and command.name == "paused":
            if command.on:
                self._end_everything()
                self._focus_keeper.update(People())
            state = "paused" if command.on else "resumed"
            self._script.instant(events.Device, None, self.t, 1.0, name="perception", state=state)
        self._play(command)

    def _end_everything(self) -> None:
        for person in list(self._present.values()):
            self._dismiss(person)
        for event_id in self._open_events:
            self._script.end(event_id, self.t)

    def _load(self) -> Models:
        return cast(Models, SimpleNamespace(prepare=lambda plan: None))

    @contextmanager
    def _acting(self) -> Iterator[None]:
        """Plays what the block writes, waits for the callbacks, and raises what they raised."""
        with self._lock:  # a callback may give a command meanwhile
            self._check_open()
            yield
            self._play()
        self.flush()
        self._raise_failure()

    def _raise_failure(self) -> None:
        if self._failures and not self._dispatcher.in_callback:
            first, self._failures[:] = self._failures[0], []
            raise first

    def _person(self, person: int) -> Person:
        if not isinstance(person, int) or person not in self._present:
            raise InputError(f"person {person!r} is not in the room: give an id from `arrive`")
        return self._present[person]

    def _check_perceiving(self) -> None:
        if self.paused:
            raise InputError("the room is paused, and would perceive nothing: call `resume` first")

    def _enter(self, person: Person) -> None:
        self._check_perceiving()
        self._left.discard(person.id)
        self._last_instants = {key: event for key, event in self._last_instants.items() if key[1] != person.id}
        self._present[person.id] = person
        self._script.start(events.Presence, person.id, self.t, 1.0, box=person.box)

    def _dismiss(self, person: Person) -> None:
        presence = next(
            each for each in self._open_events.values() if each.type == "presence" and each.person == person.id
        )
        self._script.end_all_of(person.id, self.t, but=presence.id)
        self._script.end(presence.id, self.t, box=person.box)
        del self._present[person.id]
        self._left.add(person.id)

    def _begin(
        self, type: EventType, person: int | None, confidence: float, payload: dict[str, Any], lasts: bool
    ) -> Event:
        """Checks and plays an instant or a start. Unless it `lasts`, a start is ended at once."""
        self._check_open()
        kind = _class_of(type, self._plan)
        if kind is events.Presence:
            raise InputError("`arrive` and `leave` give presence")
        if kind is events.Focus:
            raise InputError("focus follows from `engagement`, or from setting `room.focus`")
        if kind is not events.Device:
            self._check_perceiving()
        if lasts and kind.is_instant:
            raise InputError(f"{kind.type!r} is an instant: use `emit`")
        payload = _checked_payload(kind, self._default_payload(kind, person) | payload)
        write = self._script.instant if kind.is_instant else self._script.start
        with self._lock:
            write(kind, person, self.t, confidence, **payload)
            event = self._play()[0]
        self.flush()  # before it ends, so that its callbacks find it in `active`
        with self._acting():
            if not lasts:
                self._script.end(event.id, self.t)
        return event

    def _default_payload(self, kind: type[Event], person: int | None) -> dict[str, Any]:
        """Returns plain values for those of a type's fields that have one."""
        who, before = None if person is None else self._person(person), self._last_instants.get((kind.type, person))
        values: dict[str, Any] = {
            "side": "right",
            "language": "en",
            "end": self.t,
            "text": "",
            "scores": {},
            "evidence": {},
        }
        values |= dict.fromkeys(["valence", "arousal", "openness", "motion"])
        if who:
            who = self._completed(who)
            values |= {"distance_m": who.distance_m, "dwell_s": who.dwell_s}
        if kind is events.Turn:
            on = sorted(who.active - NOT_CUES) if who else []
            emotion = who.emotion.label if who and who.emotion else None
            values |= {"text": "" if self._plan.transcribes else None, "addressed": 1.0, "emotion": emotion}
            values |= {"cues": on, "context": f"{f'Person {person}' if person else 'Someone'} spoke to you."}
        values["previous"] = getattr(before, "level", getattr(before, "zone", None))
        return {field.name: values[field.name] for field in fields(kind) if field.name in values}

    def _play(self, command: Command | None = None, is_last: bool = False) -> list[Event]:
        """Publishes what has been written, and any change of focus that follows from it, and returns the events."""
        written = self._script.take()
        for event in written:
            if event.phase == "start":
                self._open_events[event.id] = event
            elif event.phase == "end":
                del self._open_events[event.id]
            else:
                self._last_instants[event.type, event.person] = event
        people = People(map(self._completed, self._present.values()))
        speaking = [each.person for each in self._open_events.values() if isinstance(each, events.Speech)]
        speaker = next((person for person in people if person.id in speaking[-1:]), None)
        self._focus_keeper.update(people)
        written += self._script.take()
        given = [event for event in written if self._is_given(event)]
        self._publish(
            Step(command, given, people, speaker, None, 0.0, is_last, t=self.t, focus=self._focus_keeper.person)
        )
        return written

    def _is_given(self, event: Event) -> bool:
        """Says whether a real room would give this event. The focus runs on engagement even if their events are off."""
        if isinstance(event, events.Focus):
            return self._plan.gives_focus
        return not isinstance(event, Engagement) or event.type in self._plan.types

    def _completed(self, person: Person) -> Person:
        """Returns a person with the fields that follow from events."""
        engagement, emotion = (self._last_instants.get((name, person.id)) for name in ("engagement", "emotion"))
        return replace(
            person,
            dwell_s=self.t - person.since,
            active=self._script.active(person.id),
            engagement=engagement and engagement.level,
            emotion=emotion and Reading(**{field.name: getattr(emotion, field.name) for field in fields(Reading)}),
        )


class _Everything:
    """Holds every type's name, since the room's plan checks each type and may yet gain some."""

    def __contains__(self, _: object) -> bool:
        return True


def _class_of(type: EventType, plan: Plan) -> type[Event]:
    """Returns the class of a type that the plan gives, or that its focus depends on."""
    if type in (Engagement, Engagement.type) and plan.gives_focus:
        return Engagement
    name = plan.wanting((type,)).check(type)
    if name == events.Focus.type and plan.gives_focus:
        return events.Focus
    if name == events.Turn.type and plan.gives_turns:
        return events.Turn
    return next((cue.event for cue in plan.cues if cue.event.type == name), events.class_named(name, events.Judgement))


def _checked_state(state: dict[str, Any]) -> dict[str, Any]:
    """Returns the fields of a `Person` that a script has given, or raises `InputError` for one that it can't set."""
    known = [field.name for field in fields(Person) if field.name not in FROM_EVENTS]
    if unknown := sorted(state.keys() - known):
        raise InputError(f"{unknown[0]!r} can't be set. These can, and the rest follow from events: {', '.join(known)}")
    shaped = {name: shape(*state[name]) for name, shape in (("box", Box), ("head", Head)) if state.get(name)}
    return state | shaped


def _checked_payload(kind: type[Event], payload: dict[str, Any]) -> dict[str, Any]:
    """Returns an event's payload, or raises `InputError` for a field that is unknown, missing or no valid choice."""
    own = {field.name: field for field in fields(kind)[len(fields(Event)) :]}
    if unknown := sorted(payload.keys() - own.keys()):
        raise InputError(f"{kind.type!r} has no {unknown[0]!r}. It has: {', '.join(own) or 'no payload'}")
    if missing := [name for name, field in own.items() if name not in payload and field.default is MISSING]:
        raise InputError(f"{kind.type!r} needs {' and '.join(missing)}")
    for name, value in payload.items():
        choices = get_args(get_type_hints(kind)[name])
        if choices and all(isinstance(each, str) for each in choices) and value not in choices:
            raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return payload
