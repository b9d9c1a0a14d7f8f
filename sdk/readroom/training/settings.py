"""How each modality is fitted, unless a recipe says otherwise."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from readroom.behavior.observer import Modality
from readroom.core.errors import InputError
from readroom.core.field_types import check_fields


@dataclass(frozen=True)
class Settings:
    epochs: int = 30
    hidden: int = 0
    """Units in the hidden layer. 0 fits a linear model."""
    decay: float = 0.1
    dropout: float = 0.2
    """Of the inputs."""
    folds: int = 5
    """Of subjects. The picture network is slow to train, so it is held out from the first fold only."""
    trust: float = 1.0
    """Scales the calibrated logits, for training data that is known to differ from live input."""

    def __post_init__(self) -> None:
        check_fields(self, epochs=1, hidden=0, decay=0, dropout=0, folds=2, trust=0)


DEFAULTS: dict[Modality, Settings] = {
    "voice": Settings(hidden=256, epochs=14, dropout=0.3),
    "sound": Settings(hidden=64, epochs=15, dropout=0.3),
    "points": Settings(hidden=256, epochs=150, dropout=0.1),
    "body": Settings(hidden=64, epochs=60),
    "pixels": Settings(epochs=20),
}


def settings_for(modality: Modality, changes: Mapping[str, Mapping[str, Any]]) -> Settings:
    try:
        return replace(DEFAULTS[modality], **changes.get(modality, {}))
    except (TypeError, ValueError) as error:
        raise InputError(f"the recipe's settings for {modality}: {error}") from None
