"""Blinks and closed eyes, from the eyes' height over their width."""

import statistics
from collections import deque

from readroom.core.events import Event
from readroom.core.hysteresis import Hysteresis
from readroom.core.maths import ramp
from readroom.core.state import Person
from readroom.cues.cue import Cue

LONGEST_BLINK_S = 0.6
MIN_FALL, FALL_SHARE = 0.05, 0.3  # of the aspect, from what it was just before
REOPENED_SHARE = 0.5  # of the fall
RECENT_S = 0.35
CLOSED_ASPECT = (0.19, 0.09)  # the score of closed eyes runs from 0 to 1 over this
MAX_TURN_DEG = 45


class Blink(Event):
    """The eyes shut and opened again."""

    type = "blink"
    is_instant = True


class EyesClosed(Event):
    """The eyes are shut for longer than a blink."""

    type = "eyes_closed"


def _aspect(person: Person) -> float | None:
    """None unless the eyes themselves were measured: the mesh alone can't tell."""
    face, head = person.face, person.head
    seen = face and face.gaze and head and max(abs(head.yaw), abs(head.pitch)) < MAX_TURN_DEG
    return face.eye_aspect if face and seen else None


class BlinkCue(Cue):
    event = Blink
    wordings = "blinks, blinking"
    needs = frozenset({"face", "eyes"})

    def reset(self) -> None:
        self._recent: deque[tuple[float, float]] = deque()
        self._shut: tuple[float, float] | None = None  # when, and the aspect before
        self._lowest = 1.0

    def update(self, person: Person) -> None:
        t, aspect, recent = self.now.t, _aspect(person), self._recent
        if aspect is None:
            return self.reset()
        if self._shut:
            self._wait_for_opening(aspect, *self._shut)
        elif recent:
            before = statistics.median_high(value for _, value in recent)
            if before - aspect > max(MIN_FALL, FALL_SHARE * before):
                self._shut, self._lowest = (t, before), aspect
        recent.append((t, aspect))
        while t - recent[0][0] > RECENT_S:
            recent.popleft()

    def _wait_for_opening(self, aspect: float, onset: float, before: float) -> None:
        """Eyes that fall and stay low are looking down."""
        self._lowest = min(self._lowest, aspect)
        fall = before - self._lowest
        if self.now.t - onset > LONGEST_BLINK_S:
            self.reset()
        elif aspect - self._lowest > REOPENED_SHARE * fall:
            self.instant(onset, fall / max(before, MIN_FALL) / FALL_SHARE / 2)
            self.reset()


class EyesClosedCue(Cue):
    event = EyesClosed
    wordings = "closes the eyes, eyes shut, eyes closed"
    needs = frozenset({"face", "eyes"})
    hysteresis = Hysteresis(on_after_s=LONGEST_BLINK_S, off_after_s=0.15)

    def update(self, person: Person) -> None:
        aspect = _aspect(person)
        self.level(0 if aspect is None else ramp(aspect, *CLOSED_ASPECT))
