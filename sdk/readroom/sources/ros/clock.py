"""Puts a camera's and a microphone's messages on one clock. Drivers stamp with clocks of their own, or not at all."""

from typing import Any

SAME_CLOCK_S = 2.0  # a stamp this near to where it is expected is believed
MIN_STEP_S = 0.001


def stamp_ns(message: Any) -> int:
    """Returns the stamp in a message's header, or 0 if it has none."""
    header = getattr(message, "header", None)
    return header.stamp.sec * 10**9 + header.stamp.nanosec if header else 0


class Clock:
    """Tells capture times from messages' stamps, which it shifts if they are far from their arrival or start again."""

    def __init__(self) -> None:
        self.shift_s = 0.0
        """What is added to the camera's stamps."""
        self._t: float | None = None
        self._lead_s = 0.0  # how far this clock is ahead of the times of arrival

    def of_picture(self, message: Any, arrived: float) -> float:
        """Returns the capture time of a picture that came at `arrived`, both in seconds."""
        expected = arrived + self._lead_s
        stamp = stamp_ns(message) / 1e9 or expected - self.shift_s
        t = stamp + self.shift_s
        if self._t is None:
            has_jumped = abs(t - expected) > SAME_CLOCK_S
        else:  # a message that is merely late has not jumped
            has_jumped = t <= self._t - SAME_CLOCK_S or t == self._t or t > max(expected, self._t) + SAME_CLOCK_S
        if has_jumped:
            t = expected if self._t is None else max(expected, self._t + MIN_STEP_S)
            self.shift_s = t - stamp
        self._t, self._lead_s = t, t - arrived
        return t

    def of_sound(self, message: Any, arrived: float, length_s: float) -> float:
        """Returns the capture time of the first sample of a block that is `length_s` long."""
        lead_s = self._lead_s if abs(self._lead_s) > SAME_CLOCK_S else 0.0  # a small one is the camera's own delay
        expected = arrived + lead_s - length_s
        stamp = stamp_ns(message) / 1e9
        believed = (t for t in (stamp + self.shift_s, stamp) if stamp and abs(t - expected) <= SAME_CLOCK_S)
        return next(believed, expected)
