"""What a user may adjust of a cue. Each cue declares its defaults as one of these."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Annotated, Any, TypeVar

from msgspec import Meta

from readroom.core.errors import InputError
from readroom.core.validation import plain

Seconds = Annotated[float, Meta(ge=0, le=3600, description="a number of seconds from 0 to 3600")]
STRICTEST, LOOSEST = 0.85, 0.15  # the threshold at a sensitivity of 0, and of 1
RELEASE = 0.65  # a cue that is on stays so down to this share of its threshold
T = TypeVar("T", bound="Tuning")


@dataclass(frozen=True, kw_only=True)
class Tuning:
    sensitivity: Annotated[float, Meta(ge=0, le=1, description="a number from 0 to 1")] = 0.5

    @cached_property
    def threshold(self) -> float:
        """The score at which the cue fires: 0.5 by default."""
        return round(STRICTEST + self.sensitivity * (LOOSEST - STRICTEST), 6)

    def tuned(self: T, cue: str, tuning: Mapping[str, Mapping[str, Any]] | None) -> T:
        """With what the `tuning` option says of this cue."""
        kinds, changes = {each.name: each.type for each in fields(self)}, {}
        for name, value in (tuning or {}).get(cue, {}).items():
            if name not in kinds:
                raise InputError(f"tuning: {cue} has no setting {name!r}. It has: {', '.join(kinds)}")
            try:
                changes[name] = plain(value, kinds[name])
            except ValueError as error:
                raise InputError(f"tuning: {cue}.{name} {error}, not {value!r}") from None
        return replace(self, **changes)


@dataclass(frozen=True, kw_only=True)
class Hold(Tuning):
    """For a cue with a start and an end: how long its score must stay above the threshold, and below."""

    on_after_s: Seconds
    off_after_s: Seconds

    @cached_property
    def hysteresis(self) -> "Hysteresis":
        return Hysteresis(self.on_after_s, self.off_after_s, self.threshold, RELEASE * self.threshold)


def merged_tuning(*layers: Mapping[str, Mapping[str, Any]] | None) -> dict[str, dict[str, Any]]:
    """Later ones win, setting by setting."""
    merged: dict[str, dict[str, Any]] = {}
    for cue, settings in (each for layer in layers for each in (layer or {}).items()):
        merged.setdefault(cue, {}).update(settings)
    return merged


@dataclass(frozen=True)
class Hysteresis:
    on_after_s: float
    off_after_s: float
    on: float = 0.5
    off: float = 0.3


class Switch:
    def __init__(self, rule: Hysteresis) -> None:
        self.is_on = False
        self.onset = 0.0
        """When the score last crossed for good."""
        self.rule = rule
        self._crossed_t: float | None = None

    def update(self, score: float, t: float, at_once: bool = False) -> bool:
        """Returns whether it has just changed."""
        rule = self.rule
        if (score >= (rule.off if self.is_on else rule.on)) == self.is_on:
            self._crossed_t = None
            return False
        if self._crossed_t is None:
            self._crossed_t = t
        if not at_once and t - self._crossed_t < (rule.off_after_s if self.is_on else rule.on_after_s) - 1e-3:
            return False
        self.is_on, self.onset, self._crossed_t = not self.is_on, self._crossed_t, None
        return True
