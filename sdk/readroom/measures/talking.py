"""How much someone has been talking. Hands and heads move with speech, so a talker's gesture must be plainer."""

import math
from collections import deque

from readroom.core.numeric import ramp
from readroom.core.state import Person

OVER_S, AT_LEAST_S = 3.0, 1.2  # so that a newcomer's one word is not all of their time
SHARE = (0.25, 0.55)
SYLLABLE_S = 0.3
MOUTH_MOVES = 0.02  # the range of the lips' gap within a syllable, in distances between the outer eye corners
PER_PITCH_DEG = 0.001  # a nod alone seems to move them by this much
STEADY_FACE_PX = 45  # the lips of a smaller face are noisier


class Talking:
    def __init__(self) -> None:
        self.spoke_t = -math.inf
        self._gaps: deque[tuple[float, float, float]] = deque()
        self._steps: deque[tuple[float, float]] = deque()  # when, and for how long they talked
        self._first_t: float | None = None
        self._t = self._talked_s = 0.0

    def update(self, person: Person, t: float, is_silent: bool = False) -> float:
        """0 for silence or a short word, 1 for someone whose mouth or voice has been going for half of the time."""
        if self._first_t is None:
            self._first_t = self._t = t
        if (self._mouth_moves(person, t) and not is_silent) or "speech" in person.active:
            self.spoke_t = t
            self._steps.append((t, min(t - self._t, SYLLABLE_S)))
            self._talked_s += self._steps[-1][1]
        self._t = t
        while self._steps and t - self._steps[0][0] > OVER_S:
            self._talked_s -= self._steps.popleft()[1]
        return ramp(self._talked_s / max(AT_LEAST_S, min(OVER_S, t - self._first_t)), *SHARE)

    def _mouth_moves(self, person: Person, t: float) -> bool:
        face, head = person.face, person.head
        if not face or not head:
            return False
        self._gaps.append((t, float(face.shape[14, 1] - face.shape[13, 1]), head.pitch))
        while t - self._gaps[0][0] > SYLLABLE_S:
            self._gaps.popleft()
        _, gap, pitch = (max(each) - min(each) for each in zip(*self._gaps))
        return gap > MOUTH_MOVES * max(1.0, STEADY_FACE_PX / face.width_px) + PER_PITCH_DEG * pitch
