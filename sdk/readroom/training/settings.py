"""Holds how each modality is fitted, unless a recipe says otherwise."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec

from readroom.behavior.observer import Modality
from readroom.core.errors import InputError
from readroom.core.validation import Count, Finite, NonNegative, PositiveCount


class TrainingSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Holds how one modality's network is fitted and calibrated."""

    epochs: PositiveCount = 30
    hidden: Count = 0
    """Units in the hidden layer. 0 fits a linear model."""
    decay: NonNegative = 0.1
    dropout: NonNegative = 0.2
    """The share of the inputs that is dropped."""
    folds: Annotated[int, msgspec.Meta(ge=2)] = 5
    """The number of folds of subjects. The picture network is slow to train, so it runs only the first."""
    corpora_to_leave_one_out: Annotated[int, msgspec.Meta(ge=2)] = 3
    """With this many corpora of several classes, whole corpora are held out in place of subjects."""
    trust: NonNegative = 1.0
    """Scales the calibrated logits, for training data that is known to differ from live input."""
    bias: dict[str, Finite] = msgspec.field(default_factory=dict)
    """What is added to a label's logit before it is scaled, for the same reason."""


DEFAULTS: dict[Modality, TrainingSettings] = {
    "voice": TrainingSettings(hidden=256, epochs=8, dropout=0.15),
    "sound": TrainingSettings(hidden=64, epochs=15, dropout=0.3),
    "points": TrainingSettings(hidden=256, epochs=150, dropout=0.1),
    "body": TrainingSettings(hidden=64, epochs=60),
    "pixels": TrainingSettings(epochs=20),
    "mesh": TrainingSettings(hidden=128),
}


def settings_for(modality: Modality, changes: Mapping[str, Mapping[str, Any]]) -> TrainingSettings:
    """Returns a modality's defaults with a recipe's changes. Raises `InputError` for a bad one."""
    try:
        return msgspec.convert(
            {**msgspec.structs.asdict(DEFAULTS[modality]), **changes.get(modality, {})}, TrainingSettings
        )
    except msgspec.ValidationError as error:
        raise InputError(f"the recipe's settings for {modality}: {error}") from None
