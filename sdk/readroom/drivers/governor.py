"""Lowers the networks' rates when perception falls behind or passes its budget, and restores them when it can."""

from typing import NamedTuple

from readroom.core.rates import LEVELS

WINDOW_S = 1.0  # the load is judged over this much stream time
MAX_BUSY_SHARE = 0.85  # of the time: with more than this and frames being dropped, perception is behind
CALM_SHARE = 0.7  # of a limit: below it, the level before is tried again
FIRST_WAIT_S = 4.0  # of calm before that try; the wait doubles each time a try fails
LONGEST_WAIT_S = 64.0
FAR_OVER_BUDGET = 1.6  # times the budget: two levels are given up at once


class Spent(NamedTuple):
    """Holds the running totals of what perception has used and dropped."""

    t: float
    """The stream time."""
    busy_s: float
    cpu_s: float
    dropped: int


class Governor:
    """Chooses the level of effort, an index into `LEVELS`, from what perception spends."""

    def __init__(self, cpu_budget: float | None) -> None:
        """`cpu_budget` is in cores."""
        self.level = 0
        self._budget = cpu_budget or float("inf")
        self._start: Spent | None = None
        self._calm_s, self._wait_s = 0.0, FIRST_WAIT_S
        self._restored_t = -float("inf")
        self._was_over = False

    def update(self, now: Spent) -> bool:
        """Takes the totals so far, and returns whether the level has changed."""
        start = self._start = self._start or now
        span_s, before = now.t - start.t, self.level
        if span_s < WINDOW_S:
            return False
        self._start = now
        busy, share = (now.busy_s - start.busy_s) / span_s, (now.cpu_s - start.cpu_s) / span_s / self._budget
        is_over = share > 1 or (busy > MAX_BUSY_SHARE and now.dropped > start.dropped)
        # One costly second, as when someone arrives, is no reason to change.
        if is_over and self._was_over:
            if now.t - self._restored_t < 2 * FIRST_WAIT_S:
                self._wait_s, self._restored_t = min(2 * self._wait_s, LONGEST_WAIT_S), -float("inf")
            self.level = min(self.level + (2 if share > FAR_OVER_BUDGET else 1), len(LEVELS) - 1)
        self._was_over = is_over
        self._calm_s = self._calm_s + span_s if max(share, busy / MAX_BUSY_SHARE) < CALM_SHARE else 0.0
        if self.level and self._calm_s >= self._wait_s:
            self.level, self._calm_s, self._restored_t = self.level - 1, 0.0, now.t
        if not self.level and now.t - self._restored_t > LONGEST_WAIT_S:
            self._wait_s = FIRST_WAIT_S
        return self.level != before
