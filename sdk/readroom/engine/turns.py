"""Joins all that is known of a finished turn into one event."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from readroom.behavior.observer import Observer
from readroom.conversation.addressing import addressed
from readroom.conversation.conversation import Conversation
from readroom.conversation.turn_taking import Floor
from readroom.core import events
from readroom.core.emitter import Emitter
from readroom.core.state import Person
from readroom.engine.turn_context import context_of
from readroom.language.stage import LanguageStage, Words

NOT_CUES = frozenset({events.Presence.type, events.Speech.type})
PICTURE_LASTS_S, KEPT_SPANS = 5.0, 4


@dataclass
class _Span:
    id: int
    onset: float
    end_t: float = math.inf


class _Waiting(NamedTuple):
    fields: dict[str, Any]
    phrases_until_t: float


class Turns:
    def __init__(
        self, emitter: Emitter, conversation: Conversation, behavior: Observer | None, language: LanguageStage | None
    ) -> None:
        """`language` is None unless transcripts are on."""
        self._emitter, self._conversation, self._behavior, self._language = emitter, conversation, behavior, language
        self._spans: dict[int, dict[str, deque[_Span]]] = {}  # when each person's cues were last on
        self._seen_t = -math.inf
        self._waiting: deque[_Waiting] = deque()
        self._words: list[Words] = []
        conversation.turns.on_turn = self._close

    def see(self, people: Sequence[Person], t: float) -> None:
        self._spans = {person.id: self._spans.get(person.id, {}) for person in people}
        self._seen_t = t

    def note(self, written: Sequence[events.Event]) -> None:
        """A cue lasts from onset to onset. It is decided later at both ends, by as much as a short turn lasts."""
        for event in written:
            if event.phase != "instant" and event.type not in NOT_CUES and event.person in self._spans:
                spans = self._spans[event.person].setdefault(event.type, deque(maxlen=KEPT_SPANS))
                if event.phase == "start":
                    spans.append(_Span(event.id, event.onset))
                for span in (each for each in spans if each.id == event.id and event.phase == "end"):
                    span.end_t = event.onset

    def report(self, words: Sequence[Words] = (), is_last: bool = False) -> None:
        """Writes the turns whose words are ready."""
        self._words += [each for each in words if each.heard]
        while self._waiting:
            fields, until_t = self._waiting[0]
            if self._language and self._language.read_until_t < until_t and not is_last:
                return
            self._waiting.popleft()
            due = [each for each in self._words if each.onset < fields["end"] - 1e-3]
            del self._words[: len(due)]
            said = [each.heard.text for each in due if each.heard and each.end_t > fields["onset"]]
            self._emitter.instant(events.Turn, text=" ".join(said) if self._language else None, **fields)

    def _close(self, floor: Floor) -> None:
        person = floor.person
        attention = self._conversation.looks.over(person, floor.onset, floor.end_t)
        has_picture = floor.end_t - self._seen_t < PICTURE_LASTS_S
        reading = self._behavior.classifier.reading(person) if self._behavior else None
        spans = {} if person is None else self._spans.get(person, {})
        cues = sorted(
            name for name in spans if any(a.onset < floor.end_t and a.end_t > floor.onset for a in spans[name])
        )
        fields: dict[str, Any] = {
            "addressed": round(addressed(attention, has_picture, floor.since_host_s), 3),
            "emotion": reading.label if reading else None,
            "cues": tuple(cues),
        }
        fields["context"] = context_of(floor, attention, has_picture, **fields)
        fields |= {"person": person, "onset": floor.onset, "end": round(floor.end_t, 3)}
        until_t = self._language.end_phrase(floor.end_t) if self._language else -math.inf
        self._waiting.append(_Waiting(fields | {"confidence": floor.confidence}, until_t))
        self.report()
