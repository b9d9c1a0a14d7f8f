"""What a replay found."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from numbers import Integral, Real

from readroom.behavior.model import probabilities
from readroom.behavior.overall import overall_logits
from readroom.core.errors import InputError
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

    def emotion(
        self, start_s: float | None = None, end_s: float | None = None, person: int | None = None
    ) -> dict[str, float] | None:
        """Each label's probability over the clip or a span of it, with the baselines as they stood then.

        Without `person`, it is that of the span's main person, or else of the voice alone.
        None when no face, voice or body was read there, or when emotion is off.

        >>> timeline.emotion(start_s=12, end_s=15.5, person=2)
        """
        start, end = _seconds("start_s", start_s, -math.inf), _seconds("end_s", end_s, math.inf)
        if start > end:
            raise InputError(f"start_s must not be after end_s, and {start_s} is after {end_s}")
        if person is None:
            person = self._trace.main_person(start, end)
        elif isinstance(person, bool) or not isinstance(person, Integral):
            raise InputError(f"person must be a person's id, such as 1, not {person!r}")
        elif not self._trace.has_seen(person, start, end):
            return None  # or a voice that belongs to nobody would stand in for them
        logits = overall_logits(self._trace, person, start, end)
        if logits is None or not self._trace.labels:  # as in a log whose readings have no scores
            return None
        return dict(zip(self._trace.labels, probabilities(logits).tolist()))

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


def _seconds(name: str, value: float | None, default: float) -> float:
    if value is None:
        return default
    if isinstance(value, bool) or not isinstance(value, Real) or math.isnan(value):
        raise InputError(f"{name} must be a number of seconds, not {value!r}")
    return float(value)
