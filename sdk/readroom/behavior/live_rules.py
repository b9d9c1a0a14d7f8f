"""When a stream's scores become a label. A model's file holds its own, since they suit its calibration."""

from typing import Annotated

import msgspec

from readroom.core.validation import Finite, NonNegative

Probability = Annotated[float, msgspec.Meta(ge=0, le=1)]


class LiveRules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The defaults are those of version 1 models, and must stay so."""

    neutral_prior: Finite = 0.5
    """In logits. Training data is mostly acted emotion, and life is mostly not."""
    enter: Probability = 0.5
    enter_neutral: Probability = 0.35
    keep: Probability = 0.3
    change_after_s: NonNegative = 0.35
    after_s: dict[str, NonNegative] = msgspec.field(default_factory=dict)
    """For a label that must wait longer than that to take another's place."""
    doubt_after_s: NonNegative = 1.0
    """Until the label is None."""
    talking_face_weight: NonNegative = 0.6
    """A mouth that forms words looks like many things."""
    resting_face_lift: Probability = 0.0
    """How much of its extra lead neutral loses, on a face that rests more clearly neutral than most."""
    quiet_voice_off_camera: bool = False
    """While a face is in view, a calm voice with no face gives no event. It is mostly theirs, not yet matched."""
    new_voice_doubt: dict[str, Finite] = msgspec.field(default_factory=dict)
    """Logits taken from each label while a voice has no baseline: a stranger may always sound like that."""
