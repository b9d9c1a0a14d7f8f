"""What training works on."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from readroom.behavior.observer import Modality
from readroom.core.arrays import Floats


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
