"""Joins all that is known of a finished turn into one event."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from readroom.behavior.observer import Observer
from readroom.core import events
from readroom.core.emitter import Emitter
from readroom.core.state import Person
from readroom.cues.addressing import addressed
from readroom.cues.conversation import Conversation, Floor
from readroom.language.stage import LanguageStage, Words
from readroom.pipeline.turn_context import context_of

NOT_CUES = frozenset({events.Presence.type, events.Speech.type})
PICTURE_LASTS_S = 5.0


class _Waiting(NamedTuple):
    fields: dict[str, Any]
    phrases_until_t: float


class Turns:
    def __init__(
        self, emitter: Emitter, conversation: Conversation, behavior: Observer | None, language: LanguageStage | None
    ) -> None:
        """`language` is None unless transcripts are on."""
        self._emitter, self._conversation, self._behavior, self._language = emitter, conversation, behavior, language
        self._spans: dict[int, dict[str, deque[list[float]]]] = {}  # when each person's cues were last on
        self._seen_t = -math.inf
        self._waiting: deque[_Waiting] = deque()
        self._words: list[Words] = []
        conversation.on_turn = self._close

    def see(self, people: Sequence[Person], t: float) -> None:
        self._spans = {person.id: self._spans.get(person.id, {}) for person in people}
        for person in people:
            for name in person.active - NOT_CUES:
                spans = self._spans[person.id].setdefault(name, deque(maxlen=2))
                if not spans or spans[-1][1] != self._seen_t:
                    spans.append([t, t])
                spans[-1][1] = t
        self._seen_t = t

    def report(self, words: Sequence[Words] = (), is_last: bool = False) -> None:
        """Writes the turns whose words are ready."""
        self._words += [each for each in words if each.heard]
        while self._waiting:
            fields, until_t = self._waiting[0]
            if self._language and self._language.read_until_t < until_t and not is_last:
                return
            self._waiting.popleft()
            said = [each.heard.text for each in self._words if each.heard and each.onset < fields["end"] - 1e-3]
            del self._words[: len(said)]
            self._emitter.instant(events.Turn, text=" ".join(said) if self._language else None, **fields)

    def _close(self, floor: Floor) -> None:
        person = floor.person
        attention = self._conversation.looks.over(person, floor.onset, floor.end_t)
        has_picture = floor.end_t - self._seen_t < PICTURE_LASTS_S
        reading = self._behavior.judge.reading(person) if self._behavior else None
        spans = {} if person is None else self._spans.get(person, {})
        cues = sorted(name for name in spans if any(a <= floor.end_t and b >= floor.onset for a, b in spans[name]))
        fields: dict[str, Any] = {
            "addressed": round(addressed(attention, has_picture, floor.since_host_s), 3),
            "emotion": reading.label if reading else None,
            "cues": tuple(cues),
        }
        fields["context"] = context_of(floor, attention, has_picture, **fields)
        fields |= {"person": person, "onset": floor.onset, "end": round(floor.end_t, 3)}
        until_t = self._language.end_phrase() if self._language else -math.inf
        self._waiting.append(_Waiting(fields | {"confidence": 0.5 + floor.finality / 2}, until_t))
        self.report()
