"""Turns a wavering score into a steady on or off."""

from dataclasses import dataclass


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
