"""The base of all events, and those that are no single cue's. docs/events.md describes when each one fires."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal

from readroom.core.state import SIDES, Box, Side

FORMAT_VERSION = 1
Phase = Literal["start", "end", "instant"]


@dataclass(frozen=True, kw_only=True)
class Event:
    """Something that happened. Each type of event is a frozen subclass."""

    type: ClassVar[str]
    is_instant: ClassVar[bool] = False
    """Otherwise it has a start and an end."""

    id: int
    """Shared by a `start` and its `end`."""
    phase: Phase
    t: float
    """The stream time, in seconds, at which it was decided. It never goes back."""
    onset: float
    """The stream time at which the thing itself began or ended."""
    person: int | None
    confidence: float
    at: str | None = field(default=None, compare=False)
    """The time of day at which it was decided, such as "2026-03-01T14:05:09.120Z". None for a clip's events."""

    def __init_subclass__(cls) -> None:
        if "type" in vars(cls) and cls.__module__.startswith("readroom."):
            BUILT_IN[cls.type] = cls

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        values = {each.name: _plain(getattr(self, each.name)) for each in fields(self)}
        if self.at is None:
            del values["at"]
        return {"v": FORMAT_VERSION, "id": self.id, "type": self.type} | values


BUILT_IN: dict[str, type[Event]] = {}
UNRESERVED = {"yes_no": "by", "turn": "addressed"}
"""Types whose names users were once free to take, so theirs wins; and a field that tells ours from theirs."""
_CUSTOM: dict[tuple[str, type[Event]], type[Event]] = {}


def event_of(stored: Mapping[str, Any]) -> Event:
    """The reverse of `to_dict`. A type that is a user's own gets a class of its name."""
    kind = class_of(stored)
    values = {each.name: stored[each.name] for each in fields(kind) if each.name in stored}
    return kind(**(values | {"box": Box(*values["box"])} if "box" in values else values))


def class_of(stored: Mapping[str, Any]) -> type[Event]:
    name, base = stored["type"], Judgement if "label" in stored else OneHanded if stored.get("side") in SIDES else Event
    return (
        custom_class(name, base) if name in UNRESERVED and UNRESERVED[name] not in stored else class_named(name, base)
    )


def class_named(name: str, base: type[Event]) -> type[Event]:
    is_ours = name in BUILT_IN and not (name in UNRESERVED and base is Judgement)
    return BUILT_IN[name] if is_ours else custom_class(name, base)


def custom_class(name: str, base: type[Event]) -> type[Event]:
    """For a user's own type. No module holds it, so its events are pickled by their type's name."""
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
    """The base of the gestures that either hand can make."""

    side: Side


@dataclass(frozen=True, kw_only=True)
class Presence(Event):
    """Someone is in view."""

    type = "presence"
    box: Box


class Speech(Event):
    """Someone is speaking. The `end` may correct `person`."""

    type = "speech"


class Laughter(Event):
    """The sound is of laughing."""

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
    text: str | None
    """None unless transcripts are on. Empty if no words were made out."""
    addressed: float
    """From 0 to 1: whether it was said to the device."""
    emotion: str | None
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
    """None when the evidence has gone."""
    scores: Mapping[str, float]
    valence: float | None
    arousal: float | None
    openness: float | None
    evidence: Mapping[str, Mapping[str, float]]
    """What each modality said."""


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
    """What was said, from `onset` to `end`."""

    type = "transcript"
    is_instant = True
    text: str
    language: str
    """Such as "en"."""
    end: float


@dataclass(frozen=True, kw_only=True)
class Judgement(Event):
    """An adapter's label for what was said. The type is the task's name."""

    is_instant = True
    label: str
    scores: Mapping[str, float]
    text: str


class Sentiment(Judgement):
    """Whether what was said is negative, neutral or positive."""

    type = "sentiment"


@dataclass(frozen=True, kw_only=True)
class Sarcasm(Event):
    """What was said seems sarcastic."""

    type = "sarcasm"
    is_instant = True
    text: str


@dataclass(frozen=True, kw_only=True)
class Device(Event):
    """The state of the camera, the microphone, the recording or the processor has changed."""

    type = "device"
    is_instant = True
    name: str
    state: str
