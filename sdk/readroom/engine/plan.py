"""From a room's options to what must run: which events, which cues, which networks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

from readroom.behavior.model import COMMERCIAL_MODEL, EMOTION_MODEL, Model
from readroom.conversation import conversation
from readroom.core import events
from readroom.core.errors import InputError
from readroom.core.events import Event
from readroom.core.options import Options
from readroom.core.tuning import Tuning
from readroom.core.validation import suggest
from readroom.cues.catalog import CUES, cues_for
from readroom.cues.cue import Cue
from readroom.engine import terms
from readroom.gestures.gesture import Gesture
from readroom.gestures.taught import HOLDS, load_gestures, taught_cue
from readroom.language.adapter import Adapter
from readroom.vision.landmarks import Part
from readroom.vision.tracker import PresenceTuning

EventType = str | type[Event]
CONVERSATION = frozenset(kind.type for kind in (events.Speech, events.TurnEnd, events.Turn, events.Interruption))
EMOTION = frozenset(kind.type for kind in (events.Emotion, events.Incongruence))
BEHAVIOR = EMOTION | {events.Laughter.type}
FROM_WORDS = frozenset(kind.type for kind in (events.Sentiment, events.Sarcasm))
LANGUAGE = FROM_WORDS | {events.Transcript.type}
NON_COMMERCIAL = FROM_WORDS | {events.Laughter.type}  # our only heads for these are
ALWAYS = frozenset(kind.type for kind in (events.Presence, events.Device))
BUILT_IN = frozenset(events.BUILT_IN)


@dataclass(frozen=True)
class Plan:
    options: Options
    types: frozenset[str]
    cues: tuple[type[Cue[Any]], ...] = ()
    adapter: Adapter | None = None
    """The user's own."""
    gestures: tuple[Gesture, ...] = ()

    @classmethod
    def of(cls, options: Options) -> "Plan":
        for path in (options.model, options.adapter):
            if options.commercial and path is not None:
                terms.check_file(path)
        gestures = load_gestures(options.gestures or ())
        check_tuning(options, {each.name: HOLDS[each.kind] for each in gestures})
        adapter = None if options.adapter is None else Adapter.load(options.adapter)
        if options.commercial and adapter:
            terms.check_card(options.adapter, adapter.card)
        own = frozenset(adapter.tasks if adapter else ())
        allowed = BUILT_IN - _ruled_out(options) | own
        if options.cues is not None:
            taught = {each.name for each in gestures}
            types = frozenset({*ALWAYS, *map(cls(options, allowed | taught).check, options.cues)} - taught)
        else:
            types = allowed - LANGUAGE | own | ({events.Sentiment.type} & allowed if options.language else set())
            if options.model is not None or adapter:  # these heads are ours and non-commercial: name them to get them
                types -= {events.Laughter.type, events.Sentiment.type} - own
        types |= {events.Transcript.type} if options.language or (adapter and options.cues is None) else set()
        plan = cls(options, types, cues_for(types - own), adapter, gestures)
        return reduce(cls.adding, map(taught_cue, gestures), plan)

    def adding(self, cue: type[Cue[Any]]) -> "Plan":
        name = cue.event.type
        yields = name in events.UNRESERVED and not any(each.event is cue.event for each in self.cues)
        if name in BUILT_IN | self.types and not yields:
            raise InputError(f"there is already an event type named {name!r}; choose another name")
        others = (each for each in self.cues if each.event.type != name)
        return replace(self, types=self.types | {name}, cues=(*others, cue))

    def wanting(self, kinds: tuple[EventType, ...]) -> "Plan":
        """With the language stage's types among these, unless the options rule them out."""
        free = LANGUAGE - _ruled_out(self.options) if self.options.cues is None else frozenset()
        names = {name for name in free if any(name == getattr(kind, "type", kind) for kind in kinds)}
        return replace(self, types=self.types | names) if names - self.types else self

    def check(self, kind: EventType) -> str:
        """The type's name, if this plan gives such events."""
        name = getattr(kind, "type", kind)
        if not isinstance(name, str):
            raise InputError(f"expected an event type such as readroom.Wave or 'wave', not {kind!r}")
        if name in self.types:
            return name
        if name in BEHAVIOR | FROM_WORDS and self.options.cues_only:
            raise InputError(f"{name!r} is off, because of cues_only=True")
        if name in NON_COMMERCIAL and self.options.commercial:
            raise InputError(f"{name!r} is off, because of commercial=True: its head is for non-commercial use")
        if name in LANGUAGE and self.options.cues is None:
            raise InputError(f"{name!r} is off: subscribe to it before the first watch or push")
        if name in BUILT_IN:
            raise InputError(f"{name!r} is off: add it to `cues`")
        raise InputError(f"there is no event type {name!r}. {suggest(name, self.types, 'type')}")

    def load_emotion_model(self) -> Model:
        options = self.options
        model = Model.load(options.model or (COMMERCIAL_MODEL if options.commercial else EMOTION_MODEL))
        if options.commercial:
            terms.check_card(options.model, model.card)
        return model

    @property
    def reads_emotion(self) -> bool:
        return bool(self.types & EMOTION)

    @property
    def has_behavior(self) -> bool:
        return bool(self.types & BEHAVIOR or (self.adapter and self.adapter.inputs.descriptors))

    @property
    def uses_shipped_adapter(self) -> bool:
        if self.options.commercial:
            return False
        for_emotion = self.options.language and self.reads_emotion and self.options.model is None and not self.adapter
        return bool(for_emotion or self.types & FROM_WORDS - set(self.adapter.tasks if self.adapter else ()))

    @property
    def transcribes(self) -> bool:
        return bool(self.types & LANGUAGE or self.adapter)

    @property
    def gives_turns(self) -> bool:
        """Not if a cue or a task of the user's has taken the name."""
        own = {*(cue.event.type for cue in self.cues), *(self.adapter.tasks if self.adapter else ())}
        return events.Turn.type in self.types - own

    @property
    def ends_turns(self) -> bool:
        return self.gives_turns or events.TurnEnd.type in self.types

    @property
    def listens(self) -> bool:
        return bool(self.types & (CONVERSATION - {events.Turn.type} | BEHAVIOR) or self.gives_turns or self.transcribes)

    @cached_property
    def parts(self) -> frozenset[Part]:
        parts: set[Part] = {"face", *(part for cue in self.cues for part in cue.needs)}
        if self.gives_turns:
            parts.add("eyes")
        # Only the body shows someone who has turned away, so asking for presence by name pays for it.
        if "hands" in parts or any(getattr(kind, "type", kind) == "presence" for kind in self.options.cues or ()):
            parts.add("body")
        return frozenset(parts)


def _ruled_out(options: Options) -> frozenset[str]:
    if options.cues_only:
        return BEHAVIOR | FROM_WORDS
    return NON_COMMERCIAL if options.commercial else frozenset()


TUNINGS: dict[str, Tuning] = {
    **{cue.event.type: cue.tuning for cue in CUES},  # type: ignore[misc]
    **conversation.TUNINGS,
    "presence": PresenceTuning(),
}


def check_tuning(options: Options, taught: Mapping[str, Tuning]) -> None:
    tunings = {**TUNINGS, **taught}
    for name in options.tuning or ():
        if name not in tunings:
            raise InputError(f"tuning: there is no cue {name!r}. The cues are: {', '.join(sorted(tunings))}")
        tunings[name].tuned(name, options.tuning)
