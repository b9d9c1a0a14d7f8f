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
PICTURE_LASTS_S = 5.0  # a turn that ends later than this after the last frame had no picture
MAX_SPANS_PER_CUE = 4


@dataclass
class _CueSpan:
    """Holds when one cue was on."""

    id: int
    onset: float
    end_t: float = math.inf


class _WaitingTurn(NamedTuple):
    """Holds a `turn` event's fields until the phrases up to `phrases_until_t` have been transcribed."""

    fields: dict[str, Any]
    phrases_until_t: float


class Turns:
    """Writes a `turn` event for each turn that is over, once its words are ready."""

    def __init__(
        self, emitter: Emitter, conversation: Conversation, behavior: Observer | None, language: LanguageStage | None
    ) -> None:
        """Subscribes to the conversation's turns. `language` is None unless transcripts are on."""
        self._emitter = emitter
        self._conversation = conversation
        self._behavior = behavior
        self._language = language
        self._spans: dict[int, dict[str, deque[_CueSpan]]] = {}  # when each person's cues were last on
        self._seen_t = -math.inf
        self._waiting: deque[_WaitingTurn] = deque()
        self._words: list[Words] = []
        conversation.turns.on_turn = self._close

    def see(self, people: Sequence[Person], t: float) -> None:
        """Notes who is present in a frame."""
        self._spans = {person.id: self._spans.get(person.id, {}) for person in people}
        self._seen_t = t

    def note(self, written: Sequence[events.Event]) -> None:
        """Notes when cues start and end, by their onsets: they are decided later, by as long as a short turn lasts."""
        for event in written:
            if event.phase != "instant" and event.type not in NOT_CUES and event.person in self._spans:
                spans = self._spans[event.person].setdefault(event.type, deque(maxlen=MAX_SPANS_PER_CUE))
                if event.phase == "start":
                    spans.append(_CueSpan(event.id, event.onset))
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
        """Gathers what is known of a turn that is over, and queues it until its words are ready."""
        person = floor.person
        attention = self._conversation.looks.over(person, floor.onset, floor.end_t)
        has_picture = floor.end_t - self._seen_t < PICTURE_LASTS_S
        reading = self._behavior.classifier.reading(person) if self._behavior else None
        spans = {} if person is None else self._spans.get(person, {})
        cues = sorted(
            name for name in spans if any(a.onset < floor.end_t and a.end_t > floor.onset for a in spans[name])
        )
        out_of_view = floor.out_of_view_probability if has_picture else 0.0
        score = round(addressed(attention, out_of_view, floor.since_host_s), 3)
        fields: dict[str, Any] = {
            "person": person,
            "onset": floor.onset,
            "end": round(floor.end_t, 3),
            "confidence": floor.confidence,
            "addressed": score,
            "emotion": reading.label if reading else None,
            "cues": tuple(cues),
            "context": context_of(floor, attention, has_picture, score, reading, cues),
        }
        until_t = self._language.end_phrase(floor.end_t) if self._language else -math.inf
        self._waiting.append(_WaitingTurn(fields, until_t))
        self.report()
