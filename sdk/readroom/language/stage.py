"""Takes finished phrases from the engine, and hands back their words and what those say, as events."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from readroom.audio.pipeline import AudioPipeline
from readroom.behavior.model import probabilities
from readroom.behavior.observer import Modality
from readroom.behavior.reader import BehaviorReader
from readroom.conversation.conversation import Conversation
from readroom.core import events
from readroom.core.emitter import Emitter
from readroom.core.numeric import Floats
from readroom.cues.yes_no import YesNo
from readroom.language.answers import yes_or_no
from readroom.language.phrases import Phrase, PhraseCutter
from readroom.language.transcriber import Heard, Transcribe
from readroom.language.understanding import Logits, Understanding
from readroom.language.worker import Worker

MIN_SARCASM_PROBABILITY = 0.6


@dataclass(frozen=True)
class Words:
    """Holds what was made of one phrase."""

    person: int | None
    onset: float
    end_t: float
    heard: Heard | None
    """Its text, or None if it held no words."""
    found: Logits
    """What the adapters made of the text."""


class LanguageStage:
    """Transcribes and labels one stream's phrases.

    With a worker, nothing here makes the engine wait except `wait`. Without one, the work is done in line.
    """

    def __init__(
        self,
        transcriber: Transcribe,
        understanding: Understanding | None,
        emitter: Emitter,
        reader: BehaviorReader | None,
        worker: Worker | None,
    ) -> None:
        self.worker = worker
        self.on_done: Callable[[], None] = lambda: None
        self.on_report: Callable[[Words], None] = lambda _: None
        self.is_deaf = False
        """Whether to transcribe nothing, because a replay gives it a recording's words with `add`."""
        self.read_until_t = -math.inf
        """The end of the last phrase that has been reported."""
        self._cut_until_t = -math.inf
        self._transcriber = transcriber
        self._understanding = understanding
        self._emitter, self._reader = emitter, reader
        self._cutter = PhraseCutter()
        self._done: deque[Words] = deque()

    def hear(self, audio: AudioPipeline, conversation: Conversation) -> None:
        """Takes the newest hop, and starts work on any phrase that has ended."""
        self._submit(self._cutter.hear(audio, conversation))

    def end_phrase(self, before_t: float = math.inf) -> float:
        """Cuts what was begun before then, and returns what `read_until_t` will be once all of it is reported."""
        self._submit(self._cutter.cut(before_t))
        return self._cut_until_t

    def add(self, words: Words) -> None:
        """Queues a phrase's result for the next `report`. Any thread may call it."""
        self._done.append(words)

    def wait(self) -> None:
        """Waits until every phrase that has been cut is ready to report."""
        if self.worker:
            self.worker.wait()

    def report(self) -> list[Words]:
        """Writes the events of the phrases that are ready, and returns their words. Call it on the engine's thread."""
        done = [self._done.popleft() for _ in range(len(self._done))]
        for words in done:
            self.on_report(words)
            self.read_until_t = words.end_t
            if not (heard := words.heard):
                continue
            write = partial(self._emitter.instant, person=words.person, onset=words.onset, text=heard.text)
            write(events.Transcript, confidence=heard.confidence, language=heard.language, end=round(words.end_t, 3))
            if value := yes_or_no(heard.text, heard.language):
                self._emitter.instant(YesNo, words.person, words.onset, heard.confidence, value=value, by="speech")
            for task, logits in words.found.items():
                if task != "emotion":
                    _write_label(task, logits, write)
                elif self._reader:
                    self._reader.add_words(words.person, words.onset, words.end_t, logits)
        return done

    def _submit(self, phrases: list[Phrase]) -> None:
        self._cut_until_t = phrases[-1].end_t if phrases else self._cut_until_t
        if self.is_deaf:
            return
        for phrase in phrases:
            descriptors = self._reader.descriptors(phrase.person, phrase.onset) if self._reader else {}
            if self.worker:
                self.worker.submit(partial(self._read, phrase, descriptors))
            else:
                self._read(phrase, descriptors)

    def _read(self, phrase: Phrase, descriptors: Mapping[Modality, Floats]) -> None:
        """Transcribes and labels one phrase, on the worker's thread if there is one."""
        words = Words(phrase.person, phrase.onset, phrase.end_t, None, {})
        try:
            heard = self._transcriber(phrase)
            if heard and not (self.worker and self.worker.is_overdue):
                words = replace(words, heard=heard)
                if self._understanding:
                    found = self._understanding(heard.text, heard.language, descriptors, phrase.onset, phrase.end_t)
                    words = replace(words, found=found)
        finally:  # a turn waits for it, whatever came of it
            self.add(words)
            self.on_done()


def _write_label(task: str, logits: Mapping[str, float], write: Callable[..., Any]) -> None:
    """Writes the event of one task's most likely label. Sarcasm gives one only when it is found."""
    scores = dict(zip(logits, probabilities(np.array(list(logits.values()))).round(4).tolist()))
    label = max(scores, key=scores.__getitem__)
    if task != "sarcasm":
        write(events.class_named(task, events.Judgement), confidence=scores[label], label=label, scores=scores)
    elif scores["sarcasm"] >= MIN_SARCASM_PROBABILITY:
        write(events.Sarcasm, confidence=scores["sarcasm"])
