"""What `ask` returns."""

from dataclasses import dataclass
from typing import Any, Literal

from readroom.questions.query import Query


@dataclass(frozen=True)
class Answer:
    """The reply to a question, with the evidence for it."""

    answer: str | None
    """One of the options, exactly as given, if there were any. None when the evidence can't answer."""
    evidence: list[dict[str, Any]]
    """What it rests on. Each item has `type`, `person`, and `start` and `end` in seconds; some have more."""
    source: Literal["measurement", "language model"] | None = None
    reason: str | None = None
    """Why there is no answer."""
    understood: Query | None = None
    """How the question was read. `ask` takes it in place of the question."""

    @classmethod
    def unknown(cls, reason: str) -> "Answer":
        """No answer, and why."""
        return cls(None, [], None, reason)

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        return vars(self) | {"understood": self.understood and self.understood.to_dict()}

    def __str__(self) -> str:
        return f"I can't tell: {self.reason}." if self.answer is None else self.answer
