"""Declares the base of all events, and the events that belong to no single cue."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal

from readroom.core.state import SIDES, Box, Side

FORMAT_VERSION = 1
Phase = Literal["start", "end", "instant"]


@dataclass(frozen=True, kw_only=True)
class Event:
    """Says that something happened. Each type of event is a frozen subclass.

    Example:
        >>> room.on()(lambda event: print(event.t, event.type, event.phase, event.person))
    """

    type: ClassVar[str]
    """The type's name, such as `"nod"`."""
    is_instant: ClassVar[bool] = False
    """Whether events of this type are instants. The others have a start and an end."""

    id: int
    """Shared by a `start` and its `end`."""
    phase: Phase
    """`"start"`, `"end"` or `"instant"`."""
    t: float
    """The stream time, in seconds, at which it was decided. It never goes back."""
    onset: float
    """The stream time at which the thing itself began or ended."""
    person: int | None
    """The id of the person whom it is about. None if it is about nobody, or we can't tell whom."""
    confidence: float
    """From 0 to 1."""
    at: str | None = field(default=None, compare=False)
    """The time of day at which it was decided, such as "2026-03-01T14:05:09.120Z". None for a clip's events."""

    def __init_subclass__(cls) -> None:
        if "type" in vars(cls) and cls.__module__.startswith("readroom."):
            BUILT_IN[cls.type] = cls

    def to_dict(self) -> dict[str, Any]:
        """Returns the event as plain values, ready for JSON."""
        values = {each.name: _plain(getattr(self, each.name)) for each in fields(self)}
        if self.at is None:
            del values["at"]
        return {"v": FORMAT_VERSION, "id": self.id, "type": self.type} | values


BUILT_IN: dict[str, type[Event]] = {}
"""Our own event classes, by their types' names."""
UNRESERVED = {"yes_no": "by", "turn": "addressed", "focus": "previous"}
"""The types that a user's cue, gesture or task may replace, each with a field that only our events of it have."""
_CUSTOM: dict[tuple[str, type[Event]], type[Event]] = {}


def event_of(stored: Mapping[str, Any]) -> Event:
    """Returns the event that `to_dict` stored. A type that is a user's own gets a class of its name."""
    kind = class_of(stored)
    values = {each.name: stored[each.name] for each in fields(kind) if each.name in stored}
    return kind(**(values | {"box": Box(*values["box"])} if "box" in values else values))


def class_of(stored: Mapping[str, Any]) -> type[Event]:
    """Returns the class of a stored event. Its fields tell which base a user's own type has."""
    name = stored["type"]
    base: type[Event] = Event
    if "label" in stored:
        base = Judgement
    elif stored.get("side") in SIDES:
        base = OneHanded
    if name in UNRESERVED and UNRESERVED[name] not in stored:
        return custom_class(name, base)
    return class_named(name, base)


def class_named(name: str, base: type[Event]) -> type[Event]:
    """Returns our class for a type's name, or else a user's class with this base."""
    is_ours = name in BUILT_IN and not (name in UNRESERVED and base is Judgement)
    return BUILT_IN[name] if is_ours else custom_class(name, base)


def custom_class(name: str, base: type[Event]) -> type[Event]:
    """Returns the class of a user's own type. No module holds it, so its events are pickled by the type's name."""
    if (name, base) in _CUSTOM:
        return _CUSTOM[name, base]
    kind: Any = type(name.title().replace("_", ""), (base,), {})
    kind.type, kind.__reduce__ = name, lambda event: (_unpickle_custom, (name, base, vars(event)))
    return _CUSTOM.setdefault((name, base), kind)


def _unpickle_custom(name: str, base: type[Event], values: dict[str, Any]) -> Event:
    return custom_class(name, base)(**values)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return list(value) if isinstance(value, tuple) else value


@dataclass(frozen=True, kw_only=True)
class OneHanded(Event):
    """Is the base of the gestures that either hand can make."""

    side: Side
    """The person's own left or right."""


@dataclass(frozen=True, kw_only=True)
class Presence(Event):
    """Someone is in view."""

    type = "presence"
    box: Box
    """Where they were first seen or, in the `end`, last seen."""


@dataclass(frozen=True, kw_only=True)
class Focus(Event):
    """The person being served has changed. `person` is their id, or None if nobody is being served now."""

    type = "focus"
    is_instant = True
    previous: int | None
    """The id of whoever had the focus before."""


class Speech(Event):
    """Someone is speaking. The `end` may correct `person`."""

    type = "speech"


class Laughter(Event):
    """Someone is laughing."""

    type = "laughter"


class TurnEnd(Event):
    """The speaker seems to have finished."""

    type = "turn_end"
    is_instant = True


@dataclass(frozen=True, kw_only=True)
class Turn(Event):
    """Someone has finished speaking, from `onset` to `end`, and their words are ready."""

    type = "turn"
    is_instant = True
    end: float
    """The stream time at which their speech ended."""
    text: str | None
    """What they said. None unless transcripts are on. Empty if no words were made out."""
    addressed: float
    """From 0 to 1: whether it was said to the device."""
    emotion: str | None
    """The label of the speaker's expression, if one was read."""
    cues: tuple[str, ...]
    """The speaker's cues that were on during it."""
    context: str
    """What was seen, in a sentence or two for a language model's prompt. It holds none of their words."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "cues", tuple(self.cues))


class Interruption(Event):
    """Someone began to speak over another person, or over the host."""

    type = "interruption"
    is_instant = True


@dataclass(frozen=True, kw_only=True)
class Emotion(Event):
    """The reading of their expression has changed. It holds until the next one, or until they leave."""

    type = "emotion"
    is_instant = True
    label: str | None
    """The likeliest emotion, or None when the evidence has gone."""
    scores: Mapping[str, float]
    """Each label's probability."""
    valence: float | None
    """How pleasant the expression is, from -1 to 1."""
    arousal: float | None
    """How excited it is, from -1 to 1."""
    openness: float | None
    """How open the arms are, from -1 (crossed) to 1 (spread)."""
    evidence: Mapping[str, Mapping[str, float]]
    """The probabilities that each modality gave, such as the face or the voice."""


@dataclass(frozen=True, kw_only=True)
class Incongruence(Event):
    """Two of face, voice and words confidently disagree. The third is None."""

    type = "incongruence"
    is_instant = True
    face: str | None = None
    voice: str | None = None
    words: str | None = None


@dataclass(frozen=True, kw_only=True)
class Transcript(Event):
    """A phrase, spoken from `onset` to `end`, has been written down."""

    type = "transcript"
    is_instant = True
    text: str
    language: str
    """The language's code, such as "en"."""
    end: float
    """The stream time at which the phrase ended."""


@dataclass(frozen=True, kw_only=True)
class Judgement(Event):
    """An adapter has labelled what was said. The event's type is the name of its task."""

    is_instant = True
    label: str
    scores: Mapping[str, float]
    text: str


class Sentiment(Judgement):
    """What was said has been labelled negative, neutral or positive."""

    type = "sentiment"


@dataclass(frozen=True, kw_only=True)
class Sarcasm(Event):
    """What was said seems sarcastic."""

    type = "sarcasm"
    is_instant = True
    text: str


@dataclass(frozen=True, kw_only=True)
class Device(Event):
    """The state of a device, of the recording, of the output or of perception itself has changed."""

    type = "device"
    is_instant = True
    name: str
    """`"camera"`, `"microphone"`, `"recording"`, `"processor"`, `"output"` or `"perception"`."""
    state: str
    """Its new state, such as `"connected"` or `"lost"`. Perception's are `"paused"` and `"resumed"`."""
