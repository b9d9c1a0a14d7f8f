"""What a solver is given, and what it gives back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from readroom.core.items import Frame, Sound
from readroom.evaluation.items import Ask
from readroom.evaluation.perception import Perceived
from readroom.timeline import Timeline


@dataclass(frozen=True, kw_only=True)
class Case(Ask):
    """A question and its decoded media. It holds no path, id or answer."""

    media: Callable[[], Iterator[Frame | Sound]]
    """Pictures, with `t` and `bgr`, and blocks of mono sound, with `t`, `samples` and `rate`, in time order."""
    timeline: Callable[[], Timeline]
    """What readroom perceives in them."""
    _perceived: Callable[[], Perceived]


@dataclass(frozen=True)
class Reply:
    """What a solver returns when it has more to say than its answer."""

    answer: str | Sequence[str] | None
    """An option, several, raw text for the benchmark's own parsing, or None to abstain."""
    confidence: float = 0.0
    """Ranks the worst mistakes."""
    reason: str | None = None
    """For abstaining."""


Solver = Callable[[Case], Reply | str | Sequence[str] | None]
