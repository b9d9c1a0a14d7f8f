"""What a replay found."""

import os
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from readroom.behavior.model import probabilities
from readroom.behavior.overall import overall_logits
from readroom.core.events import Event, Transcript
from readroom.core.trace import Trace
from readroom.language.model_cache import ModelCache
from readroom.questions.answer import Answer
from readroom.questions.ask import ask
from readroom.questions.facts import Facts
from readroom.questions.log_trace import trace_of
from readroom.questions.summary import summarize
from readroom.recording.event_log import EventLog
from readroom.reports.clip_report import clip_page


class Timeline:
    """The events of a clip or a log, and what can be asked of them."""

    def __init__(
        self, trace: Trace, model_cache: ModelCache, transcribe: Callable[[], list[Transcript]] | None = None
    ) -> None:
        self.events = trace.events
        """In the order in which they were decided."""
        self.duration_s = trace.end_t - trace.start_t
        self._trace, self._model_cache, self._facts = trace, model_cache, Facts(trace, transcribe)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Timeline":
        """From an event log, as `--json` writes it. No network is loaded.

        >>> Timeline.load("events.jsonl").ask("How many people waved?")
        """
        return cls(trace_of(EventLog(path).events), ModelCache.shared())

    def emotion(self) -> dict[str, float] | None:
        """Each label's probability over the whole clip, for its main person or else for the voice alone.

        None when nobody was seen or heard, or when emotion is off.
        """
        labels, person = self._trace.labels, self._trace.main_person()
        logits = overall_logits(self._trace, person)
        if not labels or (logits is None and person is None):
            return None
        return dict(zip(labels, probabilities(np.zeros(len(labels)) if logits is None else logits).tolist()))

    def ask(self, question: str, options: Sequence[str] | None = None, *, person: int | None = None) -> Answer:
        """Answers in English, or picks one of `options`. `person` says whom it is about, if the question does not.

        >>> timeline.ask("How does she feel?", ["irritated", "cheerful"]).answer
        """
        return ask(self._facts, self._model_cache, question, options, person)

    def describe(self, max_chars: int = 2000) -> str:
        """What happened, as short text for a person or for a language model's prompt."""
        return summarize(self._facts, max_chars)

    def to_html(self, title: str = "readroom") -> bytes:
        """One self-contained page with the summary, the timeline and the overall emotion."""
        happenings = [each.to_dict() for each in self._facts.happenings]
        return clip_page(title, happenings, self._trace.end_t, self.describe(), self.emotion())

    def __iter__(self) -> Iterator[Event]:
        return iter(self.events)

    def __repr__(self) -> str:
        return f"<Timeline of {self.duration_s:.1f} s with {len(self.events)} events>"
