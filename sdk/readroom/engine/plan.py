"""Works out from a room's options what must run: which events, which cues and which networks."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

from readroom.behavior.model import COMMERCIAL_MODEL, EMOTION_MODEL, Model
from readroom.conversation import conversation
from readroom.conversation.lip_match import SPEAKER_MODEL, SpeakerModel
from readroom.core import events
from readroom.core.errors import InputError
from readroom.core.events import Event
from readroom.core.items import Configuration
from readroom.core.options import Options
from readroom.core.tuning import Tuning
from readroom.core.validation import suggest
from readroom.cues.catalog import CUES, cues_for
from readroom.cues.cue import Cue
from readroom.cues.engagement import Engagement
from readroom.cues.yes_no import YesNo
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
NON_COMMERCIAL = FROM_WORDS | {events.Laughter.type}  # our only heads for these were trained on such data
ALWAYS = frozenset(kind.type for kind in (events.Presence, events.Device))
BUILT_IN = frozenset(events.BUILT_IN)


@dataclass(frozen=True)
class Plan:
    """Says what an engine must run, for one set of options and the cues that a user has added."""

    options: Options
    types: frozenset[str]
    """The names of the event types that are given."""
    cues: tuple[type[Cue[Any]], ...] = ()
    """The cues that run, in order. Some run only because another needs them."""
    adapter: Adapter | None = None
    """The adapter that the user passed to the room, if any."""
    gestures: tuple[Gesture, ...] = ()

    @classmethod
    def of(cls, options: Options) -> "Plan":
        """Returns the plan for these options. It loads the files that they name, and refuses a bad one."""
        for path in (options.model, options.adapter, options.speaker_model):
            if options.commercial and path is not None:
                terms.check_file(path)
        gestures = load_gestures(options.gestures or ())
        check_tuning(options, gestures)
        adapter = None if options.adapter is None else Adapter.load(options.adapter)
        if options.commercial and adapter:
            terms.check_card(options.adapter, adapter.card)
        own = frozenset(adapter.tasks if adapter else ())
        allowed = BUILT_IN - _ruled_out(options) | own
        if options.cues is not None:
            taught = {each.name for each in gestures}
            types = frozenset({*ALWAYS, *map(cls(options, allowed | taught).check, options.cues)} - taught)
        else:
            types = (allowed - LANGUAGE) | own
            if options.language:
                types |= {events.Sentiment.type} & allowed
            if options.model is not None or adapter:  # these heads are ours and non-commercial: name them to get them
                types -= {events.Laughter.type, events.Sentiment.type} - own
        if options.language or (adapter and options.cues is None):
            types |= {events.Transcript.type}
        needed = types - own
        if events.Focus.type in needed:
            needed |= {Engagement.type}
        plan = cls(options, types, cues_for(needed), adapter, gestures)
        return reduce(cls.adding, map(taught_cue, gestures), plan)

    def adding(self, cue: type[Cue[Any]]) -> "Plan":
        """Returns the plan with one more cue. Raises `InputError` if its name is taken."""
        name = cue.event.type
        replaces_ours = name in events.UNRESERVED and not any(each.event is cue.event for each in self.cues)
        if name in BUILT_IN | self.types and not replaces_ours:
            raise InputError(f"there is already an event type named {name!r}; choose another name")
        others = (each for each in self.cues if each.event.type != name)
        return replace(self, types=self.types | {name}, cues=(*others, cue))

    def configured(self, change: Configuration) -> "Plan":
        """Returns the plan with the host's change to its options. Raises `InputError` for a wrong tuning."""
        options = change.applied_to(self.options)
        check_tuning(options, self.gestures)
        return replace(self, options=options)

    def wanting(self, kinds: tuple[EventType, ...]) -> "Plan":
        """Returns the plan with those of these types that come from words, unless the options rule them out."""
        free = LANGUAGE - _ruled_out(self.options) if self.options.cues is None else frozenset()
        names = {name for name in free if any(name == getattr(kind, "type", kind) for kind in kinds)}
        return replace(self, types=self.types | names) if names - self.types else self

    def check(self, kind: EventType) -> str:
        """Returns a type's name if this plan gives such events, or raises an `InputError` that says why not."""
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
        """Loads the user's emotion model, or else the shipped one that the options allow."""
        options = self.options
        model = Model.load(options.model or (COMMERCIAL_MODEL if options.commercial else EMOTION_MODEL))
        if options.commercial:
            terms.check_card(options.model, model.card)
        return model

    def load_speaker_model(self) -> SpeakerModel | None:
        """Loads the user's speaker network, or else the shipped one. It returns None where a rule must do."""
        options = self.options
        if options.speaker_model is None:
            return None if options.commercial or options.cues_only else SpeakerModel.load(SPEAKER_MODEL)
        model = SpeakerModel.load(options.speaker_model)
        if options.commercial:
            terms.check_card(options.speaker_model, model.card)
        return model

    @property
    def reads_emotion(self) -> bool:
        return bool(self.types & EMOTION)

    @property
    def has_behavior(self) -> bool:
        """Whether face, body and voice features are needed, for emotion, laughter or an adapter."""
        return bool(self.types & BEHAVIOR or (self.adapter and self.adapter.inputs.descriptors))

    @property
    def uses_shipped_adapter(self) -> bool:
        """Whether our own adapter reads words, for emotion or for a task that the user's adapter lacks."""
        if self.options.commercial:
            return False
        for_emotion = self.options.language and self.reads_emotion and self.options.model is None and not self.adapter
        return bool(for_emotion or self.types & FROM_WORDS - set(self.adapter.tasks if self.adapter else ()))

    @property
    def transcribes(self) -> bool:
        return bool(self.types & LANGUAGE or self.adapter)

    @property
    def gives_turns(self) -> bool:
        return self._gives_ours(events.Turn)

    @property
    def gives_focus(self) -> bool:
        return self._gives_ours(events.Focus)

    @property
    def gives_yes_no(self) -> bool:
        return YesNo.type in self.types and any(cue.event is YesNo for cue in self.cues)

    @property
    def ends_turns(self) -> bool:
        return self.gives_turns or events.TurnEnd.type in self.types

    @property
    def listens(self) -> bool:
        """Whether any event needs the sound."""
        return bool(self.types & (CONVERSATION - {events.Turn.type} | BEHAVIOR) or self.gives_turns or self.transcribes)

    @cached_property
    def parts(self) -> frozenset[Part]:
        """The parts of a person that vision must measure."""
        parts: set[Part] = {"face", *(part for cue in self.cues for part in cue.needs)}
        if self.gives_turns:
            parts.add("eyes")
        # Only the body shows someone who has turned away, so asking for presence by name pays for it.
        if "hands" in parts or any(getattr(kind, "type", kind) == "presence" for kind in self.options.cues or ()):
            parts.add("body")
        return frozenset(parts)

    def _gives_ours(self, kind: type[Event]) -> bool:
        """Says whether a type is on, and no cue or task of the user's has taken its name."""
        own = {*(cue.event.type for cue in self.cues), *(self.adapter.tasks if self.adapter else ())}
        return kind.type in self.types - own


def _ruled_out(options: Options) -> frozenset[str]:
    """Returns the types that `cues_only` or `commercial` turns off."""
    if options.cues_only:
        return BEHAVIOR | FROM_WORDS
    return NON_COMMERCIAL if options.commercial else frozenset()


TUNINGS: dict[str, Tuning] = {
    **{cue.event.type: cue.tuning for cue in CUES},  # type: ignore[misc]
    **conversation.TUNINGS,
    "presence": PresenceTuning(),
}
"""The default settings of everything that the `tuning` option can name, but for taught gestures."""


def check_tuning(options: Options, gestures: Iterable[Gesture]) -> None:
    """Raises `InputError` if the `tuning` option names an unknown cue or setting, or has a value out of range."""
    tunings = TUNINGS | {gesture.name: HOLDS[gesture.kind] for gesture in gestures}
    for name in options.tuning or ():
        if name not in tunings:
            raise InputError(f"tuning: there is no cue {name!r}. The cues are: {', '.join(sorted(tunings))}")
        tunings[name].tuned(name, options.tuning)
