"""What training works on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from readroom.behavior.observer import Modality
from readroom.core.numeric import Floats


class Views(NamedTuple):
    """One modality's observations of one clip, as the live engine makes them."""

    features: NDArray[Any]
    weights: Floats


@dataclass(frozen=True, eq=False)
class Example:
    name: str
    label: str
    subject: str
    corpus: str
    views: dict[Modality, Views]
    degraded: bool = False
    """A copy with augmented sound: trained on, and never scored."""
    session: str = ""
    """Degraded copies of one session share a voice, a room and a microphone."""
    votes: Mapping[str, float] | None = None
    """Each label's share of the votes, where several people judged it. What is missing from 1 is "can't tell"."""
    could_be: tuple[str, ...] = ()
    """For a clip that nobody labelled: it is taken to show one of these, and never scored."""
    intensity: float = 0.0
    """Added to its label's arousal."""
