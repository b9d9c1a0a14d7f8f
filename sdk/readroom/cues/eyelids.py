"""Blinks and closed eyes, from the eyes' height over their width."""

import statistics
from collections import deque
from dataclasses import dataclass

from readroom.core.baseline import Baseline
from readroom.core.events import Event
from readroom.core.numeric import ramp
from readroom.core.state import Person
from readroom.core.tuning import Hold, Seconds, Tuning
from readroom.cues.cue import Cue, SpanCue

LONGEST_BLINK_S = 0.6
MIN_FALL, FALL_SHARE = 0.05, 0.3  # of the aspect, from what it was just before
REOPENED_SHARE = 0.5  # of the fall
RECENT_S = 0.35
# The aspect under which eyes count as closed. Lids that follow a downward look come nearly as low, and that is the
# likelier cause in someone who has lowered their head.
CLOSED_IN_A_STILL, CLOSED, CLOSED_LOOKING_DOWN, SCORE_SPAN = 0.14, 0.11, 0.05, 0.06
HEAD_LOWERED_DEG, BASELINE_S = (6.0, 16.0), 30.0
MAX_TURN_DEG = 45
NO_EYES = (0.0, "eyes not seen: the face is too small, or turned away")


class Blink(Event):
    """The eyes shut and opened again."""

    type = "blink"
    is_instant = True


class EyesClosed(Event):
    """The eyes are shut for longer than a blink."""

    type = "eyes_closed"


def _depth(before: float, aspect: float) -> float:
    return ramp(before - aspect, 0, 2 * max(MIN_FALL, FALL_SHARE * before))


def _aspect(person: Person) -> float | None:
    """None unless the eyes themselves were measured: the mesh alone can't tell."""
    face, head = person.face, person.head
    seen = face and face.gaze and head and max(abs(head.yaw), abs(head.pitch)) < MAX_TURN_DEG
    return face.eye_aspect if face and seen else None


@dataclass(frozen=True, kw_only=True)
class BlinkTuning(Tuning):
    longest_s: Seconds = LONGEST_BLINK_S


class BlinkCue(Cue[BlinkTuning]):
    event = Blink
    tuning = BlinkTuning()
    wordings = "blinks, blinking"
    needs = frozenset({"face", "eyes"})

    def reset(self) -> None:
        self._recent: deque[tuple[float, float]] = deque()
        self._shut: tuple[float, float] | None = None  # when, and the aspect before
        self._lowest = 1.0

    def update(self, person: Person) -> None:
        t, aspect, recent = self.now.t, _aspect(person), self._recent
        if aspect is None:
            self.show(NO_EYES)
            return self.reset()
        if self._shut:
            self._wait_for_opening(aspect, *self._shut)
        elif recent:
            before = statistics.median_high(value for _, value in recent)
            if self.show((_depth(before, aspect), "the eyes are open")):
                self._shut, self._lowest = (t, before), aspect
        recent.append((t, aspect))
        while t - recent[0][0] > RECENT_S:
            recent.popleft()

    def _wait_for_opening(self, aspect: float, onset: float, before: float) -> None:
        """Eyes that fall and stay low are looking down."""
        self._lowest = min(self._lowest, aspect)
        fall = before - self._lowest
        if self.now.t - onset > self.tuning.longest_s:
            self.reset()
        elif aspect - self._lowest > REOPENED_SHARE * fall:
            self.instant(onset, _depth(before, self._lowest))
            self.reset()


class EyesClosedCue(SpanCue):
    event = EyesClosed
    wordings = "closes the eyes, eyes shut, eyes closed"
    needs = frozenset({"face", "eyes"})
    tuning = Hold(on_after_s=LONGEST_BLINK_S, off_after_s=0.15)

    def reset(self) -> None:
        self._pitch = Baseline(BASELINE_S)

    def update(self, person: Person) -> None:
        aspect = _aspect(person)
        if aspect is None or not person.head:
            return self.level(NO_EYES)
        pitch = self._pitch.update(self.now.t, person.head.pitch)
        doubt = 0 if pitch is None else ramp(pitch - person.head.pitch, *HEAD_LOWERED_DEG)
        limit = CLOSED_IN_A_STILL if self.now.still else CLOSED + doubt * (CLOSED_LOOKING_DOWN - CLOSED)
        reason = "they may only be looking down" if aspect < CLOSED_IN_A_STILL else "the eyes are open"
        score = ramp(aspect, limit + SCORE_SPAN, limit - SCORE_SPAN), reason
        self.level(score if self.open else min(score, (1 - self.now.talking, "a talker is likelier to be reading")))
